#include "plan/fusion/index_map.hpp"

#include <algorithm>

namespace tilewave::fusion {

IndexMap identity_map(int rank) {
  IndexMap map;
  for (int axis = 0; axis < rank; ++axis) {
    map.moves.push_back({axis, 1});
    map.starts.push_back(0);
  }
  return map;
}

IndexMap broadcast_map(const Dims& shape, const Dims& own) {
  IndexMap map;
  for (int axis = own.size() - shape.size(); axis < own.size(); ++axis) {
    map.moves.push_back(axis < 0 || own[axis] == 1 ? IndexMap::Move{} : IndexMap::Move{axis, 1});
    if (axis >= 0) map.starts.push_back(0);
  }
  return map;
}

IndexMap composed(const IndexMap& first, const IndexMap& second) {
  IndexMap map{.starts = second.starts};
  for (const auto& [between, step] : first.moves) {
    const IndexMap::Move next = between < 0 ? IndexMap::Move{} : second.moves[between];
    map.moves.push_back({next.axis, step * next.step});
  }
  for (int between = 0; between < first.starts.size(); ++between) {
    if (const auto& [axis, step] = second.moves[between]; axis >= 0)
      map.starts[axis] += first.starts[between] * step;
  }
  return map;
}

IndexMap with_position(IndexMap map, int axis) {
  for (IndexMap::Move& move : map.moves) {
    if (move.axis == axis) move = {};
  }
  map.moves.push_back({axis, 1});
  map.starts[axis] = 0;
  return map;
}

IndexMap still_along_unit_axes(IndexMap map, const Dims& shape) {
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) map.moves[axis] = {};
  }
  return map;
}

bool is_one_to_one(const IndexMap& map, const Dims& shape) {
  unsigned seen = 0;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    const int target = map.moves[axis].axis;
    if (target < 0 || (seen >> target & 1) != 0) return false;
    seen |= 1U << target;
  }
  return true;
}

int axis_leading_to(const IndexMap& map, int target) {
  const auto* found = std::ranges::find(map.moves, target, &IndexMap::Move::axis);
  return found == map.moves.end() ? -1 : static_cast<int>(found - map.moves.begin());
}

Dims strides_through(const IndexMap& map, const Layout& array) {
  Dims strides;
  for (const auto& [axis, step] : map.moves)
    strides.push_back(axis < 0 || array.shape[axis] == 1 ? 0 : step * array.byte_strides[axis]);
  return strides;
}

std::int64_t offset_through(const IndexMap& map, const Layout& array) {
  std::int64_t offset = 0;
  for (int axis = 0; axis < array.rank(); ++axis) offset += map.starts[axis] * array.byte_strides[axis];
  return offset;
}

}  // namespace tilewave::fusion
