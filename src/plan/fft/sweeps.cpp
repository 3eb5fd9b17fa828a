#include "plan/fft/sweeps.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>

#include "math/integers.hpp"
#include "plan/fft/trig.hpp"

namespace tilewave {
namespace {

using fft::Kind;
using Memory = Sweep::Memory;

bool is_inverse(Kind kind) {
  return kind == Kind::ifft || kind == Kind::irfft || kind == Kind::ihfft || kind == Kind::idct ||
         kind == Kind::idst;
}

double scale_of(const FftCall& call, std::int64_t length) {
  if (call.norm == fft::Norm::ortho) return 1 / std::sqrt(static_cast<double>(length));
  return is_inverse(call.kind) == (call.norm == fft::Norm::backward) ? 1 / static_cast<double>(length) : 1;
}

/// Gives a problem its layout. Its batch leaves out `other_axis` too.
FftProblem placed(FftProblem problem, const Layout& source, const Layout& target, int axis,
                  int other_axis = -1) {
  problem.precision = working_float_of(target.dtype);
  problem.input_type = problem.trig ? real_of(source.dtype) : source.dtype;
  problem.input_count = axis < 0 ? 1 : source.shape[axis];
  // The stride of an axis with one element may be any number, however large.
  const auto stride_of = [&](const Layout& array) {
    return axis < 0 || array.shape[axis] == 1 ? size_of(array.dtype) : array.byte_strides[axis];
  };
  problem.input_stride = stride_of(source);
  problem.output_stride = stride_of(target);
  problem.batch = {};
  for (int along = 0; along < target.rank(); ++along) {
    if (along == axis || along == other_axis) continue;
    problem.batch.push_back({target.shape[along], {target.byte_strides[along], source.byte_strides[along]}});
  }
  // The parts of complex numbers have a cosine or sine transform each.
  if (problem.trig && is_complex(source.dtype))
    problem.batch.push_back({2, {size_of(problem.precision), size_of(problem.precision)}});
  merge_axes(problem.batch);
  return problem;
}

/// A dense array with `out`'s order of axes. Rows are padded to whole cache lines, which n/2 + 1 bins never
/// are.
Layout workspace_like(const Layout& out, const Dims& shape) {
  Dims order = shape;
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {},
                    [&](std::int64_t axis) { return std::abs(out.byte_strides[static_cast<int>(axis)]); });
  Layout layout = Layout::contiguous(complex_of(out.dtype), shape, out.device);
  constexpr std::int64_t cache_line = 128;
  const std::int64_t element = size_of(layout.dtype);
  std::int64_t stride = element;
  for (const std::int64_t entry : order) {
    const auto axis = static_cast<int>(entry);
    layout.byte_strides[axis] = stride;
    const bool is_row = stride == element;
    stride *= std::max<std::int64_t>(shape[axis], 1);
    if (is_row && stride > 8 * cache_line) stride = round_up(stride, cache_line);
  }
  return layout;
}

}  // namespace

FftProblem transform_of(const FftCall& call, std::int64_t length, bool is_last_listed) {
  if (is_trig(call.kind)) {
    const bool swaps_type = is_inverse(call.kind) && (call.type == 2 || call.type == 3);
    const TrigTransform trig{call.kind == Kind::dst || call.kind == Kind::idst,
                             swaps_type ? 5 - call.type : call.type, call.orthogonalize, length};
    const TrigRecipe recipe = recipe_of(trig);
    return {.kind = recipe.kind,
            .length = recipe.length,
            .scale = scale_of(call, logical_length(trig)),
            .trig = trig};
  }
  Kind kind = is_inverse(call.kind) ? Kind::ifft : Kind::fft;
  if (is_last_listed && gives_half_spectrum(call.kind)) kind = Kind::rfft;
  if (is_last_listed && takes_half_spectrum(call.kind)) kind = Kind::irfft;
  return {.kind = kind,
          .length = length,
          .scale = scale_of(call, length),
          .conjugates_bins = is_last_listed && (call.kind == Kind::hfft || call.kind == Kind::ihfft)};
}

std::vector<Sweep> sweeps_of(const FftCall& call, const Layout& x, const Layout& out) {
  if (call.axes.empty()) {
    const FftProblem copy{.kind = is_complex(out.dtype) ? Kind::fft : Kind::irfft, .length = 1, .scale = 1};
    return {{-1, Memory::input, Memory::output, x, out, placed(copy, x, out, -1)}};
  }
  std::vector<Sweep> sweeps;
  Layout current = x;
  for (const auto& [axis, length] : call.axes) {
    const FftProblem problem = transform_of(call, length, axis == call.axes.end()[-1].axis);
    current.shape[axis] = std::min(x.shape[axis], problem.trig ? length : problem.input_length());
    sweeps.push_back({.axis = axis, .problem = problem});
  }
  // The real axis is first on the way to a spectrum and last on the way back. Next to it comes the finest of
  // the others, since those two are the likeliest to fit on the chip together.
  const bool ends_real = takes_half_spectrum(call.kind);
  std::ranges::sort(sweeps, {}, [&](const Sweep& sweep) {
    return !sweep.problem.trig && sweep.problem.is_real() ? -1 : std::abs(out.byte_strides[sweep.axis]);
  });
  // One product rounds less than several, and is free along the finest axis.
  for (Sweep& sweep : std::span(sweeps).subspan(1))
    sweeps[0].problem.scale *= std::exchange(sweep.problem.scale, 1);
  if (ends_real) std::ranges::reverse(sweeps);

  Dims spectrum_shape = out.shape;
  spectrum_shape[sweeps.back().axis] = current.shape[sweeps.back().axis];
  Memory memory = Memory::input;
  for (Sweep& sweep : sweeps) {
    sweep.from = memory;
    sweep.to = memory = ends_real && &sweep != &sweeps.back() ? Memory::workspace : Memory::output;
    sweep.source = current;
    sweep.target = memory == Memory::workspace ? workspace_like(out, spectrum_shape) : out;
    // Axes still to be padded stay short, so that no sweep transforms rows of zeros.
    sweep.target.shape = current.shape;
    sweep.target.shape[sweep.axis] = out.shape[sweep.axis];
    sweep.problem = placed(sweep.problem, sweep.source, sweep.target, sweep.axis);
    current = sweep.target;
  }
  return sweeps;
}

PlaneProblem plane_of(const Sweep& first, const Sweep& second) {
  PlaneProblem plane{placed(first.problem, first.source, second.target, first.axis, second.axis),
                     placed(second.problem, first.source, second.target, second.axis, first.axis)};
  plane.second.input_type = second.problem.input_type;
  return plane;
}

}  // namespace tilewave
