#include "plan/fusion/spectral.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "plan/fft/sweeps.hpp"

namespace tilewave::fusion {
namespace {

void split_parts(SpectralProblem& problem) {
  const DType part = problem.transform.input_type = real_of(problem.transform.input_type);
  problem.rows.push_back(2);
  problem.before.expression = problem.after.expression = {{part}, {}};
  for (RowOperand* array : {problem.before.operands.data(), &problem.result}) {
    array->type = part;
    array->row_strides.push_back(size_of(part));
  }
}

}  // namespace

FftProblem row_transform(const Transform& transform, DType type, std::int64_t count) {
  const FftCall call{transform.kind, {}, transform.norm, transform.type, transform.orthogonalize};
  FftProblem problem = transform_of(call, transform.length, true);
  problem.precision = working_float_of(type);
  problem.input_type = is_complex(type) ? type : problem.precision;
  problem.input_count = count;
  return problem;
}

std::vector<Dims*> row_steps_of(SpectralProblem& problem) {
  std::vector<Side*> sides = {&problem.before, &problem.after};
  if (problem.round_trip) sides.push_back(&problem.round_trip->middle);
  std::vector<Dims*> lists = {&problem.result.row_strides};
  for (Side* side : sides) {
    for (RowOperand& operand : side->operands) lists.push_back(&operand.row_strides);
    if (side->boundary) lists.push_back(&side->boundary->row_steps);
  }
  return lists;
}

void finish_rows(SpectralProblem& problem) {
  if (problem.transform.trig && is_complex(problem.transform.input_type)) split_parts(problem);

  const std::vector<Dims*> lists = row_steps_of(problem);
  constexpr std::size_t most_lists = 1 + 3 * (most_side_operands + 1);
  PerAxis<Axis<1 + most_lists>> axes;
  for (int axis = 0; axis < problem.rows.size(); ++axis) {
    Axis<1 + most_lists> along{problem.rows[axis], {stride_of(problem.result, problem.after, axis)}};
    std::ranges::transform(lists, along.strides.begin() + 1, [&](const Dims* list) { return (*list)[axis]; });
    axes.push_back(along);
  }
  merge_axes(axes);

  problem.rows = {};
  for (Dims* list : lists) *list = {};
  for (const auto& [extent, strides] : axes) {
    problem.rows.push_back(extent);
    for (std::size_t i = 0; i < lists.size(); ++i) lists[i]->push_back(strides[i + 1]);
  }
}

elementwise::Expression without_roots(const elementwise::Expression& given) {
  using elementwise::Step;
  const auto step_at = [&](int value) {
    return value < given.input_count() ? Step{} : given.steps[value - given.input_count()];
  };
  const auto squared_number = [&](const Step& step) {
    if (step.operation != Operation::multiply || step.arguments[0] != step.arguments[1]) return -1;
    const Step factor = step_at(step.arguments[0]);
    return factor.operation == Operation::abs && is_complex(given.type_of(factor.arguments[0]))
               ? factor.arguments[0]
               : -1;
  };

  elementwise::Expression expression{given.inputs, {}};
  const auto add = [&](Step step) {
    expression.steps.push_back(std::move(step));
    return expression.value_count() - 1;
  };
  std::vector<int> renamed(given.value_count(), -1);
  std::iota(renamed.begin(), renamed.begin() + given.input_count(), 0);
  const std::function<int(int)> copy = [&](int value) {
    if (renamed[value] >= 0) return renamed[value];
    Step step = step_at(value);
    if (const int number = squared_number(step); number >= 0) {
      step.operation = Operation::add;
      for (const int i : {0, 1}) {
        const int part = add({i == 0 ? Operation::real : Operation::imag, step.type, {copy(number)}});
        step.arguments[i] = add({Operation::multiply, step.type, {part, part}});
      }
    } else {
      for (int& argument : step.arguments) argument = copy(argument);
    }
    return renamed[value] = add(std::move(step));
  };
  copy(given.value_count() - 1);
  return std::ssize(expression.steps) <= most_steps ? expression : given;
}

bool reads_plainly(const SpectralProblem& problem) {
  const auto& [expression, operands, boundary] = problem.before;
  if (operands.size() != 1 || operands[0].is_number || boundary) return false;
  if (expression.steps.empty()) return true;
  const DType type = operands[0].type;
  const DType precision = problem.transform.precision;
  return expression.steps.size() == 1 && !expression.steps[0].operation && !is_complex(type) &&
         !is_float8(type) && working_float_of(type) == precision;
}

bool writes_plainly(const SpectralProblem& problem) {
  return problem.after.expression.steps.empty() && !problem.after.boundary &&
         problem.kept == problem.last().stored_length();
}

std::int64_t stride_of(const RowOperand& array, const Side& side, int axis) {
  const std::int64_t own = axis < 0 ? array.point_stride : array.row_strides[axis];
  if (!side.boundary) return own;
  return own +
         array.position_stride * (axis < 0 ? side.boundary->point_step : side.boundary->row_steps[axis]);
}

const RowOperand& largest_operand(const SpectralProblem& problem) {
  return *std::ranges::max_element(problem.before.operands, {}, [&](const RowOperand& array) {
    int moving_axes = 0;
    for (int axis = -1; axis < problem.rows.size(); ++axis)
      moving_axes += int{stride_of(array, problem.before, axis) != 0};
    return moving_axes;
  });
}

FftProblem placed_transform(const SpectralProblem& problem) {
  const RowOperand& source = largest_operand(problem);
  FftProblem placed = problem.transform;
  if (reads_plainly(problem)) placed.input_type = source.type;
  placed.input_stride = stride_of(source, problem.before, -1);
  placed.output_stride = stride_of(problem.result, problem.after, -1);
  for (int axis = 0; axis < problem.rows.size(); ++axis) {
    placed.batch.push_back(
        {problem.rows[axis],
         {stride_of(problem.result, problem.after, axis), stride_of(source, problem.before, axis)}});
  }
  return placed;
}

}  // namespace tilewave::fusion
