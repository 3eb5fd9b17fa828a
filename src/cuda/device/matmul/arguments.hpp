// What the matmul kernels are launched with. Strides are in bytes.
#pragma once

#include "math/divisor.hpp"
#include "math/matmul_tiling.hpp"
#include "tilewave/tile/tensor_map.hpp"

namespace tilewave::matmul_kernel {

inline constexpr int most_batch_axes = 14;

/// A factor is seen as lines along the depth: the rows of a, or the columns of b.
struct Factor {
  const char* data;
  long long line_stride;
  long long depth_stride;
  long long batch_unit =
      1;  ///< The bytes that the batch's strides count: with a tensor map, one of its matrices.
  long long term_stride;  ///< Between the planes of a split float32, in batch units.
  bool is_read_once;
};

struct Result {
  char* data;
  long long row_stride;
  long long column_stride;
  long long split_stride;  ///< Between the partial sums over ranges of the depth.
};

struct BatchAxis {
  Divisor extent;
  long long a, b, out, plain_b;
};

/// Numbers the pieces of work: tiles first, then ranges of the depth, then the batch. Tiles run down the
/// columns of a band of a few rows, so that those in progress together share their factors in the L2 cache.
struct Schedule {
  unsigned long long count;
  long long split_depth;
  unsigned long long last_band;
  Divisor tiles;
  Divisor splits;
  Divisor band_tiles;
  Divisor band_rows;
  Divisor last_band_rows;
};

struct Arguments {
  tile::TensorMap a_map;
  tile::TensorMap b_map;
  long long rows, columns, depth;
  Factor a;
  Factor b;
  Result out;
  Schedule schedule;
  int stage_bytes;  ///< What the tensor copies of one step move.
  int batch_rank;
  Factor plain_b;  ///< As it was before it was split into terms.
  BatchAxis batch[most_batch_axes];
};

/// An operand of the epilogue, with the result's shape.
struct alignas(16) Side {
  union {
    const char* data;
    char number[16];
  };
  long long row_stride;
  long long column_stride;
  long long batch_strides[most_batch_axes];
};

/// Of a kernel whose epilogue has sides.
struct FusedArguments : Arguments {
  Side sides[most_sides];
};

struct PackAxis {
  Divisor extent;
  long long stride;
};

struct PackJob {
  const char* source;
  char* target;
  long long line_length;
  long long element_stride;
  unsigned long long chunks;  ///< In one plane of the copy.
  Divisor line_chunks;
  int rank;
  PackAxis axes[most_batch_axes + 1];  ///< The lines, then the batch.
};

struct PackArguments {
  unsigned a_blocks;
  PackJob a;
  PackJob b;
};

}  // namespace tilewave::matmul_kernel
