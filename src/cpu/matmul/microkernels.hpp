// The innermost loops of matrix products, on blocks that are in cache or on their way there.
#pragma once

#include <cstdint>

#include "cpu/matmul/lookahead.hpp"
#include "tilewave/dtype.hpp"

namespace tilewave::cpu::matmul {

/// Six rows of two vectors fill 16 registers, and of four vectors 32.
inline constexpr int tile_rows = 6;
/// Of a tile that is at least a vector narrower. Eight sums are as many as a core works on at once.
inline constexpr int narrow_tile_rows = 8;
/// Of a tile that widens b as it reads it. For many more rows, a widened copy is faster.
inline constexpr int widening_rows = 4;
inline constexpr int widest_tile = 64;
inline constexpr int dot_columns = 4;
/// A sweep keeps so many rows of a, at so many places of the depth, in registers.
inline constexpr int sweep_rows = 3;
inline constexpr int sweep_depth = 8;

/// A series of equal tiles c (+)= a b. Strides count elements, and the rows of c are dense.
template <class T>
struct TileSeries {
  const T* a;
  const void* b;  ///< Of the type that the kernels were found for.
  T* c;
  std::int64_t a_row, a_step;
  std::int64_t b_stride;  ///< Between the dense rows of b, or for dot products its dense columns.
  std::int64_t c_row;
  std::int64_t depth;
  bool adds;
  std::int64_t b_ahead;  ///< Each read of b prefetches this far beyond it, into the L1 cache.
  Lookahead* lookahead;
  std::int64_t columns = 0;
  std::int64_t count = 1;
  std::int64_t next_a = 0, next_b = 0, next_c = 0;  ///< From one tile to the next.
};

template <class T>
struct Microkernels {
  using Kernel = void (*)(const TileSeries<T>&);

  int lanes;
  int tile_columns;
  int row_columns;  ///< Of a tile of one row.
  int dot_rows;
  int most_rows;  ///< Of any tile.
  int b_size;     ///< In bytes.
  /// By columns and rows, less one. None touches an element outside its tile, and all sum in the same order.
  Kernel tiles[widest_tile][narrow_tile_rows];
  /// By rows less one, for up to `dot_columns`. Both factors are dense along a depth of at least `lanes`.
  Kernel dots[tile_rows];
  /// The same for matrices of one element, in another order.
  Kernel single_dots;
  /// By rows less one, for whole vectors of columns and a multiple of `sweep_depth`. They read so many rows
  /// of b at a time from end to end.
  Kernel sweeps[sweep_rows];
  /// Copies dense rows into panels of `tile_columns` columns, one after the other.
  void (*pack_panels)(T* panels, const T* rows, std::int64_t row_stride, std::int64_t depth,
                      std::int64_t columns);
};

/// For the best instruction set of this processor. With sums in float32, b may be of a 16-bit float.
template <class T>
const Microkernels<T>& find_microkernels(DType b_type);

}  // namespace tilewave::cpu::matmul
