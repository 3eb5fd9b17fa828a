#include "cpu/matmul/microkernels.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/matmul/microkernels.cpp"
#include <hwy/foreach_target.h>

#include "core/lasting.hpp"
#include "cpu/simd/pack_primitives.hpp"
#include "cpu/simd/registers.hpp"
#include "math/cast.hpp"
#include "math/unroll.hpp"

TW_TARGET_BEGIN
namespace {

using namespace cpu::matmul;

constexpr bool is_avx512 = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3;
constexpr bool has_32_registers = HWY_ARCH_ARM_A64 || is_avx512;
constexpr int tile_vectors = has_32_registers ? 4 : 2;
constexpr int dot_rows = has_32_registers ? tile_rows : 3;

template <class T>
constexpr int line_elements = 64 / sizeof(T);

/// Calls `visit(i, address)` for `Count` addresses that are `stride` bytes apart, in threes that share a
/// base.
template <int Count, class T, class Visit>
TW_INLINE void for_each_line(const T* first, std::int64_t stride, const Visit& visit) {
  const auto* base = reinterpret_cast<const std::byte*>(first);
  TW_UNROLL
  for (int i = 0; i < Count; ++i) {
    if (i > 0 && i % 3 == 0) base = opaque(opaque(base + 2 * stride) + stride);
    visit(i, reinterpret_cast<const T*>(base + i % 3 * stride));
  }
}

/// An element of b.
template <DType B>
using Element = std::conditional_t<B == DType::float64, double,
                                   std::conditional_t<B == DType::float32, float, std::uint16_t>>;

/// Loads a vector of b as sums. If it `Masks`, that is of the first `count` elements.
template <DType B, bool Masks = false, class D>
TW_INLINE hn::Vec<D> load_b(D /*d*/, const Element<B>* address, std::int64_t count = 0) {
  const hn::Rebind<Element<B>, D> stored;
  const auto elements =
      Masks ? hn::MaskedLoad(hn::FirstN(stored, count), stored, address) : hn::LoadU(stored, address);
  if constexpr (size_of(B) == 2) {
    constexpr int lanes = hn::MaxLanes(D());
    const auto widened =
        CastStep<DType::float32, B>::apply(from_highway<Pack<unsigned short, lanes>>(elements));
    return to_highway(widened);
  } else {
    return elements;
  }
}

/// Calls `step()` `count` times, and lets the lookahead fetch its share before each `Turn` of them. Longer
/// turns ask for so many lines at once that the core stalls.
template <int Turn, class Step>
TW_INLINE void repeat(std::int64_t count, Lookahead& lookahead, std::int64_t work, const Step& step) {
  while (count > 0) {
    std::int64_t steps = count;
    if (lookahead.is_busy()) {
      if (steps >= 2 * Turn) steps = Turn;
      lookahead.advance(steps * work);
    }
    steps = opaque(steps);
    count -= steps;
    do step();
    while (--steps > 0);
  }
}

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
    const T* a = series.a + tile * series.next_a;
    const auto* b = static_cast<const Element<B>*>(series.b) + tile * series.next_b;
    const std::int64_t a_step = series.a_step, b_stride = series.b_stride;
    std::int64_t a_row = series.a_row * std::int64_t{sizeof(T)}, b_ahead = series.b_ahead;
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
      a_row = opaque(a_row);
      if constexpr (Vectors > 1) b_ahead = opaque(b_ahead);
      if (Vectors > 1 && b_ahead != 0) {
        const auto* ahead = opaque(b + b_ahead);
        TW_UNROLL
        for (int at = 0; at < Vectors * lanes; at += line_elements<Element<B>>)
          __builtin_prefetch(ahead + at);
      }
      for_each_line<Rows>(a, a_row, [&](int i, const T* element) TW_LAMBDA {
        const auto left = hn::Set(d, *element);
        TW_UNROLL
        for (int j = 0; j < Vectors; ++j) sums[i][j] = hn::MulAdd(left, right[j], sums[i][j]);
      });
      a = opaque(a + a_step);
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
      if (b_ahead != 0) {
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

template <class T>
void pack_panels(T* panels, const T* rows, std::int64_t row_stride, std::int64_t depth,
                 std::int64_t columns) {
  const hn::ScalableTag<T> d;
  constexpr int lanes = hn::MaxLanes(d);
  constexpr int width = tile_vectors * lanes;
  constexpr int rows_ahead = 4;
  for (std::int64_t k = 0; k < depth; ++k, rows += row_stride) {
    T* target = panels + k * width;
    std::int64_t column = 0;
    for (; column + width <= columns; column += width, target += depth * width) {
      TW_UNROLL
      for (int j = 0; j < width; j += lanes) {
        if (j % line_elements<T> == 0) __builtin_prefetch(rows + rows_ahead * row_stride + column + j);
        hn::Store(hn::LoadU(d, rows + column + j), d, target + j);
      }
    }
    std::copy(rows + column, rows + columns, target);
  }
}

constexpr int most_rows(DType b) { return size_of(b) == 2 ? widening_rows : narrow_tile_rows; }

template <DType B, class T, int Lanes, int Vectors, bool Masks = false>
void enter_tiles(Microkernels<T>& kernels, int narrowest, int widest) {
  constexpr bool is_full = Vectors == tile_vectors && Lanes == hn::MaxLanes(hn::ScalableTag<T>());
  unroll<std::min(is_full ? tile_rows : narrow_tile_rows, most_rows(B))>([&]<int Row>() {
    for (int columns = narrowest; columns <= widest; ++columns)
      kernels.tiles[columns - 1][Row] = multiply_tiles<B, hn::CappedTag<T, Lanes>, Row + 1, Vectors, Masks>;
  });
}

/// Enters the kernels for all widths up to `Vectors` vectors of `Lanes` lanes. Where masks are slow, rows
/// shorter than a vector take smaller vectors instead.
template <DType B, class T, int Lanes, int Vectors>
void add_tiles(Microkernels<T>& kernels) {
  if constexpr (Vectors > 1) {
    add_tiles<B, T, Lanes, Vectors - 1>(kernels);
  } else if constexpr (is_avx512) {
    enter_tiles<B, T, Lanes / 2, 1, true>(kernels, 1, Lanes / 2);
    enter_tiles<B, T, Lanes, 1, true>(kernels, Lanes / 2 + 1, Lanes - 1);
  } else if constexpr (Lanes > 1) {
    add_tiles<B, T, Lanes / 2, Lanes == 2 ? 1 : 2>(kernels);
  }
  enter_tiles<B, T, Lanes, Vectors>(kernels, Vectors == 1 ? Lanes : (Vectors - 1) * Lanes + 1,
                                    Vectors * Lanes);
}

template <DType B, class T>
const Microkernels<T>* microkernels() {
  const Microkernels<T>& all = lasting([] {
    constexpr int lanes = hn::MaxLanes(hn::ScalableTag<T>());
    constexpr int dots = size_of(B) == 2 ? std::min(dot_rows, widening_rows) : dot_rows;
    Microkernels<T> kernels{.lanes = lanes,
                            .tile_columns = tile_vectors * lanes,
                            .dot_rows = dots,
                            .most_rows = most_rows(B),
                            .b_size = size_of(B),
                            .pack_panels = pack_panels<T>};
    add_tiles<B, T, lanes, tile_vectors>(kernels);
    unroll<dots>([&]<int Row>() { kernels.dots[Row] = multiply_dots<B, T, Row + 1>; });
    unroll<sweep_rows>([&]<int Row>() { kernels.sweeps[Row] = sweep<B, T, Row + 1>; });
    return kernels;
  });
  return &all;
}

}  // namespace

const Microkernels<float>* float_microkernels(DType b_type) {
  if (b_type == DType::float16) return microkernels<DType::float16, float>();
  return b_type == DType::bfloat16 ? microkernels<DType::bfloat16, float>()
                                   : microkernels<DType::float32, float>();
}

const Microkernels<double>* double_microkernels() { return microkernels<DType::float64, double>(); }

TW_TARGET_END

#if HWY_ONCE
namespace tilewave {

HWY_EXPORT(float_microkernels);
HWY_EXPORT(double_microkernels);

template <>
const cpu::matmul::Microkernels<float>& cpu::matmul::find_microkernels(DType b_type) {
  return *HWY_DYNAMIC_DISPATCH(float_microkernels)(b_type);
}

template <>
const cpu::matmul::Microkernels<double>& cpu::matmul::find_microkernels(DType /*b_type*/) {
  return *HWY_DYNAMIC_DISPATCH(double_microkernels)();
}

}  // namespace tilewave
#endif
