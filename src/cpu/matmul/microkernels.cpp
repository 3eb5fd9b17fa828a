#include "cpu/matmul/microkernels.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/matmul/microkernels.cpp"
#include <hwy/foreach_target.h>

#include "core/lasting.hpp"
#include "cpu/matmul/kernels/dots.hpp"
#include "cpu/matmul/kernels/tiles.hpp"
#include "math/unroll.hpp"

TW_TARGET_BEGIN
namespace matmul {
namespace {

constexpr bool is_avx512 = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3;
constexpr bool has_32_registers = HWY_ARCH_ARM_A64 || is_avx512;
constexpr int tile_vectors = has_32_registers ? 4 : 2;
/// One row needs as many chains of sums as a core works on at once, unless memory is the limit.
constexpr int row_vectors = is_avx512 ? tile_vectors : 8;
constexpr int dot_rows = has_32_registers ? tile_rows : 3;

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
  constexpr int rows = Vectors > tile_vectors ? 1 : is_full ? tile_rows : narrow_tile_rows;
  unroll<std::min(rows, most_rows(B))>([&]<int Row>() {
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
                            .row_columns = row_vectors * lanes,
                            .dot_rows = dots,
                            .most_rows = most_rows(B),
                            .b_size = size_of(B),
                            .single_dots = multiply_single_dots<B, T>,
                            .pack_panels = pack_panels<T>};
    add_tiles<B, T, lanes, row_vectors>(kernels);
    unroll<dots>([&]<int Row>() { kernels.dots[Row] = multiply_dots<B, T, Row + 1>; });
    unroll<sweep_rows>([&]<int Row>() { kernels.sweeps[Row] = sweep<B, T, Row + 1>; });
    return kernels;
  });
  return &all;
}

}  // namespace
}  // namespace matmul

using matmul::Microkernels, matmul::microkernels;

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
