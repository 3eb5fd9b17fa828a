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
  bool even = false;   ///< Whether those runs have an even length.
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
  bool wide = false;  ///< Whether the tiles are too many to number in 31 bits.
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
