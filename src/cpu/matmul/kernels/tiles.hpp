// The kernels whose vectors run along the rows of b.
#if defined(TILEWAVE_CPU_MATMUL_KERNELS_TILES) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEWAVE_CPU_MATMUL_KERNELS_TILES
#undef TILEWAVE_CPU_MATMUL_KERNELS_TILES
#else
#define TILEWAVE_CPU_MATMUL_KERNELS_TILES
#endif

#include "cpu/matmul/kernels/loops.hpp"

TW_TARGET_BEGIN
namespace matmul {

/// The last vector of a row ends where the row does, and overlaps the one before. Only a row that is shorter
/// than a vector needs a mask.
template <DType B, class D, int Rows, int Vectors, bool Masks, class T = hn::TFromD<D>>
void multiply_tiles(const TileSeries<T>& series) {
  const D d;
  constexpr int lanes = hn::MaxLanes(D());
  const std::int64_t last = Vectors == 1 ? 0 : series.columns - lanes;
  const auto offset = [&](int j) TW_LAMBDA { return j == Vectors - 1 ? last : j * lanes; };
  const std::int64_t columns = series.columns;
  const auto inside = hn::FirstN(d, Masks ? columns : lanes);
  const auto load = [&](const T* row, int j) TW_LAMBDA {
    return Masks ? hn::MaskedLoad(inside, d, row) : hn::LoadU(d, row + offset(j));
  };

  for (std::int64_t tile = 0; tile < series.count; ++tile) {
    // Three rows share a pointer, which addresses them at no cost.
    const T* threes[ceil_div(Rows, 3)];
    TW_UNROLL
    for (int i = 0; i < Rows; i += 3) threes[i / 3] = series.a + tile * series.next_a + i * series.a_row;
    const auto* b = static_cast<const Element<B>*>(series.b) + tile * series.next_b;
    const std::int64_t a_step = series.a_step, b_stride = series.b_stride;
    const std::int64_t a_row = series.a_row;
    std::int64_t b_ahead = series.b_ahead;
    hn::Vec<D> sums[Rows][Vectors];
    TW_UNROLL
    for (int i = 0; i < Rows * Vectors; ++i) sums[i / Vectors][i % Vectors] = hn::Zero(d);
    repeat<16>(series.depth, *series.lookahead, Rows * series.columns, [&]() TW_LAMBDA {
      hn::Vec<D> right[Vectors];
      TW_UNROLL
      for (int j = 0; j < Vectors; ++j) {
        right[j] = load_b<B, Masks>(d, b + offset(j), columns);
        if (Rows > 1) right[j] = in_register(right[j]);
      }
      // One prefetch costs less than asking whether it is wanted.
      constexpr bool is_one_line = Vectors * lanes <= line_elements<Element<B>>;
      if constexpr (Vectors > 1 && !is_one_line) b_ahead = opaque(b_ahead);
      if (Vectors > 1 && (is_one_line || b_ahead != 0)) {
        const auto* ahead = is_one_line ? b + b_ahead : opaque(b + b_ahead);
        TW_UNROLL
        for (int at = 0; at < Vectors * lanes; at += line_elements<Element<B>>)
          __builtin_prefetch(ahead + at);
      }
      TW_UNROLL
      for (int i = 0; i < Rows; ++i) {
        const auto left = hn::Set(d, threes[i / 3][i % 3 * a_row]);
        TW_UNROLL
        for (int j = 0; j < Vectors; ++j) sums[i][j] = hn::MulAdd(left, right[j], sums[i][j]);
      }
      TW_UNROLL
      for (const T*& a : threes) a = opaque(a + a_step);
      b = opaque(b + b_stride);
    });

    T* c = series.c + tile * series.next_c;
    const std::int64_t c_row = series.c_row;
    if (series.adds) {
      const T* row = c;
      TW_UNROLL
      for (int i = 0; i < Rows; ++i, row += c_row) {
        TW_UNROLL
        for (int j = 0; j < Vectors; ++j) sums[i][j] = hn::Add(sums[i][j], load(row, j));
      }
    }
    TW_UNROLL
    for (int i = 0; i < Rows; ++i, c += c_row) {
      TW_UNROLL
      for (int j = 0; j < Vectors; ++j)
        Masks ? hn::BlendedStore(sums[i][j], inside, d, c) : hn::StoreU(sums[i][j], d, c + offset(j));
    }
  }
}

/// For few rows, whose part of a stays in registers while the sums pass through them.
template <DType B, class T, int Rows>
void sweep(const TileSeries<T>& series) {
  const hn::ScalableTag<T> d;
  constexpr int lanes = hn::MaxLanes(d);
  const std::int64_t columns = series.columns, c_row = series.c_row, b_ahead = series.b_ahead;
  std::int64_t b_stride = series.b_stride * std::int64_t{sizeof(Element<B>)};
  for (std::int64_t done = 0; done < series.depth; done += sweep_depth) {
    hn::Vec<decltype(d)> left[sweep_depth][Rows];
    TW_UNROLL
    for (int i = 0; i < Rows * sweep_depth; ++i)
      left[i / Rows][i % Rows] =
          hn::Set(d, series.a[(done + i / Rows) * series.a_step + i % Rows * series.a_row]);
    const auto* b = static_cast<const Element<B>*>(series.b) + done * series.b_stride;
    const bool adds = series.adds || done > 0;
    for (T *c = series.c, *end = c + columns; c < end; c += lanes, b = opaque(b + lanes)) {
      hn::Vec<decltype(d)> sums[Rows];
      TW_UNROLL
      for (int i = 0; i < Rows; ++i) sums[i] = hn::Zero(d);
      b_stride = opaque(b_stride);
      for_each_line<sweep_depth>(b, b_stride, [&](int k, const Element<B>* address) TW_LAMBDA {
        const auto right = in_register(load_b<B>(d, address));
        TW_UNROLL
        for (int i = 0; i < Rows; ++i) sums[i] = hn::MulAdd(left[k][i], right, sums[i]);
      });
      if (b_ahead != 0 &&
          (lanes >= line_elements<Element<B>> || ((end - c) & (line_elements<Element<B>> - 1)) == 0)) {
        for_each_line<sweep_depth>(b + b_ahead, b_stride, [](int /*k*/, const Element<B>* address) TW_LAMBDA {
          __builtin_prefetch(address);
        });
      }
      TW_UNROLL
      for (int i = 0; i < Rows; ++i)
        hn::StoreU(adds ? hn::Add(sums[i], hn::LoadU(d, c + i * c_row)) : sums[i], d, c + i * c_row);
    }
  }
}

}  // namespace matmul
TW_TARGET_END

#endif
