// Computing a row again without tensor cores, where they gave something that is not finite. They multiply a
// hidden value by its weight of zero, which does not hide a NaN, and they cannot split an infinite float32.
#pragma once

#include "cuda/device/attention/results.hpp"
#include "cuda/device/attention/scores.hpp"

namespace tilewave::attention_kernel {

template <Config C>
TW_INLINE float plain_score(const Arguments& arguments, const Work& work, Row row, int key) {
  const char* query = row_address(arguments.q, work, row);
  const char* own = key_address<C>(arguments, arguments.k, work, key);
  float product = 0;
  TW_TILE_UNROLL_BY(2)
  for (int column = 0; column < C.key_dim; ++column) {
    product = __fmaf_rn(tile::convert<float>(read_element<C, C.q>(arguments.q, query, column)),
                        tile::convert<float>(read_element<C, C.k>(arguments.k, own, column)), product);
  }
  return scaled<C>(arguments, product);
}

/// A warp's lanes take a key each for the scores, and then share out the columns of the values.
template <Config C>
TW_INLINE void repair(const Arguments& arguments, const Work& work, Row row) {
  constexpr int lanes = tile::warp_lanes;
  constexpr int count = ceil_div(C.tiling.value_columns, lanes);
  const int first_column = work.column + tile::lane_index();
  const KeyRange window = window_of(arguments, work, row.query);
  Denominator denominator = empty_denominator();
  float sums[count] = {};
  TW_ROLLED
  for (int first = window.begin; first < window.end; first += lanes) {
    const int key = first + tile::lane_index();
    float bias = key < window.end ? 0 : minus_infinity;
    if (C.has_mask && key < window.end)
      bias = read_bias<C>(arguments.mask, row_address(arguments.mask, work, row), key);
    const bool shown = bias != minus_infinity;
    const float score = shown ? plain_score<C>(arguments, work, row, key) + bias : 0;
    TW_ROLLED
    for (unsigned left = __ballot_sync(tile::all_lanes, shown); left != 0; left &= left - 1) {
      const int lane = __ffs(left) - 1;
      const Factors factors = join(denominator, {__shfl_sync(tile::all_lanes, score, lane), 1});
      const char* values = key_address<C>(arguments, arguments.v, work, first + lane);
      TW_UNROLL
      for (int i = 0; i < count; ++i) {
        const auto value =
            read_element<C, C.v>(arguments.v, values, min(first_column + i * lanes, C.value_dim - 1));
        sums[i] = __fmaf_rn(factors.other, tile::convert<float>(value), sums[i] * factors.own);
      }
    }
    if (denominator.total != denominator.total) break;  // NOLINT(misc-redundant-expression): NaN stays.
  }

  const float factor = close<C>(arguments, work, row, denominator);
  if (tile::lane_index() == 0) write_denominator<C>(arguments, work, row, denominator);
  TW_UNROLL
  for (int i = 0; i < count; ++i) {
    const int column = first_column + i * lanes;
    if (column >= work.column + C.tiling.value_columns) break;
    if (is_split(arguments)) {
      partial_of<C>(arguments, work, row).results[column - work.column] = sums[i] * factor;
    } else {
      write_run<C>(arguments.out, row_address(arguments.out, work, row), column,
                   tile::convert<Element<C.type>>(sums[i] * factor));
    }
  }
}

}  // namespace tilewave::attention_kernel
