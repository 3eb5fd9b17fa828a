// From a warp's weighted sums to stored results.
#pragma once

#include "cuda/device/attention/repair.hpp"

namespace tilewave::attention_kernel {

/// The four lanes of a row each give a pair of four runs of eight columns, and each get one whole run.
TW_INLINE void exchange_pairs(tile::Chunk& chunk) {
  TW_UNROLL
  for (int bit = 1; bit <= 2; bit *= 2) {
    const bool upper = (tile::lane_index() & bit) != 0;
    TW_UNROLL
    for (int other = 0; other < 2; ++other) {
      unsigned& low = chunk.words[other * (3 - bit)];
      unsigned& high = chunk.words[other * (3 - bit) + bit];
      const unsigned taken = __shfl_xor_sync(tile::all_lanes, upper ? low : high, bit);
      low = upper ? taken : low;
      high = upper ? high : taken;
    }
  }
}

/// `pair(eighth)` gives this lane's results among each eight columns. All lanes call it, even if their row
/// does not exist.
template <Config C, class Pairs>
TW_INLINE void write_row(const Arguments& arguments, const Work& work, Row row, bool exists,
                         const Pairs& pair) {
  using T = Element<C.type>;
  constexpr int eighths = C.tiling.value_columns / 8;
  const int lane = tile::lane_index() % 4;
  const int column = C.value_parts() > 1 ? work.column : 0;
  char* out = row_address(arguments.out, work, row);
  if (is_split(arguments)) {
    float* partial = partial_row(arguments, partial_index(arguments, work, row)) + column + 2 * lane;
    TW_UNROLL
    for (int eighth = 0; eighth < eighths; ++eighth) {
      if (exists) store<8>(partial + 8 * eighth, pair(eighth));
    }
  } else if constexpr (tile::Narrow<T>) {
    TW_UNROLL
    for (int first = 0; first < eighths; first += 4) {
      tile::Chunk chunk{};
      TW_UNROLL
      for (int i = 0; i < min(eighths - first, 4); ++i)
        chunk.words[i] = tile::convert<T>(pair(first + i)).bits;
      exchange_pairs(chunk);
      if (exists && first + lane < eighths)
        write_run<C>(arguments.out, out, column + 8 * (first + lane), chunk);
    }
  } else {
    TW_UNROLL
    for (int eighth = 0; eighth < eighths; ++eighth) {
      if (exists) write_run<C>(arguments.out, out, column + 8 * eighth + 2 * lane, pair(eighth));
    }
  }
}

/// `first_row` is the warp's in the tile.
template <Config C>
TW_INLINE void write_results(const Arguments& arguments, const Work& work, int first_row,
                             const Softmax<C>& softmax, const Sums<C>& sums) {
  const int rows = work.rows - work.row - first_row;
  if (rows <= 0) return;
  const auto denominators = softmax.denominators();
  unsigned spoilt = 0;
  TW_UNROLL
  for (int index = 0; index < denominators.count; ++index) {
    const bool exists = denominators.row(index) < rows;
    const Row row = row_of(arguments, work, first_row + denominators.row(index));
    Denominator denominator = denominators.values[index];
    const float factor = close<C>(arguments, work, row, denominator);
    if (exists && tile::lane_index() % 4 == 0) write_denominator<C>(arguments, work, row, denominator);
    // It stays zero while all that it meets is finite.
    float probe = factor * 0;
    write_row<C>(arguments, work, row, exists, [&](int eighth) {
      const tile::Pair<float> pair = tile::pair_in_row(sums, index, eighth);
      probe = __fmaf_rn(pair[0] + pair[1], 0, probe);
      return tile::Pair<float>::of(pair[0] * factor, pair[1] * factor);
    });
    if (exists && probe != 0) spoilt |= 1U << denominators.row(index);
  }

  if (__any_sync(tile::all_lanes, spoilt != 0) == 0) return;
  __syncwarp();
  TW_ROLLED
  for (int row = 0; row < C.tiling.warp_rows(); ++row) {
    if (__any_sync(tile::all_lanes, spoilt >> row & 1) != 0)
      repair<C>(arguments, work, row_of(arguments, work, first_row + row));
  }
}

}  // namespace tilewave::attention_kernel
