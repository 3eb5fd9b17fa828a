// What a matmul kernel is compiled for. No extent or stride is among it.
#pragma once

#include "math/matmul_tiling.hpp"
#include "tilewave/dtype.hpp"

namespace tilewave::matmul_kernel {

/// How an array may be accessed. Its inner axis is the one of finer stride.
struct Access {
  bool along_depth =
      false;           ///< Whether a factor's inner axis is the depth. A result's is always its columns.
  bool dense = false;  ///< Whether elements are adjacent along the inner axis.
  int alignment = 1;   ///< Of the start of each run along the inner axis, in bytes.
  bool whole = false;  ///< Whether the bytes of those runs are a multiple of the alignment too.
  bool is_read_once = false;
};

/// How an operand of the epilogue is read.
struct SideAccess {
  DType type;
  bool is_number = false;
  bool has_rows = false;  ///< Whether it differs from row to row.
  bool has_columns = false;
  bool is_dense = false;  ///< Along a row.
  int piece = 1;          ///< The neighbours that are read together. Every row holds whole pieces.
  int alignment = 1;      ///< Of every piece.
};

struct Config {
  MatmulTiling tiling;
  DType type;
  DType product_type;  ///< What sums are rounded to, before any epilogue.
  DType out_type;
  Access a;
  Access b;
  Access out;
  bool splits = false;            ///< Whether ranges of the depth are summed apart.
  bool has_nested_batch = false;  ///< Whether it has more than one axis.
  bool wide = false;  ///< Whether the count of tiles, or an extent or stride of a matrix, is beyond 2^30.
};

/// A copy of a factor into dense, aligned lines.
struct PackConfig {
  bool active = false;
  DType from = DType::float32;
  DType to = DType::float32;
  int alignment = 1;    ///< Of every element that is read.
  bool dense = false;   ///< Whether elements are adjacent along a line.
  bool splits = false;  ///< Whether the float32 is stored as planes of bfloat16 terms.
  bool wide = false;

  /// The elements that fill 16 bytes of the copy.
  constexpr int chunk_elements() const { return splits ? 8 : 16 / size_of(to); }
};

inline constexpr int pack_threads = 256;
/// More hide the latency of memory better, but leave a small copy on fewer multiprocessors.
inline constexpr int pack_chunks_per_thread = 2;

}  // namespace tilewave::matmul_kernel
