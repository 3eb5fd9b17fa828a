// How a GPU kernel cuts a product into tiles. The planner chooses it, and the kernel is compiled for it.
#pragma once

#include "math/integers.hpp"
#include "tilewave/dtype.hpp"

namespace tilewave {

enum class MatmulMethod : unsigned char {
  warpgroups,  ///< Persistent blocks, in which tensor copies feed wgmma. sm_90 only.
  warps,       ///< A block for each tile, in which asynchronous copies feed mma.sync.
  fragments,   ///< A few warps for each tile, which load straight into registers. For small and skinny
               ///< products.
  dots,        ///< A few lanes for each short run of results. For vectors and tiny matrices.
};

/// float32 reaches the tensor cores as this many bfloat16 terms, whose sum it is.
inline constexpr int float32_terms = 3;

/// The arrays and numbers that an epilogue may take beside the product.
inline constexpr int most_sides = 8;

struct MatmulTiling {
  MatmulMethod method;
  int rows;
  int columns;
  int depth;  ///< Of one step.
  int threads;
  int resident = 1;  ///< The blocks that share a multiprocessor's registers.
  int stages = 1;    ///< The steps whose loads are in flight together.
  /// The warps side by side in a tile. For fragments the warps along the depth, and for dots the lanes.
  int across = 1;
  int cluster = 1;      ///< The blocks, one above the other, that share their loads of b.
  bool staged = false;  ///< Whether results pass through shared memory, to leave it 16 bytes at a time.
  bool pads_b = false;  ///< Whether b's shared tile has more lines than the tile has columns.
  bool is_persistent = false;  ///< Whether a block is given tile after tile.
  bool in_doubles = false;  ///< Whether the tensor cores work in float64, which float32 is then widened to.

  /// Whether the tensor cores multiply bfloat16 terms.
  constexpr bool has_terms(DType type) const {
    return type == DType::float32 && !in_doubles && method != MatmulMethod::dots;
  }
  constexpr bool uses_shared_tiles() const { return method <= MatmulMethod::warps; }

  /// The warps that multiply. Those that feed warpgroups are one more group.
  constexpr int warps() const { return threads / 32 - (method == MatmulMethod::warpgroups ? 4 : 0); }

  /// How many tiles a block works on at once.
  constexpr int tiles_per_block() const {
    return method == MatmulMethod::fragments ? warps() / across
           : method == MatmulMethod::dots    ? threads / across
                                             : 1;
  }

  /// Shared rows of more than one panel are whole panels, which are the fastest to fill and to read.
  static constexpr int padded(int columns) { return columns > 64 ? round_up(columns, 64) : columns; }

  constexpr int b_lines() const { return pads_b ? padded(columns) : columns; }

  /// The most sums that `fragments` adds to a row in shared memory.
  static constexpr int most_padding = 8;

  constexpr int stage_bytes(DType type) const {
    return depth * (rows * size_of(type) + b_lines() * (has_terms(type) ? 2 * float32_terms : size_of(type)));
  }
  constexpr int staging_bytes() const { return staged ? rows * padded(columns) * 2 : 0; }

  constexpr int shared_bytes(DType type) const {
    constexpr int alignment = 1024;
    const int ring = stages * stage_bytes(type);
    if (method == MatmulMethod::dots) return 0;
    if (method == MatmulMethod::fragments)
      return warps() * rows * (columns + most_padding) * (type == DType::float64 ? 8 : 4);
    // A block's only tile is staged where the ring was. One more unit is for the barriers.
    const int both = is_persistent ? ring + staging_bytes() : ring > staging_bytes() ? ring : staging_bytes();
    return both + (method == MatmulMethod::warpgroups ? 2 : 1) * alignment;
  }

  bool operator==(const MatmulTiling&) const = default;
};

}  // namespace tilewave
