// Joining the results over ranges of keys, in an order that depends on their number alone.
#pragma once

#include "cuda/device/attention/results.hpp"
#include "cuda/device/sequence.hpp"

namespace tilewave::attention_kernel {

using Columns = Run<float, merge_columns>;

/// Some weighted sums of a row, with their denominator.
struct Share {
  Denominator denominator = empty_denominator();
  Columns sums{};

  /// Adds sums that are `weight` times `columns`.
  TW_INLINE void add(Denominator other, const Columns& columns, float weight) {
    const Factors factors = join(denominator, other);
    TW_UNROLL
    for (int i = 0; i < merge_columns; ++i)
      sums.values[i] = __fmaf_rn(columns.values[i], weight * factors.other, sums.values[i] * factors.own);
  }
};

template <Config C>
TW_INLINE void merge(const Arguments& arguments) {
  const Partials& partials = arguments.partials;
  const unsigned thread = blockIdx.x * merge_threads + threadIdx.x;
  unsigned index = min(thread, partials.count - 1);
  const auto ways = static_cast<int>(partials.ways.value());
  const auto splits = static_cast<int>(arguments.schedule.splits.value());
  const int way = partials.ways.split(index);
  const int column = partials.column_runs.split(index) * merge_columns;
  const unsigned first_split = index * splits;
  Row row{};
  row.query = partials.queries.split(index);
  row.head = partials.heads.split(index);
  Work work{};
  work.batch = index;

  take_turn_in_stream();
  Share share;
  TW_ROLLED
  for (int first = way; first < splits; first += merge_splits * ways) {
    Denominator denominators[merge_splits];
    Columns columns[merge_splits];
    TW_UNROLL
    for (int i = 0; i < merge_splits; ++i) {
      const unsigned split = first_split + min(first + i * ways, splits - 1);
      denominators[i] = partials.denominators[split];
      columns[i] = load<Columns, 16>(partial_row(arguments, split) + column);
    }
    TW_UNROLL
    for (int i = 0; i < merge_splits; ++i) {
      if (first + i * ways < splits) share.add(denominators[i], columns[i], denominators[i].total);
    }
  }
  TW_ROLLED
  for (int distance = 1; distance < ways; distance *= 2) {
    const auto exchanged = [&](float value) { return __shfl_xor_sync(tile::all_lanes, value, distance); };
    Share other = share;
    other.denominator = {exchanged(share.denominator.peak), exchanged(share.denominator.total)};
    TW_UNROLL
    for (float& sum : other.sums.values) sum = exchanged(sum);
    share.add(other.denominator, other.sums, 1);
  }

  if (way != 0 || thread >= partials.count) return;
  if (column == 0) write_lse<C>(arguments, work, row, share.denominator);
  const float factor = inverse_of<C>(share.denominator);
  Run<Element<C.type>, merge_columns> results;
  TW_UNROLL
  for (int i = 0; i < merge_columns; ++i)
    results.values[i] = tile::convert<Element<C.type>>(share.sums.values[i] * factor);
  write_run<C>(arguments.out, row_address(arguments.out, work, row), column, results);
}

}  // namespace tilewave::attention_kernel
