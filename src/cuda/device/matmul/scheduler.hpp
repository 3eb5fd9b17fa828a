// From the number of a piece of work to its place in the product.
#pragma once

#include "cuda/device/matmul/arguments.hpp"
#include "cuda/device/matmul/config.hpp"
#include "cuda/device/sequence.hpp"
#include "math/select_type.hpp"
#include "math/target.hpp"

namespace tilewave::matmul_kernel {

template <bool Wide>
using Index = SelectType<Wide, unsigned long long, unsigned>;

/// Extents, places and strides within a matrix. Before the first load of a small product, every instruction
/// counts.
template <Config C>
using Offset = SelectType<C.wide, long long, int>;

/// The bytes in `count` strides.
template <Config C>
TW_INLINE long long span_of(long long count, long long stride) {
  return 1LL * static_cast<Offset<C>>(count) * static_cast<Offset<C>>(stride);
}

/// How many of `most` places from `first` on lie before `end`. It may be negative.
template <Config C>
TW_INLINE int count_before(long long end, long long first, long long most) {
  return static_cast<int>(
      min(static_cast<Offset<C>>(end) - static_cast<Offset<C>>(first), static_cast<Offset<C>>(most)));
}

/// A tile of results, over one range of the depth.
struct Work {
  long long row, column;
  long long first_depth;
  int depth;
  unsigned long long matrix;
  long long a, b, out, plain_b;  ///< The offsets of this matrix of the batch.
};

template <Config C>
TW_INLINE Work locate(const Arguments& arguments, Index<C.wide> index) {
  const Schedule& schedule = arguments.schedule;
  Work work{};
  auto band = schedule.tiles.split(index);
  auto column = schedule.band_tiles.split(band);
  auto row = band;
  if constexpr (C.tiling.uses_shared_tiles()) {
    row = band * static_cast<Index<C.wide>>(schedule.band_rows.value()) +
          (band == static_cast<Index<C.wide>>(schedule.last_band) ? schedule.last_band_rows
                                                                  : schedule.band_rows)
              .split(column);
  }
  work.row = static_cast<Offset<C>>((row * C.tiling.cluster + blockIdx.x % C.tiling.cluster) * C.tiling.rows);
  work.column = static_cast<Offset<C>>(column * C.tiling.columns);
  work.depth = static_cast<int>(arguments.depth);
  if constexpr (C.splits) {
    const auto split = schedule.splits.split(index);
    work.first_depth = static_cast<Offset<C>>(span_of<C>(split, schedule.split_depth));
    work.depth = count_before<C>(arguments.depth, work.first_depth, schedule.split_depth);
    work.out = split * arguments.out.split_stride;
  }
  work.matrix = index;
  const auto move_along = [&](const BatchAxis& axis, Index<C.wide> position) {
    work.a += position * axis.a;
    work.b += position * axis.b;
    work.out += position * axis.out;
    work.plain_b += position * axis.plain_b;
  };
  if constexpr (C.has_nested_batch) {
    TW_ROLLED
    for (int axis = 0; axis < arguments.batch_rank; ++axis)
      move_along(arguments.batch[axis], arguments.batch[axis].extent.split(index));
  } else {
    move_along(arguments.batch[0], index);
  }
  return work;
}

/// Whether a block may have more than one turn.
template <Config C>
inline constexpr bool is_persistent = C.wide || C.tiling.is_persistent;

/// Calls `visit(index)` for the first piece of work of each of this block's turns, of which it has at least
/// one.
template <Config C, class Visit>
TW_INLINE void for_each_turn(const Arguments& arguments, const Visit& visit) {
  constexpr Index<C.wide> tiles = C.tiling.tiles_per_block();
  auto index = blockIdx.x / C.tiling.cluster * tiles;
  take_turn_in_stream();
  TW_ROLLED
  do {
    visit(index);
    index += gridDim.x / C.tiling.cluster * tiles;
  } while (is_persistent<C> && index < static_cast<Index<C.wide>>(arguments.schedule.count));
}

}  // namespace tilewave::matmul_kernel
