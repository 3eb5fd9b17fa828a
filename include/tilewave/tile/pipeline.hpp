// A ring of stages in shared memory, which one thread fills with tensor copies while warps consume them. It
// needs sm_90.
#pragma once

#include "tilewave/tile/ptx/pipeline.hpp"
#include "tilewave/tile/shared.hpp"
#include "tilewave/tile/tensor_map.hpp"

namespace tilewave::tile {

/// What a stage's copies report to.
struct Arrival {
  unsigned barrier;
};

/// Each thread has its own copy, which keeps its place in the ring. With several `Blocks`, they are a cluster
/// whose producers write into each other's stages.
template <int Stages, int Blocks = 1>
class Pipeline {
 public:
  /// All threads of all the blocks construct it together. Unless it `synchronizes`, they need a barrier
  /// before they use it, which several pipelines can share.
  TW_TILE_INLINE Pipeline(SharedArena& arena, int consumer_warps, bool synchronizes = true)
      : barriers_(arena.take_bytes(16 * Stages, 16)) {
    // A lane for each stage would be slower: they take turns, each with a fence of its own.
    if (warp_index() == 0 && ptx::elect()) {
      TW_TILE_UNROLL
      for (int stage = 0; stage < Stages; ++stage) {
        ptx::initialize_barrier(filled(stage), 1);
        ptx::initialize_barrier(emptied(stage), consumer_warps * Blocks);
      }
      ptx::publish_barriers();
    }
    if (!synchronizes) return;
    __syncthreads();
    if constexpr (Blocks > 1) ptx::synchronize_cluster();
  }

  TW_TILE_INLINE int stage() const { return stage_; }

  TW_TILE_INLINE void advance() {
    if (++stage_ == Stages) {
      stage_ = 0;
      parity_ ^= 1;
    }
  }

  TW_TILE_INLINE void wait_until_free() const { ptx::wait_for_phase(emptied(stage_), parity_ ^ 1); }

  /// The producer waits until the current stage is free, and announces the bytes that will land in it.
  TW_TILE_INLINE Arrival acquire(int bytes) const {
    wait_until_free();
    ptx::arrive_expecting(filled(stage_), bytes);
    return {filled(stage_)};
  }

  /// The producer's last call. It keeps the block alive while other blocks may still signal to it.
  TW_TILE_INLINE void close() {
    for (int i = 0; i < (Blocks > 1 ? Stages : 0); ++i, advance()) wait_until_free();
  }

  /// A consumer waits until the current stage is filled.
  TW_TILE_INLINE void wait() const { ptx::wait_for_phase(filled(stage_), parity_); }

  /// Each consumer warp calls this once it has read a stage for the last time.
  TW_TILE_INLINE void release(int stage) const {
    __syncwarp();
    if constexpr (Blocks == 1) {
      if (lane_index() == 0) ptx::arrive(emptied(stage));
    } else {
      if (lane_index() < Blocks) ptx::arrive_in_block(emptied(stage), lane_index());
    }
  }

 private:
  TW_TILE_INLINE unsigned filled(unsigned stage) const { return barriers_ + 16 * stage; }
  TW_TILE_INLINE unsigned emptied(unsigned stage) const { return filled(stage) + 8; }

  unsigned barriers_;
  int stage_ = 0;
  unsigned parity_ = 0;
};

/// True in one lane of a warp, all of which call it. Unlike a test of the lane's index, it lets the compiler
/// issue that lane's tensor copies without a loop.
TW_TILE_INLINE bool elect_lane() { return ptx::elect(); }

/// Hides the first read of a tensor map behind other work.
TW_TILE_INLINE void prefetch(const TensorMap& map) { ptx::prefetch_tensor_map(&map); }

/// One thread starts to fill a tile from (row, column) of one matrix of a stack, with zeros beyond its edges.
/// The map has three axes, the tile's swizzle, and a box of one panel's columns by `rows / Blocks`. With
/// several `Blocks`, each of the cluster fetches its share of the rows for all. What is read only `once`
/// spares the L2 cache.
template <int Blocks = 1, AnySharedTile Shared>
TW_TILE_INLINE void copy_async(const Shared& target, const TensorMap& map, int matrix, Position origin,
                               Arrival arrival, bool once = false) {
  static_assert(Shared::rows % (8 * Blocks) == 0, "copy_async: each block's share is a multiple of 8 rows");
  const int row = static_cast<int>(blockIdx.x % Blocks) * (Shared::rows / Blocks);
  TW_TILE_UNROLL
  for (int column = 0; column < Shared::columns; column += Shared::panel_columns) {
    ptx::copy_box<Blocks>(target.base + target.plain_offset(row, column), &map, origin.column + column,
                          origin.row + row, matrix, arrival.barrier, once);
  }
}

/// A place along the three axes that follow the columns in a map of four.
struct Coordinates {
  int values[3];
};

/// One thread starts to fill a tile's rows from `row` on, a multiple of 8, with as many as the box of a map
/// of four axes holds. The tile's first column is the map's `first_column`.
template <AnySharedTile Shared>
TW_TILE_INLINE void copy_async(const Shared& target, int row, const TensorMap& map, Coordinates origin,
                               Arrival arrival, int first_column = 0) {
  TW_TILE_UNROLL
  for (int column = 0; column < Shared::columns; column += Shared::panel_columns)
    ptx::copy_box(target.base + target.plain_offset(row, column), &map, first_column + column, origin.values,
                  arrival.barrier);
}

/// The reverse: one thread starts to write a tile that is one box, less what lies beyond the map's edges. Its
/// writers need `Warpgroup::publish_shared_writes` and a barrier first.
template <AnySharedTile Shared>
TW_TILE_INLINE void store_async(const TensorMap& map, Coordinates origin, const Shared& source) {
  TW_TILE_UNROLL
  for (int column = 0; column < Shared::columns; column += Shared::panel_columns)
    ptx::store_box(&map, column, origin.values, source.base + source.plain_offset(0, column));
  ptx::commit_stores();
}

/// Waits until this thread's stores have read their tiles, which must also outlive them.
TW_TILE_INLINE void wait_for_stores() { ptx::wait_for_stores(); }

/// Lets `Count` warpgroups, the first of their block, take turns at the tensor cores in a fixed order, so
/// that one's products run while the others do scalar work. It uses the block's barriers from 1 to `Count`.
template <int Count>
class Turns {
 public:
  TW_TILE_INLINE explicit Turns(int warpgroup) : own_(warpgroup) {
    if (own_ == Count - 1) pass();
  }

  /// Waits for this warpgroup's turn, and for all its threads.
  TW_TILE_INLINE void take() const { ptx::wait_at_barrier(1 + own_, threads); }
  TW_TILE_INLINE void pass() const { ptx::arrive_at_barrier(own_ == Count - 1 ? 1 : 2 + own_, threads); }

  /// Follows the last turn.
  TW_TILE_INLINE void close() const {
    if (own_ == 0) take();
  }

 private:
  static_assert(Count > 1, "taking turns needs several warpgroups");
  static constexpr int threads = 2 * 4 * warp_lanes;

  int own_;
};

}  // namespace tilewave::tile
