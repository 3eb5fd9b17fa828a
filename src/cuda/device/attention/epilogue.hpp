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

/// Writes each lane's `index`-th row. All lanes call it, even if theirs does not exist.
template <Config C>
TW_INLINE void write_row(const Arguments& arguments, const Work& work, Row row, bool exists,
                         const Sums<C>& results, int index) {
  const auto pair = [&](int eighth) { return tile::pair_in_row(results, index, eighth); };
  using T = Element<C.type>;
  constexpr int eighths = C.tiling.value_columns / 8;
  const int lane = tile::lane_index() % 4;
  const int column = C.value_parts() > 1 ? work.column : 0;
  char* out = row_address(arguments.out, work, row);
  if (is_split(arguments)) {
    float* partial = partial_of<C>(arguments, work, row).results + 2 * lane;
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

/// Whether a lane's sums for a row may not all be finite. Their products take half the instructions that they
/// would themselves.
template <Config C>
TW_INLINE bool is_spoilt(const Sums<C>& sums, int index, float factor) {
  float probes[2] = {factor, 0};
  TW_UNROLL
  for (int eighth = 0; eighth < C.tiling.value_columns / 8; ++eighth) {
    const tile::Pair<float> pair = tile::pair_in_row(sums, index, eighth);
    probes[eighth % 2] = __fmaf_rn(pair[0], pair[1], probes[eighth % 2]);
  }
  return (probes[0] + probes[1]) * 0 != 0;
}

/// `first_row` is the warp's in the tile. `write_tile(results)` may write all its rows in a faster way, and
/// says whether it did.
template <Config C, class WriteTile>
TW_INLINE void write_results(const Arguments& arguments, const Work& work, int first_row,
                             const Softmax<C>& softmax, const Sums<C>& sums, const WriteTile& write_tile) {
  using Factors = typename Softmax<C>::Values;
  const int rows = work.rows - work.row - first_row;
  const auto row_at = [&](int index) { return row_of(arguments, work, first_row + Factors::row(index)); };
  // Lone warps seldom fill their tile, and each instruction here delays the end of the call.
  const auto is_empty = [&](int index) { return C.tiling.warps == 1 && index > 0 && 8 * index >= rows; };
  const auto denominators = softmax.denominators();
  Factors factors{};
  if (arguments.sinks.data != nullptr || arguments.lse.data != nullptr || is_split(arguments)) {
    TW_UNROLL
    for (int index = 0; index < Factors::count; ++index) {
      if (is_empty(index)) break;
      Denominator denominator = denominators.values[index];
      factors.values[index] = close<C>(arguments, work, row_at(index), denominator);
      if (Factors::row(index) < rows && tile::lane_index() % 4 == 0)
        write_denominator<C>(arguments, work, row_at(index), denominator);
    }
  } else {
    TW_UNROLL
    for (int index = 0; index < Factors::count; ++index)
      factors.values[index] = inverse_of<C>(denominators.values[index]);
  }

  unsigned spoilt = 0;
  TW_UNROLL
  for (int index = 0; index < Factors::count; ++index)
    spoilt |= is_spoilt<C>(sums, index, factors.values[index]) && Factors::row(index) < rows
                  ? 1U << Factors::row(index)
                  : 0;
  const bool needs_repair = __any_sync(tile::all_lanes, spoilt != 0) != 0;
  const Sums<C> results = tile::map_rows([](float sum, float factor) { return sum * factor; }, sums, factors);
  if (rows <= 0 || (!needs_repair && write_tile(results))) return;
  TW_UNROLL
  for (int index = 0; index < Factors::count && !is_empty(index); ++index)
    write_row<C>(arguments, work, row_at(index), Factors::row(index) < rows, results, index);

  if (!needs_repair) return;
  __syncwarp();
  TW_ROLLED
  for (int row = 0; row < C.tiling.warp_rows(); ++row) {
    if (__any_sync(tile::all_lanes, spoilt >> row & 1) != 0)
      repair<C>(arguments, work, row_of(arguments, work, first_row + row));
  }
}

}  // namespace tilewave::attention_kernel
