// The pass after attention, which adds up the partial results in global memory.
#pragma once

#include "cuda/device/attention/share.hpp"
#include "cuda/device/sequence.hpp"

namespace tilewave::attention_kernel {

template <Config C>
TW_INLINE void merge(const Arguments& arguments) {
  const Partials& partials = arguments.partials;
  const auto width = static_cast<int>(partials.width.value());
  const auto splits = static_cast<int>(arguments.schedule.merged.value());
  const unsigned warp = (blockIdx.x * merge_threads + threadIdx.x) / tile::warp_lanes;
  const unsigned run = warp * width + (tile::lane_index() & (width - 1));
  unsigned index = min(run, partials.count - 1);
  const int column = partials.column_runs.split(index) * merge_columns;
  const unsigned first_split = index * splits;
  Row row{};
  row.query = partials.queries.split(index);
  row.head = partials.heads.split(index);
  Work work{};
  work.batch = index;

  const auto ways = static_cast<int>(partials.width.divide(unsigned{tile::warp_lanes}));
  const auto way = static_cast<int>(partials.width.divide(threadIdx.x % tile::warp_lanes));

  take_turn_in_stream();
  Share share;
  TW_ROLLED
  for (int first = way * merge_splits; first < splits; first += ways * merge_splits)
    share.add(read_share([&](int i) { return global_partial(arguments, first_split + first + i); }, column,
                         splits - first));
  share = sum_over_ways(share, width);
  if (tile::lane_index() < width && run < partials.count) write_share<C>(arguments, work, row, column, share);
}

}  // namespace tilewave::attention_kernel
