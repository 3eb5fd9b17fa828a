#include "cpu/matmul/microkernels.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/matmul/microkernels.cpp"
#include <hwy/foreach_target.h>

#include "core/lasting.hpp"
#include "cpu/simd/vector.hpp"
#include "math/unroll.hpp"

TW_TARGET_BEGIN
namespace {

using cpu::matmul::Microkernels;
using cpu::matmul::TileSeries;

constexpr int tile_vectors = HWY_ARCH_ARM_A64 || (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3) ? 4 : 2;

template <class T>
constexpr int line_elements = 64 / sizeof(T);

/// The last vector of a row ends where the row does, and overlaps the one before. So no width needs a mask.
template <class D, int Rows, int Vectors, class T = hn::TFromD<D>>
void multiply_tiles(const TileSeries<T>& given) {
  const D d;
  constexpr int lanes = hn::MaxLanes(D());
  const TileSeries<T> series = given;
  const std::int64_t last = Vectors == 1 ? 0 : series.columns - lanes;
  const auto offset = [&](int j) TW_LAMBDA { return j == Vectors - 1 ? last : j * lanes; };

  for (std::int64_t tile = 0; tile < series.count; ++tile) {
    const T* a = series.a + tile * series.next_a;
    const T* b = series.b + tile * series.next_b;
    T* c = series.c + tile * series.next_c;
    for (std::int64_t at = 0; at < series.upcoming.elements; at += line_elements<T>) {
      const T* ahead = series.upcoming.first + tile * series.upcoming.next + at;
      for (std::int64_t i = series.upcoming.rows; i > 0; --i, ahead += series.upcoming.stride)
        __builtin_prefetch(ahead, 0, 2);
    }
    if (series.prefetches_c) {
      TW_UNROLL
      for (int i = 0; i < Rows * Vectors; ++i)
        __builtin_prefetch(c + i / Vectors * series.c_row + offset(i % Vectors) + lanes - 1, 1);
    }

    hn::Vec<D> sums[Rows][Vectors];
    TW_UNROLL
    for (int i = 0; i < Rows * Vectors; ++i) sums[i / Vectors][i % Vectors] = hn::Zero(d);
    for (std::int64_t k = series.depth; k > 0; --k, a += series.a_step, b += series.b_stride) {
      hn::Vec<D> right[Vectors];
      TW_UNROLL
      for (int j = 0; j < Vectors; ++j) {
        right[j] = hn::LoadU(d, b + offset(j));
        if (Vectors > 1 && j * lanes % line_elements<T> == 0)
          __builtin_prefetch(b + series.b_ahead + j * lanes);
      }
      TW_UNROLL
      for (int i = 0; i < Rows; ++i) {
        const auto left = hn::Set(d, a[i * series.a_row]);
        TW_UNROLL
        for (int j = 0; j < Vectors; ++j) sums[i][j] = hn::MulAdd(left, right[j], sums[i][j]);
      }
    }

    if (series.adds) {
      TW_UNROLL
      for (int i = 0; i < Rows * Vectors; ++i) {
        auto& sum = sums[i / Vectors][i % Vectors];
        sum = hn::Add(sum, hn::LoadU(d, c + i / Vectors * series.c_row + offset(i % Vectors)));
      }
    }
    TW_UNROLL
    for (int i = 0; i < Rows * Vectors; ++i)
      hn::StoreU(sums[i / Vectors][i % Vectors], d, c + i / Vectors * series.c_row + offset(i % Vectors));
  }
}

template <class T, int Rows, int Columns>
void multiply_dots(const TileSeries<T>& series) {
  const hn::ScalableTag<T> d;
  constexpr int lanes = hn::MaxLanes(d);
  for (std::int64_t tile = 0; tile < series.count; ++tile) {
    const T* a = series.a + tile * series.next_a;
    const T* b = series.b + tile * series.next_b;
    hn::Vec<decltype(d)> sums[Rows][Columns];
    TW_UNROLL
    for (int i = 0; i < Rows * Columns; ++i) sums[i / Columns][i % Columns] = hn::Zero(d);
    const auto add = [&](std::int64_t k, const auto& keep) TW_LAMBDA {
      hn::Vec<decltype(d)> right[Columns];
      TW_UNROLL
      for (int j = 0; j < Columns; ++j) {
        right[j] = keep(hn::LoadU(d, b + j * series.b_stride + k));
        __builtin_prefetch(b + j * series.b_stride + k + series.b_ahead);
      }
      TW_UNROLL
      for (int i = 0; i < Rows; ++i) {
        const auto left = keep(hn::LoadU(d, a + i * series.a_row + k));
        TW_UNROLL
        for (int j = 0; j < Columns; ++j) sums[i][j] = hn::MulAdd(left, right[j], sums[i][j]);
      }
    };
    std::int64_t k = 0;
    for (; k + lanes <= series.depth; k += lanes) add(k, [](auto vector) TW_LAMBDA { return vector; });
    if (k < series.depth) {
      const auto seen = hn::FirstN(d, k + lanes - series.depth);
      add(series.depth - lanes, [&](auto vector) TW_LAMBDA { return hn::IfThenZeroElse(seen, vector); });
    }
    TW_UNROLL
    for (int i = 0; i < Rows * Columns; ++i) {
      T& c = series.c[tile * series.next_c + i / Columns * series.c_row + i % Columns];
      c = (series.adds ? c : 0) + hn::GetLane(hn::SumOfLanes(d, sums[i / Columns][i % Columns]));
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

/// Enters the kernels for the widths that `Vectors` vectors of `Lanes` lanes serve, after those for narrower
/// ones.
template <class T, int Lanes, int Vectors>
void add_tiles(Microkernels<T>& kernels) {
  if constexpr (Vectors > 1) {
    add_tiles<T, Lanes, Vectors - 1>(kernels);
  } else if constexpr (Lanes > 1) {
    add_tiles<T, Lanes / 2, Lanes == 2 ? 1 : 2>(kernels);
  }
  const int narrowest = Vectors == 1 ? Lanes : (Vectors - 1) * Lanes + 1;
  unroll<cpu::matmul::tile_rows>([&]<int Row>() {
    std::fill(kernels.tiles[Row] + narrowest - 1, kernels.tiles[Row] + Vectors * Lanes,
              multiply_tiles<hn::CappedTag<T, Lanes>, Row + 1, Vectors>);
  });
}

template <class T>
const Microkernels<T>* microkernels() {
  const Microkernels<T>& all = lasting([] {
    constexpr int lanes = hn::MaxLanes(hn::ScalableTag<T>());
    Microkernels<T> kernels{
        .lanes = lanes, .tile_columns = tile_vectors * lanes, .pack_panels = pack_panels<T>};
    add_tiles<T, lanes, tile_vectors>(kernels);
    if constexpr (tile_vectors == 4) {
      kernels.tall_tiles[0] = multiply_tiles<hn::ScalableTag<T>, cpu::matmul::tile_rows + 1, 3>;
      kernels.tall_tiles[1] = multiply_tiles<hn::ScalableTag<T>, cpu::matmul::tile_rows + 2, 3>;
      kernels.tall_columns = 3 * lanes;
    }
    unroll<cpu::matmul::dot_rows * cpu::matmul::dot_columns>([&]<int Index>() {
      constexpr int row = Index / cpu::matmul::dot_columns;
      constexpr int column = Index % cpu::matmul::dot_columns;
      kernels.dots[row][column] = multiply_dots<T, row + 1, column + 1>;
    });
    return kernels;
  });
  return &all;
}

}  // namespace

const Microkernels<float>* float_microkernels() { return microkernels<float>(); }
const Microkernels<double>* double_microkernels() { return microkernels<double>(); }

TW_TARGET_END

#if HWY_ONCE
namespace tilewave {

HWY_EXPORT(float_microkernels);
HWY_EXPORT(double_microkernels);

template <>
const cpu::matmul::Microkernels<float>& cpu::matmul::find_microkernels() {
  return *HWY_DYNAMIC_DISPATCH(float_microkernels)();
}

template <>
const cpu::matmul::Microkernels<double>& cpu::matmul::find_microkernels() {
  return *HWY_DYNAMIC_DISPATCH(double_microkernels)();
}

}  // namespace tilewave
#endif
