// Affine maps between the indices of arrays, through which views are followed to memory.
#pragma once

#include <cstdint>

#include "tilewave/view.hpp"

namespace tilewave::fusion {

/// Where the indices of one space lead in another: a slice, a transposition, a broadcast, frames, or several.
struct IndexMap {
  /// What one step along an axis of the first space does in the second.
  struct Move {
    int axis = -1;  ///< -1 if nothing.
    std::int64_t step = 0;
    bool operator==(const Move&) const = default;
  };

  PerAxis<Move> moves;
  Dims starts;  ///< Where the first space's origin is in the second.

  bool operator==(const IndexMap&) const = default;
};

IndexMap identity_map(int rank);

/// From an array of `shape` to one of `own` that broadcasts to it.
IndexMap broadcast_map(const Dims& shape, const Dims& own);

/// `first`, then `second`.
IndexMap composed(const IndexMap& first, const IndexMap& second);

/// The map with one more axis in its first space, which alone moves along `axis`, from its start.
IndexMap with_position(IndexMap map, int axis);

/// Without the moves that a space of `shape` never makes, so that equal maps compare equal.
IndexMap still_along_unit_axes(IndexMap map, const Dims& shape);

/// Whether no two indices of a space lead to the same element, and every axis has one to itself.
bool is_one_to_one(const IndexMap& map, const Dims& shape);

/// The axis of a space that moves along `target`, or -1.
int axis_leading_to(const IndexMap& map, int target);

/// The bytes that each axis of the map's first space steps through `array`.
Dims strides_through(const IndexMap& map, const Layout& array);
/// The bytes from the array's origin to the space's.
std::int64_t offset_through(const IndexMap& map, const Layout& array);

}  // namespace tilewave::fusion
