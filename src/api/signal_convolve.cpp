// Convolution through the spectrum.
#include <algorithm>
#include <bit>
#include <utility>

#include "api/graph_nodes.hpp"
#include "api/signal_arrays.hpp"
#include "core/text.hpp"
#include "math/integers.hpp"
#include "plan/elementwise/promotion.hpp"
#include "tilewave/signal.hpp"

namespace tilewave::signal {
namespace {

constexpr const char* operation = "signal.fftconvolve";

/// The part of the full convolution that is returned, along one axis.
struct Kept {
  std::int64_t first;
  std::int64_t count;
};

/// The axes that need a transform. Along one where either array has a single element, a product is enough.
Dims convolved_axes(const Dims& a, const Dims& b, const ConvolveOptions& options) {
  const auto refuse = [&](const auto&... reason) {
    fail(ErrorKind::value, operation, reason..., " (in1 is ", a, ", in2 is ", b, ")");
  };
  if (a.size() != b.size()) refuse("the arrays must have equally many axes");
  unsigned listed = options.axes ? 0 : ~0U;
  for (const std::int64_t axis : options.axes.value_or(Dims{})) {
    const unsigned bit = 1U << fusion::checked_axis(operation, axis, a.size());
    if ((listed & bit) != 0) refuse("axis ", axis, " is listed twice");
    listed |= bit;
  }
  if (listed == 0) refuse("axes must not be empty");

  Dims axes;
  for (int axis = 0; axis < a.size(); ++axis) {
    if (a[axis] == 1 || b[axis] == 1) continue;
    if ((listed >> axis & 1) != 0)
      axes.push_back(axis);
    else if (a[axis] != b[axis])
      refuse("axis ", axis, " is not convolved and does not broadcast");
  }
  const auto covers = [&](const Dims& large, const Dims& small) {
    return std::ranges::all_of(axes, [&](std::int64_t axis) {
      return large[static_cast<int>(axis)] >= small[static_cast<int>(axis)];
    });
  };
  if (options.mode == Mode::valid && !covers(a, b) && !covers(b, a))
    refuse("in the valid mode, one array must be at least as large as the other along every axis");
  return axes;
}

Kept kept_of(std::int64_t a, std::int64_t b, bool is_convolved, Mode mode) {
  const std::int64_t full = is_convolved ? a + b - 1 : std::max(a, b);
  const std::int64_t count = mode == Mode::same                    ? a
                             : mode == Mode::valid && is_convolved ? std::abs(a - b) + 1
                                                                   : full;
  return {(full - count) / 2, count};
}

Value cropped(const Value& x, std::int64_t axis, const Kept& kept) {
  return slice(x, axis, {kept.first, kept.first + kept.count});
}

Value circular(const Value& a, const Value& b, const fft::OptionsN& options) {
  // The later transform joins the product and the inverse, so it is that of the larger array.
  const bool swaps = a.layout().element_count() < b.layout().element_count();
  const bool is_real = !is_complex(a.dtype()) && !is_complex(b.dtype());
  const fft::Kind forward = is_real ? fft::Kind::rfft : fft::Kind::fft;
  const Value filter = fft::transform_n(forward, swaps ? a : b, options);
  const Value product = fft::transform_n(forward, swaps ? b : a, options) * filter;
  return fft::transform_n(is_real ? fft::Kind::irfft : fft::Kind::ifft, product, options);
}

/// The length of overlap-save's transforms. Longer blocks waste less on their overlap, but past 8192 points
/// few of them fit on a GPU's multiprocessor or in a CPU's cache.
std::int64_t block_length(std::int64_t taps) {
  std::int64_t length = std::max<std::int64_t>(
      1024, static_cast<std::int64_t>(std::bit_ceil(8 * static_cast<std::uint64_t>(taps))));
  while (length > 8192 && length / 2 >= 3 * taps) length /= 2;
  return length;
}

Value overlap_save(const Value& x, const Value& filter, int axis, const Kept& kept) {
  const std::int64_t taps = filter.shape()[axis];
  const std::int64_t length = block_length(taps);
  // The first samples of each block are spoilt by its last. Dropping a few more keeps the blocks aligned.
  const std::int64_t dropped = round_up<std::int64_t>(taps - 1, 32);
  const std::int64_t hop = length - dropped;
  const std::int64_t before = dropped - kept.first;
  const std::int64_t after = round_up(kept.count, hop) + dropped - before - x.shape()[axis];
  const Value blocks = circular(frames(pad(x, axis, before, after), axis, length, hop),
                                expand_dims(filter, axis), {.s = Dims{length}, .axes = Dims{axis + 1}});
  return overlap_add(slice(blocks, axis + 1, {dropped}), axis, hop, 0, kept.count);
}

}  // namespace

Value fftconvolve(const Value& in1, const Value& in2, const ConvolveOptions& options) {
  if (is_float8(in1.dtype()) || is_float8(in2.dtype()))
    fail(ErrorKind::type, operation, "an array is float8, which only astype accepts");
  const DType common = elementwise::common_type(in1.dtype(), in2.dtype()).value_or(DType::float64);
  const auto widened = [&](const Value& x) {
    return astype(x, is_complex(x.dtype()) ? complex_of(common) : working_float_of(common));
  };
  const Value a = widened(in1);
  const Value b = widened(in2);
  if (a.rank() == b.rank() && (a.layout().element_count() == 0 || b.layout().element_count() == 0))
    return fusion::zeros(a, {is_complex(common) ? common : a.dtype(), {0}});

  const Dims axes = convolved_axes(a.shape(), b.shape(), options);
  PerAxis<Kept> kept;
  Dims lengths;
  for (int axis = 0; axis < a.rank(); ++axis) {
    const bool is_convolved = std::ranges::find(axes, axis) != axes.end();
    kept.push_back(kept_of(a.shape()[axis], b.shape()[axis], is_convolved, options.mode));
    // What wraps around may land on samples that are not kept.
    const std::int64_t needed = a.shape()[axis] + b.shape()[axis] - 1 - kept[axis].first;
    if (is_convolved) lengths.push_back(fft::next_fast_len(needed, !is_complex(common)));
  }

  const auto convolved = [&] {
    if (axes.empty()) return a * b;
    const auto axis = static_cast<int>(axes[0]);
    const bool swaps = a.shape()[axis] < b.shape()[axis];
    const Value& filter = swaps ? a : b;
    if (axes.size() > 1 || a.rank() == max_rank || lengths[0] <= 2 * block_length(filter.shape()[axis]))
      return circular(a, b, {.s = lengths, .axes = axes});
    return overlap_save(swaps ? b : a, filter, axis, std::exchange(kept[axis], {0, kept[axis].count}));
  };
  Value result = convolved();
  for (int axis = 0; axis < a.rank(); ++axis) result = cropped(result, axis, kept[axis]);
  return result;
}

static Value traced_convolution(const Layout& in1, const Layout& in2, const ConvolveOptions& options) {
  return traced(in1, in2, [&](const Value& a, const std::optional<Value>& b) {
    return fftconvolve(a, b.value(), options);
  });
}

Layout fftconvolve_layout(const Layout& in1, const Layout& in2, const ConvolveOptions& options) {
  return result_layout(traced_convolution(in1, in2, options));
}

void fftconvolve(const ConstView& in1, const ConstView& in2, const View& out, const ConvolveOptions& options,
                 const Context& context) {
  run(operation, traced_convolution(in1, in2, options), in1, in2, out, context);
}

}  // namespace tilewave::signal
