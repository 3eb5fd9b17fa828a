// The kernels' arrays in the terms of the tile layer.
#pragma once

#include "cuda/device/matmul/scheduler.hpp"
#include "tilewave/tile/tile.hpp"

namespace tilewave::matmul_kernel {

template <DType Type>
using Element = SelectType<
    Type == DType::float16, tile::Half,
    SelectType<Type == DType::bfloat16, tile::BFloat16, SelectType<Type == DType::float32, float, double>>>;

/// What the tensor cores keep their sums in.
template <Config C>
using TensorSum = SelectType<C.tiling.in_doubles, double, float>;

/// Rows along the inner axis, of which `outer_count` by `inner_count` elements exist.
template <Access How, class T, class Byte>
TW_INLINE auto matrix_at(Byte* data, long long outer_stride, long long inner_stride, long long outer_count,
                         long long inner_count) {
  constexpr int shift = sizeof(T) == 2 ? 1 : sizeof(T) == 4 ? 2 : 3;
  const auto strided = [&] {
    if constexpr (How.dense) {
      return tile::matrix(reinterpret_cast<T*>(data), outer_stride >> shift);
    } else {
      return tile::matrix(reinterpret_cast<T*>(data), outer_stride >> shift, inner_stride >> shift);
    }
  }();
  return strided.template aligned<How.alignment>()
      .template bounded<How.whole ? How.alignment / sizeof(T) : 1>(outer_count, inner_count);
}

template <Config C>
TW_INLINE char* result_address(const Arguments& arguments, const Work& work, long long row,
                               long long column) {
  return arguments.out.data + work.out + span_of<C>(row, arguments.out.row_stride) +
         span_of<C>(column, C.out.dense ? size_of(C.out_type) : arguments.out.column_stride);
}

/// The part of a factor that one piece of work reads, as it lies in memory.
template <Access How, class T>
class Panel {
 public:
  /// `offset` is that of the matrix, and `line` the first of its `lines` that the work needs.
  TW_INLINE Panel(const Factor& factor, long long offset, long long line, long long lines, const Work& work)
      : factor_(factor),
        data_(factor.data + offset + line * factor.line_stride + work.first_depth * factor.depth_stride),
        lines_(lines - line),
        depth_(work.depth) {}

  TW_INLINE auto from(int depth, int term = 0) const {
    const char* data = data_ + depth * factor_.depth_stride + term * factor_.term_stride;
    return How.along_depth ? matrix_at<How, const T>(data, factor_.line_stride, factor_.depth_stride, lines_,
                                                     depth_ - depth)
                           : matrix_at<How, const T>(data, factor_.depth_stride, factor_.line_stride,
                                                     depth_ - depth, lines_);
  }

 private:
  const Factor& factor_;
  const char* data_;
  long long lines_;
  int depth_;
};

template <Config C, class T>
TW_INLINE Panel<C.a, T> a_panel(const Arguments& arguments, const Work& work) {
  return {arguments.a, work.a, work.row, arguments.rows, work};
}

template <Config C, class T>
TW_INLINE Panel<C.b, T> b_panel(const Arguments& arguments, const Work& work) {
  return {arguments.b, work.b, work.column, arguments.columns, work};
}

/// A tile of a factor with the shape that it has in memory.
template <template <class, int, int> class Kind, Access How, class T, int Lines, int Depth>
using AsStored = Kind<T, How.along_depth ? Lines : Depth, How.along_depth ? Depth : Lines>;

}  // namespace tilewave::matmul_kernel
