// fftshift and ifftshift, as strided copies.
#include "api/fft_call.hpp"
#include "api/overlap.hpp"
#include "core/text.hpp"
#include "tilewave/elementwise.hpp"
#include "tilewave/fft.hpp"

namespace tilewave::fft {
namespace {

/// `count` indices of an axis, from `first` on.
template <class Byte, class AnyView>
AnyView part_of(AnyView view, int axis, std::int64_t first, std::int64_t count) {
  view.data = static_cast<Byte*>(view.data) + first * view.byte_strides[axis];
  view.shape[axis] = count;
  return view;
}

/// Moves each element forward by `shifts`, cyclically, along the axes from `axis` on.
void roll(const ConstView& x, const View& out, const Dims& shifts, int axis, const Context& context) {
  if (axis == shifts.size()) return astype(x, out, context);
  const std::int64_t shift = shifts[axis];
  if (shift == 0) return roll(x, out, shifts, axis + 1, context);

  const std::int64_t rest = x.shape[axis] - shift;
  ConstView end = part_of<const std::byte>(x, axis, rest, shift);
  View start = part_of<std::byte>(out, axis, 0, shift);
  if (shift == rest && x.rank() < max_rank) {
    // Equal halves are one more axis, which is read backward, so that a single copy moves both.
    end.shape.push_back(2);
    start.shape.push_back(2);
    end.byte_strides.push_back(-shift * x.byte_strides[axis]);
    start.byte_strides.push_back(shift * out.byte_strides[axis]);
  } else {
    roll(part_of<const std::byte>(x, axis, 0, rest), part_of<std::byte>(out, axis, shift, rest), shifts,
         axis + 1, context);
  }
  roll(end, start, shifts, axis + 1, context);
}

void shift(std::string_view operation, bool is_inverse, const ConstView& x, const View& out,
           const std::optional<Dims>& axes, const Context& context) {
  check_layout(operation, "x", x);
  check_out(operation, out, x);
  const Dims shifts = checked_shifts(operation, is_inverse, x, axes);
  if (x.element_count() == 0) return;
  if (!overlap(x.data, span_of(x), out.data, span_of(out))) return roll(x, out, shifts, 0, context);
  roll({x, InputCopy(x.data, span_of(x), x.device, context).data()}, out, shifts, 0, context);
}

}  // namespace

Dims checked_shifts(std::string_view operation, bool is_inverse, const Layout& x,
                    const std::optional<Dims>& axes) {
  Dims shifts = x.shape;
  std::ranges::fill(shifts, 0);
  for (int i = 0; i < (axes ? axes->size() : x.rank()); ++i) {
    const std::int64_t listed = axes ? (*axes)[i] : i;
    if (listed < -x.rank() || listed >= x.rank()) {
      fail(ErrorKind::axis, operation, "axis ", listed, " of axes is out of bounds for x of shape ", x.shape);
    }
    // As in NumPy, an axis that is listed twice is shifted twice.
    const auto axis = static_cast<int>(listed < 0 ? listed + x.rank() : listed);
    const std::int64_t extent = x.shape[axis];
    if (extent > 0) shifts[axis] = (shifts[axis] + (is_inverse ? extent - extent / 2 : extent / 2)) % extent;
  }
  return shifts;
}

void fftshift(const ConstView& x, const View& out, const std::optional<Dims>& axes, const Context& context) {
  shift("fft.fftshift", false, x, out, axes, context);
}

void ifftshift(const ConstView& x, const View& out, const std::optional<Dims>& axes, const Context& context) {
  shift("fft.ifftshift", true, x, out, axes, context);
}

}  // namespace tilewave::fft
