// Adding up the results that the teams of a block or cluster have left in shared memory. That takes a
// fraction of the time of another kernel.
#pragma once

#include "cuda/device/attention/share.hpp"
#include "cuda/device/cluster.hpp"

namespace tilewave::attention_kernel {

/// The same place in one of the cluster's blocks.
TW_INLINE float* in_block(float* own, int block) {
  if constexpr (tile::uses_sm90a) return static_cast<float*>(const_cast<void*>(cluster_address(own, block)));
  return own;
}

/// What this lane adds up of a run. Of lone warps it reads one block's, and of other teams all.
template <Config C>
TW_INLINE Share read_joined(const Arguments& arguments, int row, int column) {
  static_assert(AttentionTiling::most_warps <= merge_splits);
  const Schedule& schedule = arguments.schedule;
  const auto members = static_cast<int>(schedule.joined.value());
  float* own = shared_results<C>(arguments, 0, row);
  if constexpr (C.tiling.warps == 1) {
    const auto block = static_cast<int>(schedule.join_width.divide(threadIdx.x % tile::warp_lanes));
    const bool exists = block * schedule.teams < members;
    float* first = in_block(own, exists ? block : 0);
    const auto partial_of = [&](int team) {
      return partial_at<C>(first + team * (schedule.team_bytes / sizeof(float)));
    };
    return read_share(partial_of, column, exists ? schedule.teams : 0);
  } else {
    return read_share([&](int block) { return partial_at<C>(in_block(own, block)); }, column, members);
  }
}

/// All the threads of the joined teams call it. `warp` is the caller's in its team.
template <Config C>
TW_INLINE void join_teams(const Arguments& arguments, const Work& work, int warp) {
  const Schedule& schedule = arguments.schedule;
  const auto members = static_cast<int>(schedule.joined.value());
  const bool spans_blocks = members > schedule.teams;
  if (!spans_blocks) {
    __syncthreads();
  } else if constexpr (tile::uses_sm90a) {
    cluster_arrive_after_writes();
    cluster_wait();
  }

  constexpr int row_runs = C.tiling.value_columns / merge_columns;
  const unsigned runs = min(work.rows - work.row, C.tiling.rows) * row_runs;
  const auto width = static_cast<int>(schedule.join_width.value());
  unsigned split = work.split;
  const int member = schedule.joined.split(split);
  TW_ROLLED
  for (unsigned first = (warp * members + member) * width; first < runs;
       first += C.tiling.warps * members * width) {
    const unsigned run = first + (tile::lane_index() & (width - 1));
    const int tile_row = min(run, runs - 1) / row_runs;
    const int column = run % row_runs * merge_columns;
    const Share share = sum_over_ways(read_joined<C>(arguments, tile_row, column), width);
    if (tile::lane_index() >= width || run >= runs) continue;
    const Row row = row_of(arguments, work, tile_row);
    if (schedule.merged.value() == 1) {
      write_share<C>(arguments, work, row, work.column + column, share);
    } else {
      const Partial partial = global_partial(arguments, work, row);
      if (work.column + column == 0) *partial.denominator = share.denominator;
      store<16>(partial.results + column, share.results<C, float>());
    }
  }
  // A block's shared memory must outlive the others' reads, which are over once their results are stored.
  if constexpr (tile::uses_sm90a) {
    if (spans_blocks) tile::ptx::synchronize_cluster();
  }
}

}  // namespace tilewave::attention_kernel
