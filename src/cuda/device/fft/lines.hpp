// Finding a block's lines in global memory.
#pragma once

#include "cuda/device/fft/arguments.hpp"
#include "cuda/device/fft/config.hpp"
#include "cuda/device/fft/form.hpp"
#include "math/select_type.hpp"
#include "math/target.hpp"

namespace tilewave::fft_kernel {

struct Line {
  Place source;
  Place target;
  unsigned long long number = 0;  ///< In the pass, where mirrored pairs count as one.
  int shift = 0;
  int slot = 0;    ///< Its number in the block.
  int tile = 0;    ///< Its tile's number in the block.
  int column = 0;  ///< Its number in the tile.
  bool is_own_mirror = true;
  bool exists = true;         ///< The last block's spare lines repeat the last line, and store nothing.
  bool is_near_edge = false;  ///< Whether it may reach outside a padded signal.
};

/// Untangling needs bin k and its mirror together, so the two halves of a block take columns that move away
/// from the axis of symmetry in opposite directions.
TW_INLINE int mirrored_column(int pair, bool is_second_half, const PassArguments& pass) {
  const int columns = pass.target.step;
  const int column = is_second_half ? pass.mirror_column / 2 - pair : (pass.mirror_column + 1) / 2 + pair;
  return column < 0 ? column + columns : column >= columns ? column - columns : column;
}

template <Block B>
TW_INLINE unsigned block_number() {
  return B.backward ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
}

/// The line that is number `slot` in this block.
template <Block B>
TW_INLINE Line locate(const PassArguments& pass, const LineAxis* axes, int slot) {
  using Number = SelectType<B.wide, unsigned long long, unsigned>;
  constexpr int per_block = B.mirrored_axis < 0 ? B.lines : B.lines / 2;
  const bool is_second_half = B.mirrored_axis >= 0 && slot >= per_block;
  const unsigned index = is_second_half ? slot - per_block : slot;

  Line line{.slot = slot, .tile = B.cluster > 1 ? 0 : quotient<B.tile_lines>({index})};
  const unsigned block = block_number<B>();
  Number number = 0;
  if constexpr (B.cluster > 1) {
    const unsigned column = blockIdx.x % B.cluster * per_block + index;
    line.exists = B.cluster * per_block == B.tile_lines || column < B.tile_lines;
    number = Number{block / B.cluster} * B.tile_lines + (line.exists ? column : B.tile_lines - 1);
  } else {
    const auto last = static_cast<Number>(pass.line_count - 1);
    number = Number{block} * per_block + index;
    line.exists = per_block == B.tile_lines || number <= last;
    number = line.exists ? number : last;
  }
  line.number = number;
  unsigned shift = 0;
  TW_UNROLL
  for (int axis = 0; axis < B.rank + B.shift_axes; ++axis) {
    const LineAxis& along = axes[axis];
    Number steps = axis >= B.rank      ? along.extent.split(shift)
                   : axis + 1 < B.rank ? along.extent.split(number)
                                       : number;
    if (axis == 0 && B.ragged && steps >= pass.first_extent) {
      line.exists = false;
      steps = pass.first_extent - 1;
    }
    if (axis == B.mirrored_axis && B.shift_axes > 0) {
      // A shift of bin_step leads to line 0 again. Lines that are their own mirror are stored once.
      const auto pair = static_cast<int>(steps);
      shift = is_second_half ? pass.bin_step - pair : pair;
      if (is_second_half && pair == 0) line.shift = pass.bin_step;
      if (is_second_half && (pair == 0 || 2 * pair == pass.bin_step)) line.exists = false;
    } else if (axis == B.mirrored_axis) {
      const auto pair = static_cast<int>(steps);
      line.is_own_mirror = mirrored_column(pair, false, pass) == mirrored_column(pair, true, pass);
      steps = mirrored_column(pair, is_second_half, pass);
    }
    if (axis == 0) line.column = static_cast<int>(steps);
    line.source.bytes += static_cast<long long>(steps) * along.source.bytes;
    line.target.bytes += static_cast<long long>(steps) * along.target.bytes;
    if constexpr (B.split) {
      line.source.index += static_cast<int>(steps) * along.source.index;
      line.target.index += static_cast<int>(steps) * along.target.index;
      line.shift += static_cast<int>(steps) * along.shift;
    }
  }
  return line;
}

}  // namespace tilewave::fft_kernel
