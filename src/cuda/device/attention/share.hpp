// Adding up a row's results over ranges of keys, in an order that depends on their number alone.
#pragma once

#include "cuda/device/attention/results.hpp"

namespace tilewave::attention_kernel {

using Columns = Run<float, merge_columns>;

/// Some weighted sums of a row, with their denominator.
struct Share {
  Denominator denominator = empty_denominator();
  Columns sums{};

  TW_INLINE void add(const Share& other) {
    const Factors factors = join(denominator, other.denominator);
    TW_UNROLL
    for (int i = 0; i < merge_columns; ++i)
      sums.values[i] = __fmaf_rn(other.sums.values[i], factors.other, sums.values[i] * factors.own);
  }

  template <Config C, class T>
  TW_INLINE Run<T, merge_columns> results() const {
    const float factor = inverse_of<C>(denominator);
    Run<T, merge_columns> run;
    TW_UNROLL
    for (int i = 0; i < merge_columns; ++i) run.values[i] = tile::convert<T>(sums.values[i] * factor);
    return run;
  }
};

/// The share of `partial_of(i)` for each i below both `count` and `merge_splits`.
template <class PartialOf>
TW_INLINE Share read_share(const PartialOf& partial_of, int column, int count) {
  Denominator denominators[merge_splits];
  Columns columns[merge_splits];
  TW_UNROLL
  for (int i = 0; i < merge_splits; ++i) {
    denominators[i] = empty_denominator();
    columns[i] = {};
    if (i < count) {
      const Partial partial = partial_of(i);
      denominators[i] = *partial.denominator;
      columns[i] = load<Columns, 16>(partial.results + column);
    }
  }
  Share share;
  TW_UNROLL
  for (const Denominator& other : denominators)
    share.denominator.peak = fmaxf(share.denominator.peak, other.peak);
  TW_UNROLL
  for (int i = 0; i < merge_splits; ++i) {
    const float weight = denominators[i].total * exponential(denominators[i].peak - share.denominator.peak);
    share.denominator.total += weight;
    TW_UNROLL
    for (int j = 0; j < merge_columns; ++j)
      share.sums.values[j] = __fmaf_rn(columns[i].values[j], weight, share.sums.values[j]);
  }
  return share;
}

/// A warp takes `width` runs of columns, a power of two. The lanes that are a multiple of it apart have the
/// same run, and are the ways among which its splits are shared out.
TW_INLINE Share sum_over_ways(Share share, int width) {
  if (width == tile::warp_lanes) return share;
  const auto exchanged = [](float value, int distance) {
    return __shfl_xor_sync(tile::all_lanes, value, distance);
  };
  Share sum{{share.denominator.peak, 0}};
  TW_ROLLED
  for (int distance = width; distance < tile::warp_lanes; distance *= 2)
    sum.denominator.peak = fmaxf(sum.denominator.peak, exchanged(sum.denominator.peak, distance));
  sum.add(share);
  TW_ROLLED
  for (int distance = width; distance < tile::warp_lanes; distance *= 2) {
    sum.denominator.total += exchanged(sum.denominator.total, distance);
    TW_UNROLL
    for (float& value : sum.sums.values) value += exchanged(value, distance);
  }
  return sum;
}

/// Of all a row's keys.
template <Config C>
TW_INLINE void write_share(const Arguments& arguments, const Work& work, Row row, int column,
                           const Share& share) {
  if (column == 0) write_lse<C>(arguments, work, row, share.denominator);
  write_run<C>(arguments.out, row_address(arguments.out, work, row), column,
               share.results<C, Element<C.type>>());
}

}  // namespace tilewave::attention_kernel
