#include "plan/fusion/gpu_spectral.hpp"

#include <algorithm>

#include "plan/elementwise/traits.hpp"
#include "plan/fft/gpu_machine.hpp"
#include "plan/fusion/spectral.hpp"

namespace tilewave::fusion {
namespace {

/// `moved` is the type that stands for the side's traffic, and `plain` the one that a plain transform has.
FusedCost cost_of(const Side& side, DType moved, DType plain, int elements_per_point) {
  int instructions = 0;
  for (const elementwise::Step& step : side.expression.steps) {
    const bool is_costly =
        step.operation && elementwise::traits_of(*step.operation).cost == elementwise::Cost::costly;
    const bool is_complex_step = step.operation && is_complex(side.expression.type_of(step.arguments[0]));
    instructions += (is_costly ? 24 : 1) * (is_complex_step ? 5 : 1);
  }
  const auto arrays = std::ranges::count_if(
      side.operands, [&](const RowOperand& array) { return stride_of(array, side, -1) != 0; });
  return {instructions * elements_per_point, static_cast<int>(arrays), 1.0 * size_of(moved) / size_of(plain)};
}

/// For a side whose first array takes the place of a plain transform's access.
FusedCost but_one_access(FusedCost cost) {
  cost.accesses = std::max(0, cost.accesses - 1);
  return cost;
}

int shared_axis_of(const Side& middle, int rank) {
  for (int axis = 0; axis < rank; ++axis) {
    const auto is_shared = [&](const RowOperand& array) {
      return stride_of(array, middle, -1) == 0 || stride_of(array, middle, axis) == 0;
    };
    if (std::ranges::all_of(middle.operands, is_shared)) return axis;
  }
  return -1;
}

}  // namespace

GpuSchedule schedule_spectral(const SpectralProblem& problem, const GpuDescription& gpu) {
  const FftProblem transform = placed_transform(problem);
  const DType last_type = problem.last().output_type();
  const bool is_even = transform.length % 2 == 0;
  FftFusion fusion{.changes_result = problem.result.type != last_type || problem.after.boundary ||
                                     problem.kept < problem.last().stored_length()};
  if (!reads_plainly(problem)) {
    const int per_point = is_even && transform.kind == fft::Kind::rfft ? 2 : 1;
    fusion.before = but_one_access(
        cost_of(problem.before, largest_operand(problem).type, transform.input_type, per_point));
  }
  if (!writes_plainly(problem)) {
    const int per_point = is_even && problem.last().kind == fft::Kind::irfft ? 2 : 1;
    fusion.after = cost_of(problem.after, problem.result.type, last_type, per_point);
  }
  if (const auto& round_trip = problem.round_trip) {
    FftProblem inverse = round_trip->inverse;
    inverse.output_stride = transform.output_stride;
    inverse.batch = transform.batch;
    fusion.round_trip = {but_one_access(cost_of(round_trip->middle, last_type, last_type, 1)), inverse,
                         problem.first_kept + problem.kept,
                         shared_axis_of(round_trip->middle, transform.batch.size())};
  }
  return schedule_fft(plan_fused_gpu_fft(transform, gpu, fusion), gpu);
}

}  // namespace tilewave::fusion
