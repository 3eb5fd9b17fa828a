// Where a block's tile and a thread's runs lie.
#pragma once

#include "math/select_type.hpp"
#include "math/target.hpp"
#include "math/walk.hpp"
#include "math/walk_arguments.hpp"

namespace tilewave::elementwise {

template <Walk W>
using Index = SelectType<W.wide, unsigned long long, unsigned>;

template <Walk W>
using Arguments = WalkArguments<W.rank, W.inputs + 1>;

/// A byte offset for each operand.
template <Walk W>
struct Offsets {
  Index<W> of[W.inputs + 1];

  /// Moves along the axes from Begin up to End, by an index that counts through them all.
  template <int Begin, int End>
  TW_INLINE void advance(const Arguments<W>& arguments, Index<W> index) {
    TW_UNROLL
    for (int axis = Begin; axis < End; ++axis) {
      const auto& walked = arguments.axes[axis];
      const Index<W> coordinate = axis + 1 < End ? walked.extent.split(index) : index;
      TW_UNROLL
      for (int k = 0; k <= W.inputs; ++k) of[k] += coordinate * static_cast<Index<W>>(walked.strides[k]);
    }
  }
};

template <Walk W>
struct Tile {
  Index<W> position;  ///< Along the line, before realignment.
  Index<W> row;
  unsigned width;  ///< In elements.
  unsigned height;
  Offsets<W> plane;  ///< Of the first element of row 0.

  TW_INLINE explicit Tile(const Arguments<W>& arguments) {
    const Geometry& geometry = arguments.geometry;
    width = geometry.threads_across.value() * W.run * (W.runs_go_down ? 1 : W.runs);
    height = geometry.threads_down * (W.runs_go_down && !W.spaces_rows ? W.runs : 1);
    unsigned block = blockIdx.x;
    TW_UNROLL
    for (int k = 0; k <= W.inputs; ++k) plane.of[k] = arguments.operands[k].origin;
    if constexpr (W.starts_outside)
      plane.template advance<W.row_rank, W.rank>(arguments, arguments.planes.split(block));
    position = Index<W>{W.rank == 0 ? block : geometry.tiles_across.split(block)} * width;
    row = W.row_rank == 0
              ? 0
              : Index<W>{W.rank == W.row_rank ? block : geometry.tiles_down.split(block)} * height;
    if constexpr (!W.starts_outside) plane.template advance<W.row_rank, W.rank>(arguments, block);
  }
};

/// One run of a thread.
template <Walk W>
struct Place {
  Index<W> position;  ///< Realignment can take it a little below zero.
  Index<W> row;
  Offsets<W> line;  ///< Of the line's first element.
  bool active;      ///< Whether any of its elements exists.
};

template <Walk W>
TW_INLINE Place<W> place_of(const Arguments<W>& arguments, const Tile<W>& tile, int run) {
  const Geometry& geometry = arguments.geometry;
  const auto threads_across = static_cast<unsigned>(geometry.threads_across.value());
  const unsigned down = W.runs_go_down ? geometry.threads_across.divide(threadIdx.x) : 0;
  const unsigned across = threadIdx.x - down * threads_across;

  Place<W> place{tile.position + across * W.run, tile.row + down, tile.plane};
  if constexpr (W.spaces_rows) {
    place.row += place.row / W.run * (W.run * (W.runs - 1));
  } else if constexpr (W.runs_go_down) {
    place.row += run * geometry.threads_down;
  } else {
    place.position += run * threads_across * W.run;
  }
  place.line.template advance<0, W.row_rank>(arguments, place.row);
  if constexpr (W.realigns) {
    constexpr unsigned size = size_of(W.operands[0].type);
    const auto address = static_cast<unsigned>(
        reinterpret_cast<unsigned long long>(arguments.operands[0].base) + place.line.of[0]);
    place.position -= address / size % W.run;
  }
  // Only now, so that the compiler sees that all the runs have one position.
  if constexpr (W.spaces_rows) {
    place.row += run * W.run;
    place.line.template advance<0, 1>(arguments, run * W.run);
  }
  place.active = (threadIdx.x < threads_across * geometry.threads_down) &
                 (!W.runs_go_down | (place.row < static_cast<Index<W>>(geometry.rows))) &
                 (place.position + (W.run - 1) < static_cast<Index<W>>(geometry.length) + (W.run - 1));
  return place;
}

/// Steps through the offsets of a run's elements, with one division for the run and none for an element.
template <Walk W, bool Wraps, class Offset>
class Stepper {
 public:
  TW_INLINE Stepper(const Divisor& period, Index<W> position, Offset line, Offset step, Offset wrap_step)
      : step_(step), offset_(line + static_cast<Offset>(position) * step) {
    if constexpr (Wraps) {
      period_ = static_cast<unsigned>(period.value());
      // The division needs a position that is not below zero.
      constexpr unsigned ahead = W.realigns ? W.run : 0;
      Index<W> wraps = position + ahead * period_;
      phase_ = static_cast<unsigned>(period.split(wraps));
      offset_ = line + phase_ * step + static_cast<Offset>(wraps - ahead) * wrap_step;
      jump_ = wrap_step - (period_ - 1) * step;
    }
  }

  TW_INLINE Offset next() {
    const Offset offset = offset_;
    const bool wraps = Wraps && phase_ + 1 == period_;
    phase_ = wraps ? 0 : phase_ + 1;
    offset_ += wraps ? jump_ : step_;
    return offset;
  }

 private:
  Offset step_;
  Offset offset_;
  Offset jump_ = 0;
  unsigned period_ = 0;
  unsigned phase_ = 0;
};

}  // namespace tilewave::elementwise
