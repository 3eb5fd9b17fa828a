#include "cpu/matmul/epilogue.hpp"

#include <algorithm>
#include <utility>

namespace tilewave::cpu::matmul {
namespace {

using namespace matmul_plan;

/// The epilogue's expression, with sums as its input 0.
TileProgram program_of(const Problem& problem) {
  elementwise::Expression expression = problem.epilogue;
  const DType sum = working_float_of(problem.type);
  if (const DType product = std::exchange(expression.inputs[0], sum); product != sum) {
    const int rounded = expression.input_count();
    for (elementwise::Step& step : expression.steps) {
      for (int& value : step.arguments) value = value == 0 ? rounded : value + int{value >= rounded};
    }
    expression.steps.insert(expression.steps.begin(), {std::nullopt, product, {0}});
  }
  elementwise::PerOperand<bool> is_uniform{};
  for (int side = 0; side < problem.side_count(); ++side) is_uniform[2 + side] = problem.is_number[side];
  return {expression, is_uniform};
}

}  // namespace

Epilogue::Epilogue(const Problem& problem) : problem_(problem), program_(program_of(problem)) {}

Epilogue::Operands Epilogue::operands_of(const Matrices& matrices) const {
  Operands operands{{{matrices.out, problem_[out].element_stride, problem_[out].line_stride}}};
  for (int side = 0; side < problem_.side_count(); ++side) {
    const Role role = side_role(side);
    auto* data = const_cast<std::byte*>(matrices.sides[side]);
    std::int64_t index = matrices.index;
    for (const MatrixAxis& axis : problem_.batch) {
      data += index % axis.extent * axis.strides[role];
      index /= axis.extent;
    }
    operands[2 + side] = {data, problem_[role].element_stride, problem_[role].line_stride};
  }
  return operands;
}

void Epilogue::run(const Operands& operands, std::int64_t columns, std::int64_t rows) const {
  program_.run(std::span(operands).first(2 + problem_.side_count()), columns, rows);
}

void Epilogue::finish(const Matrices& matrices, Range rows, Range columns, Strided sums) const {
  Operands operands = operands_of(matrices);
  for (Strided& operand : operands) operand = operand.from(columns.first, rows.first);
  operands[1] = sums;
  run(operands, columns.count, rows.count);
}

/// Makes the fewest and largest matrices of them, so that even tiny ones fill the loops.
void Epilogue::finish_series(const Matrices& matrices, std::int64_t count, std::byte* sums) const {
  const std::int64_t size = size_of(working_float_of(problem_.type));
  const std::int64_t rows = problem_.rows();
  const std::int64_t columns = problem_.columns();
  Operands within = operands_of(matrices);
  within[1] = {sums, size, columns * size};
  // The same row of every matrix.
  Operands across = within;
  across[0].row_stride = problem_.batch[0].strides[out];
  across[1].row_stride = rows * columns * size;
  for (int side = 0; side < problem_.side_count(); ++side)
    across[2 + side].row_stride = problem_.batch[0].strides[side_role(side)];

  const auto stacks = [&](Strided own, Strided next) { return next.row_stride == rows * own.row_stride; };
  if (std::ranges::equal(within, across, stacks)) return run(within, columns, rows * count);
  const auto is_flat = [&](Strided own) { return own.row_stride == columns * own.column_stride; };
  if (std::ranges::all_of(within, is_flat)) return run(across, rows * columns, count);
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::size_t operand = 0; operand < across.size(); ++operand)
      across[operand].data = within[operand].from(0, row).data;
    run(across, columns, count);
  }
}

}  // namespace tilewave::cpu::matmul
