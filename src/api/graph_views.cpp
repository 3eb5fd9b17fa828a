// The values that rearrange another's elements: views, padding and overlap-add.
#include <algorithm>
#include <limits>

#include "api/graph_nodes.hpp"
#include "core/text.hpp"

namespace tilewave {
namespace {

using fusion::checked_axis;
using fusion::IndexMap;

/// Far more than any array has, and small enough that sums of a few do not overflow.
constexpr std::int64_t most_indices = std::int64_t{1} << 60;

/// A view of x, built from its axes one at a time.
class ViewBuilder {
 public:
  explicit ViewBuilder(const Value& x) : x_(x), map_{.starts = fusion::identity_map(x.rank()).starts} {}

  ViewBuilder& add(std::int64_t extent, int axis = -1, std::int64_t step = 0) {
    shape_.push_back(extent);
    // Along a single index the step can be anything, however large.
    map_.moves.push_back(
        {axis, extent > 1 ? step : std::min(std::max<std::int64_t>(step, -1), std::int64_t{1})});
    return *this;
  }

  ViewBuilder& keep(int first, int end) {
    for (int axis = first; axis < end; ++axis) add(x_.shape()[axis], axis, 1);
    return *this;
  }
  ViewBuilder& keep_from(int first) { return keep(first, x_.rank()); }

  ViewBuilder& start(int axis, std::int64_t index) {
    map_.starts[axis] = index;
    return *this;
  }

  Value value(std::string_view operation) const {
    Layout layout = Layout::contiguous(x_.dtype(), shape_, x_.layout().device);
    layout.byte_strides = strides_through(map_, x_.layout());
    return fusion::add_node(operation, fusion::Reindex{map_}, {x_}, layout);
  }

