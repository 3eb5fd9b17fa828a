// Reducing the axes that several operands are walked over to the fewest.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <span>
#include <utility>

#include "tilewave/dims.hpp"

namespace tilewave {

/// An axis and each operand's byte stride along it. Operand 0 is the one written.
template <std::size_t Operands>
struct Axis {
  std::int64_t extent;
  std::array<std::int64_t, Operands> strides;

  bool operator==(const Axis&) const = default;
};

/// Orders axes from an operand's finest stride to its coarsest. Returns the place that each came from.
template <std::size_t Operands>
PerAxis<int> sort_axes(std::span<Axis<Operands>> axes, int operand) {
  const PerAxis<Axis<Operands>> given(axes.data(), axes.data() + axes.size());
  PerAxis<int> origins;
  for (int place = 0; place < given.size(); ++place) origins.push_back(place);
  std::ranges::sort(origins, {},
                    [&](int place) { return std::pair(std::abs(given[place].strides[operand]), place); });
  std::ranges::transform(origins, axes.begin(), [&](int place) { return given[place]; });
  return origins;
}

/// Drops unit axes, orders the rest from operand 0's finest stride to its coarsest, and merges neighbours
/// that every operand walks as one.
template <std::size_t Operands>
void merge_axes(PerAxis<Axis<Operands>>& axes) {
  const auto* last =
      std::remove_if(axes.begin(), axes.end(), [](const auto& axis) { return axis.extent == 1; });
  axes.truncate(static_cast<int>(last - axes.begin()));
  sort_axes<Operands>(axes, 0);

  const auto continues = [](const Axis<Operands>& inner, const Axis<Operands>& outer) {
    return std::ranges::equal(inner.strides, outer.strides, {},
                              [&](std::int64_t stride) { return stride * inner.extent; });
  };
  int kept = 0;
  for (const Axis<Operands>& axis : axes) {
    if (kept > 0 && continues(axes[kept - 1], axis)) {
      axes[kept - 1].extent *= axis.extent;
    } else {
      axes[kept++] = axis;
    }
  }
  axes.truncate(kept);
}

}  // namespace tilewave
