// The adjoints of moving elements about: what was read several times is summed, and what was not gets zero.
#include <algorithm>

#include "api/gradient/rules.hpp"

namespace tilewave::gradient {
namespace {

Value reversed(const Value& x, int axis) { return slice(x, axis, {.step = -1}); }

/// `place`, with x's elements `step` apart.
Value spread(const Value& x, int axis, std::int64_t offset, std::int64_t step, std::int64_t extent) {
  const std::int64_t count = x.shape()[axis];
  if (step == 1 || count == 1) return place(x, axis, offset, extent);
  if (step < 0) return spread(reversed(x, axis), axis, offset + step * (count - 1), -step, extent);
  return overlap_add(expand_dims(widened(x), axis + 1), axis, step, offset, extent);
}

}  // namespace

Value place(const Value& x, int axis, std::int64_t offset, std::int64_t extent) {
  const std::int64_t count = x.shape()[axis];
  if (offset == 0 && count == extent) return x;
  const std::int64_t first = std::max<std::int64_t>(-offset, 0);
  const std::int64_t last = std::min(count, extent - offset);
  if (first >= last) {
    Dims shape = x.shape();
    shape[axis] = extent;
    return Graph(x).full(shape, elementwise::Scalar(0), x.dtype());
  }
  const Value inside = last - first == count ? x : slice(x, axis, {first, last});
  return last - first == extent ? inside : pad(inside, axis, offset + first, extent - offset - last);
}

Value pull_back(const fusion::Reindex& reindex, const Step& step) {
  const fusion::IndexMap& map = reindex.map;
  const Dims& extents = step.argument().shape();
  Value g = step.cotangent;
  PerAxis<fusion::IndexMap::Move> moves;
  for (const fusion::IndexMap::Move& move : map.moves) {
    const int axis = moves.size();
    if (move.axis >= 0 && move.step != 0) {
      moves.push_back(move);
    } else {
      g = select(g.shape()[axis] == 1 ? g : sum(g, axis), axis, 0);
    }
  }

  // The other axes line up with those they move along. Of the two that frames make, the count stays first.
  Dims order;
  for (int target = 0; target < extents.size(); ++target) {
    for (int axis = 0; axis < moves.size(); ++axis) {
      if (moves[axis].axis == target) order.push_back(axis);
    }
  }
  if (!std::ranges::is_sorted(order)) g = transpose(g, order);

  for (int axis = 0; axis < extents.size(); ++axis) {
    const auto* move = std::ranges::find(moves, axis, &fusion::IndexMap::Move::axis);
    const auto movers = std::ranges::count(moves, axis, &fusion::IndexMap::Move::axis);
    if (movers == 0) {
      g = place(expand_dims(g, axis), axis, map.starts[axis], extents[axis]);
    } else if (movers == 1) {
      g = spread(g, axis, map.starts[axis], move->step, extents[axis]);
    } else {
      g = overlap_add(widened(g), axis, move->step, map.starts[axis], extents[axis]);
    }
  }
  return g;
}

Value pull_back(const fusion::Pad& padding, const Step& step) {
  const int axis = padding.axis;
  const std::int64_t extent = step.argument().shape()[axis];
  const std::int64_t count = step.cotangent.shape()[axis];
  Value total = place(step.cotangent, axis, -padding.before, extent);
  if (padding.mode == Padding::zeros) return total;

  // Adds the gradients from `first` up to `last`, which lie beyond the argument's index `edge`.
  const auto fold = [&](std::int64_t first, std::int64_t last, std::int64_t edge, std::int64_t period) {
    if (first >= last) return;
    const Value beyond = slice(step.cotangent, axis, {first, last});
    const std::int64_t index = first - padding.before;
    if (padding.mode == Padding::wrap) {
      total = total + place(beyond, axis, index + period, extent);
    } else if (padding.mode == Padding::reflect) {
      total = total + spread(beyond, axis, 2 * edge - index, -1, extent);
    } else {
      total = total + place(sum(beyond, axis), axis, edge, extent);
    }
  };
  fold(0, std::min(padding.before, count), 0, extent);
  fold(std::max<std::int64_t>(padding.before + extent, 0), count, extent - 1, -extent);
  return total;
}

Value pull_back(const fusion::OverlapAdd& overlap, const Step& step) {
  const std::int64_t count = step.argument().shape()[overlap.axis];
  const std::int64_t length = step.argument().shape()[overlap.axis + 1];
  const Value covered =
      place(step.cotangent, overlap.axis, -overlap.start, (count - 1) * overlap.hop + length);
  return frames(covered, overlap.axis, length, overlap.hop);
}

}  // namespace tilewave::gradient
