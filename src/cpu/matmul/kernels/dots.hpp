// The kernels whose vectors run along the depth.
#if defined(TILEWAVE_CPU_MATMUL_KERNELS_DOTS) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEWAVE_CPU_MATMUL_KERNELS_DOTS
#undef TILEWAVE_CPU_MATMUL_KERNELS_DOTS
#else
#define TILEWAVE_CPU_MATMUL_KERNELS_DOTS
#endif

#include <algorithm>

#include "cpu/matmul/kernels/loops.hpp"

TW_TARGET_BEGIN
namespace matmul {

/// The sum of a vector's 16-byte blocks.
template <class D>
TW_INLINE auto sum_of_blocks(D /*d*/, hn::Vec<D> vector) {
  if constexpr (hn::MaxLanes(D()) * sizeof(hn::TFromD<D>) <= 16) {
    return vector;
  } else {
    const hn::Half<D> half;
    return sum_of_blocks(half, hn::Add(LowerHalf(half, vector), UpperHalf(half, vector)));
  }
}

/// Each lane of the result is the sum of one of `Count` vectors, as many as 16 bytes have lanes.
template <int Count, class D>
TW_INLINE auto sums_of_lanes(D d, const hn::Vec<D>* vectors) {
  if constexpr (Count == 1) {
    return sum_of_blocks(d, vectors[0]);
  } else {
    hn::Vec<D> pairs[Count / 2];
    TW_UNROLL
    for (int i = 0; i < Count / 2; ++i) {
      const auto x = vectors[i], y = vectors[i + Count / 2];
      pairs[i] = hn::Add(InterleaveLower(d, x, y), InterleaveUpper(d, x, y));
    }
    return sums_of_lanes<Count / 2>(d, pairs);
  }
}

/// A tile of too few columns repeats its last.
template <DType B, class T, int Rows>
void multiply_dots(const TileSeries<T>& series) {
  const hn::ScalableTag<T> d;
  const hn::CappedTag<T, 16 / sizeof(T)> block;
  constexpr int lanes = hn::MaxLanes(d);
  constexpr int together = hn::MaxLanes(block);
  const std::int64_t columns = series.columns;
  std::int64_t a_row = series.a_row * std::int64_t{sizeof(T)}, b_ahead = series.b_ahead;
  const std::int64_t odd = series.depth % lanes;
  const auto is_new = hn::Not(hn::FirstN(d, lanes - odd));
  std::int64_t offsets[dot_columns];
  TW_UNROLL
  for (int j = 0; j < dot_columns; ++j) offsets[j] = std::min<std::int64_t>(j, columns - 1) * series.b_stride;

  for (std::int64_t tile = 0; tile < series.count; ++tile) {
    const T* a = series.a + tile * series.next_a;
    const auto* b = static_cast<const Element<B>*>(series.b) + tile * series.next_b;
    hn::Vec<decltype(d)> sums[Rows][dot_columns];
    TW_UNROLL
    for (int i = 0; i < Rows * dot_columns; ++i) sums[i / dot_columns][i % dot_columns] = hn::Zero(d);
    const auto add = [&](const auto& keep) TW_LAMBDA {
      hn::Vec<decltype(d)> left[Rows];
      for_each_line<Rows>(
          a, a_row, [&](int i, const T* row) TW_LAMBDA { left[i] = in_register(keep(hn::LoadU(d, row))); });
      TW_UNROLL
      for (int j = 0; j < dot_columns; ++j) {
        const auto right = in_register(keep(load_b<B>(d, b + offsets[j])));
        TW_UNROLL
        for (int i = 0; i < Rows; ++i) sums[i][j] = hn::MulAdd(left[i], right, sums[i][j]);
      }
      a_row = opaque(a_row);
      b_ahead = opaque(b_ahead);
      if (b_ahead != 0) {
        const auto* ahead = opaque(b + b_ahead);
        TW_UNROLL
        for (const std::int64_t offset : offsets) __builtin_prefetch(ahead + offset);
      }
      a = opaque(a + lanes);
      b = opaque(b + lanes);
    };
    repeat<4>(series.depth / lanes, *series.lookahead, Rows * columns * lanes,
              [&]() TW_LAMBDA { add([](auto vector) TW_LAMBDA { return vector; }); });
    if (odd > 0) {
      a -= lanes - odd;
      b -= lanes - odd;
      add([&](auto vector) TW_LAMBDA { return hn::IfThenElseZero(is_new, vector); });
    }

    T* c = series.c + tile * series.next_c;
    const std::int64_t c_row = series.c_row;
    const bool adds = series.adds;
    TW_UNROLL
    for (int i = 0; i < Rows; ++i, c += c_row) {
      TW_UNROLL
      for (int j = 0; j < dot_columns; j += together) {
        const auto totals = sums_of_lanes<together>(d, sums[i] + j);
        if (columns == dot_columns) [[likely]] {
          hn::StoreU(adds ? hn::Add(totals, hn::LoadU(block, c + j)) : totals, block, c + j);
          continue;
        }
        T each[together];
        hn::StoreU(totals, block, each);
        for (int lane = 0; lane < together && j + lane < columns; ++lane)
          c[j + lane] = adds ? each[lane] + c[j + lane] : each[lane];
      }
    }
  }
}

/// A result of one element, whose four chains of sums each take every fourth vector.
template <DType B, class T>
void multiply_single_dots(const TileSeries<T>& series) {
  const hn::ScalableTag<T> d;
  constexpr int lanes = hn::MaxLanes(d);
  constexpr int chains = 4;
  const std::int64_t depth = series.depth;
  const auto is_new = hn::Not(hn::FirstN(d, lanes - depth % lanes));
  for (std::int64_t tile = 0; tile < series.count; ++tile) {
    const T* a = series.a + tile * series.next_a;
    const auto* b = static_cast<const Element<B>*>(series.b) + tile * series.next_b;
    const auto add = [&](auto sum, std::int64_t at)
                         TW_LAMBDA { return hn::MulAdd(hn::LoadU(d, a + at), load_b<B>(d, b + at), sum); };
    hn::Vec<decltype(d)> sums[chains] = {hn::Zero(d), hn::Zero(d), hn::Zero(d), hn::Zero(d)};
    std::int64_t done = 0;
    for (; done + chains * lanes <= depth; done += chains * lanes) {
      TW_UNROLL
      for (int i = 0; i < chains; ++i) sums[i] = add(sums[i], done + i * lanes);
    }
    for (; done + lanes <= depth; done += lanes) sums[0] = add(sums[0], done);
    if (done < depth) sums[1] = hn::IfThenElse(is_new, add(sums[1], depth - lanes), sums[1]);
    const T total =
        hn::GetLane(hn::SumOfLanes(d, hn::Add(hn::Add(sums[0], sums[1]), hn::Add(sums[2], sums[3]))));
    T& result = series.c[tile * series.next_c];
    result = series.adds ? total + result : total;
  }
}

}  // namespace matmul
TW_TARGET_END

#endif