 private:
  const Value& x_;
  IndexMap map_;
  Dims shape_;
};

void check_count(std::string_view operation, std::string_view name, std::int64_t count, std::int64_t least) {
  if (count < least) fail(ErrorKind::value, operation, name, " must be at least ", least, ", but is ", count);
  if (count > most_indices) fail(ErrorKind::value, operation, name, " is ", count, ", which is too large");
}

}  // namespace

Value slice(const Value& x, std::int64_t axis, const Slice& range) {
  const int along = checked_axis("slice", axis, x.rank());
  if (range.step == 0) fail(ErrorKind::value, "slice", "step must not be zero");
  const std::int64_t extent = x.shape()[along];
  const std::int64_t step = std::max(range.step, -std::numeric_limits<std::int64_t>::max());
  const std::int64_t low = step > 0 ? 0 : -1;
  const std::int64_t high = extent + low;
  const auto inside = [&](std::int64_t index) {
    return std::clamp(index < 0 ? index + extent : index, low, high);
  };
  const std::int64_t start = range.start ? inside(*range.start) : step > 0 ? low : high;
  const std::int64_t stop = range.stop ? inside(*range.stop) : step > 0 ? high : low;
  const std::int64_t span = step > 0 ? stop - start : start - stop;
  const std::int64_t count = span > 0 ? (span - 1) / std::abs(step) + 1 : 0;
  if (count == extent && step == 1) return x;
  return ViewBuilder(x)
      .keep(0, along)
      .add(count, along, step)
      .start(along, count > 0 ? start : 0)
      .keep_from(along + 1)
      .value("slice");
}

Value select(const Value& x, std::int64_t axis, std::int64_t index) {
  const int along = checked_axis("select", axis, x.rank());
  const std::int64_t extent = x.shape()[along];
  if (index < -extent || index >= extent) {
    fail(ErrorKind::axis, "select", "index ", index, " is out of bounds for axis ", along, " of shape ",
         x.shape());
  }
  return ViewBuilder(x)
      .keep(0, along)
      .start(along, index < 0 ? index + extent : index)
      .keep_from(along + 1)
      .value("select");
}

Value expand_dims(const Value& x, std::int64_t axis) {
  const int along = checked_axis("expand_dims", axis, x.rank() + 1);
  return ViewBuilder(x).keep(0, along).add(1).keep_from(along).value("expand_dims");
}

Value transpose(const Value& x, const Dims& axes) {
  ViewBuilder view(x);
  unsigned seen = 0;
  for (const std::int64_t listed : axes) {
    const int axis = checked_axis("transpose", listed, x.rank());
    seen |= 1U << axis;
    view.keep(axis, axis + 1);
  }
  if (axes.size() != x.rank() || seen + 1 != 1U << x.rank())
    fail(ErrorKind::value, "transpose", "axes is ", axes, ", but must list each axis of shape ", x.shape(),
         " once");
  return view.value("transpose");
}

Value swap_axes(const Value& x, std::int64_t first, std::int64_t second) {
  Dims axes;
  for (int axis = 0; axis < x.rank(); ++axis) axes.push_back(axis);
  std::swap(axes[checked_axis("swap_axes", first, x.rank())],
            axes[checked_axis("swap_axes", second, x.rank())]);
  return transpose(x, axes);
}

Value broadcast_to(const Value& x, const Dims& shape) {
  if (shape == x.shape()) return x;
  const int added = shape.size() - x.rank();
  const auto fits = [](std::int64_t own, std::int64_t wanted) { return own == wanted || own == 1; };
  if (added < 0 || !std::equal(x.shape().begin(), x.shape().end(), shape.begin() + added, fits))
    fail(ErrorKind::value, "broadcast_to", "shape ", x.shape(), " does not broadcast to ", shape);
  ViewBuilder view(x);
  const IndexMap map = fusion::broadcast_map(shape, x.shape());
  for (int axis = 0; axis < shape.size(); ++axis)
    view.add(shape[axis], map.moves[axis].axis, map.moves[axis].step);
  return view.value("broadcast_to");
}

Value frames(const Value& x, std::int64_t axis, std::int64_t length, std::int64_t hop) {
  const int along = checked_axis("frames", axis, x.rank());
  check_count("frames", "length", length, 1);
  check_count("frames", "hop", hop, 1);
  const std::int64_t spare = x.shape()[along] - length;
  return ViewBuilder(x)
      .keep(0, along)
      .add(spare < 0 ? 0 : spare / hop + 1, along, hop)
      .add(length, along, 1)
      .keep_from(along + 1)
      .value("frames");
}

Value pad(const Value& x, std::int64_t axis, std::int64_t before, std::int64_t after, Padding mode) {
  const int along = checked_axis("pad", axis, x.rank());
  const std::int64_t extent = x.shape()[along];
  check_count("pad", "before", before, -most_indices);
  check_count("pad", "after", after, -most_indices);
  check_count("pad", "the padded length", before + std::min(extent, most_indices + 1) + after, 0);
  const std::int64_t reach = mode == Padding::reflect ? extent - 1 : extent;
  const bool is_limited =
      mode == Padding::reflect || mode == Padding::wrap || (mode == Padding::edge && extent == 0);
  if (is_limited && std::max(before, after) > std::max<std::int64_t>(reach, 0)) {
    fail(ErrorKind::value, "pad", "an axis of ", extent, " has too few elements to pad by ", before, " and ",
         after, " in this mode");
  }
  if (before <= 0 && after <= 0) return slice(x, along, {-before, extent + after});

  Dims shape = x.shape();
  shape[along] = before + extent + after;
  const Layout layout = Layout::contiguous(x.dtype(), shape, x.layout().device);
  if (extent == 0) return fusion::zeros(x, layout);
  return fusion::add_node("pad", fusion::Pad{along, before, mode}, {x}, layout);
}

Value overlap_add(const Value& x, std::int64_t axis, std::int64_t hop, std::int64_t start,
                  std::int64_t length) {
  const int along = checked_axis("overlap_add", axis, x.rank());
  if (along + 1 == x.rank())
    fail(ErrorKind::axis, "overlap_add", "axis ", axis, " of shape ", x.shape(),
         " has no axis of samples after it");
  if (working_float_of(x.dtype()) != real_of(x.dtype()))
    fail(ErrorKind::type, "overlap_add", "x is ", x.dtype(), ", but must be float32, float64 or complex");
  check_count("overlap_add", "hop", hop, 1);
  check_count("overlap_add", "start", start, -most_indices);
  check_count("overlap_add", "length", length, 0);
  if (x.shape()[along] > most_indices / hop)
    fail(ErrorKind::value, "overlap_add", x.shape()[along], " frames with a hop of ", hop, " are too long");

  Dims shape;
  for (int kept = 0; kept < x.rank(); ++kept) {
    if (kept != along + 1) shape.push_back(kept == along ? length : x.shape()[kept]);
  }
  const Layout layout = Layout::contiguous(x.dtype(), shape, x.layout().device);
  if (x.layout().element_count() == 0) return fusion::zeros(x, layout);
  return fusion::add_node("overlap_add", fusion::OverlapAdd{along, hop, start}, {x}, layout);
}

}  // namespace tilewave
