// How a GPU kernel cuts a product into tiles. The planner chooses it, and the kernel is compiled for it.
#pragma once

#include "math/integers.hpp"
#include "tilewave/dtype.hpp"

namespace tilewave {

enum class MatmulMethod : unsigned char {
  warpgroups,  ///< Persistent blocks, in which tensor copies feed wgmma. sm_90 only.
  warps,       ///< A block for each tile, in which asynchronous copies feed mma.sync.
  fragments,   ///< A warp for each tile, which loads straight into registers. For small matrices.
  scalars,     ///< A block for each tile, without tensor cores. For float64.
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
  int across = 1;    ///< The warps, or threads, side by side in a tile. For dots, the lanes along the depth.
  int cluster = 1;   ///< The blocks, one above the other, that share their loads of b.
  bool staged = false;  ///< Whether results pass through shared memory, to leave it 16 bytes at a time.

  constexpr bool uses_shared_tiles() const { return method <= MatmulMethod::warps; }

  /// The warps that multiply. Those that feed warpgroups are one more group.
  constexpr int warps() const { return threads / 32 - (method == MatmulMethod::warpgroups ? 4 : 0); }

  /// How many tiles a block works on at once.
  constexpr int tiles_per_block() const {
    return method == MatmulMethod::fragments ? warps() : method == MatmulMethod::dots ? threads / across : 1;
  }

  /// Shared rows of more than one panel are whole panels, which are the fastest to fill and to read.
  static constexpr int padded(int columns) { return columns > 64 ? round_up(columns, 64) : columns; }

  /// Between the rows of the shared tiles of `scalars`: 16 bytes more, so that a column spreads over the
  /// banks.
  static constexpr int pitch(int columns) { return columns + 2; }

  constexpr int a_bytes(DType type) const { return rows * depth * size_of(type); }
  constexpr int b_term_bytes() const { return padded(columns) * depth * 2; }
  constexpr int stage_bytes(DType type) const {
    return a_bytes(type) + b_term_bytes() * (type == DType::float32 ? float32_terms : 1);
  }
  constexpr int staging_bytes() const { return staged ? rows * padded(columns) * 2 : 0; }

  constexpr int shared_bytes(DType type) const {
    constexpr int alignment = 1024;
    const int ring = stages * stage_bytes(type);
    switch (method) {
      case MatmulMethod::warpgroups:  // One unit is for the barriers.
        return ring + staging_bytes() + 2 * alignment;
      case MatmulMethod::warps:  // Results are staged where the ring was.
        return (ring > staging_bytes() ? ring : staging_bytes()) + alignment;
      case MatmulMethod::scalars:
        return depth * (pitch(rows) + pitch(columns)) * size_of(type);
      default:
        return 0;
    }
  }

  bool operator==(const MatmulTiling&) const = default;
};

}  // namespace tilewave
