#include "cuda/launch/matmul/program.hpp"

#include <utility>

#include "core/text.hpp"
#include "cuda/launch/matmul/launches.hpp"

namespace tilewave::cuda {
namespace {

using namespace matmul_plan;

/// Gives an array's matrices consecutive places, those along a broadcast axis the same one. Returns their
/// bytes.
std::int64_t stack_matrices(Problem& problem, Role role) {
  const Lines stored = role == out ? problem[out] : problem[role].as_stored();
  std::int64_t bytes = 0;
  bool overflows = __builtin_mul_overflow(stored.count, stored.line_stride, &bytes);
  for (MatrixAxis& axis : problem.batch) {
    if (axis.strides[role] == 0) continue;
    axis.strides[role] = bytes;
    overflows |= __builtin_mul_overflow(bytes, axis.extent, &bytes);
  }
  if (overflows || bytes >> 48 != 0)
    fail(ErrorKind::memory, "matmul", "no GPU has room for the workspace of this product");
  return bytes;
}

}  // namespace

MatmulProgram make_matmul_program(const Problem& given, const GpuPlan& plan, const GpuDescription& gpu) {
  const Problem problem = plan.transposes ? given.transposed() : given;
  MatmulProgram program{.swapped = problem.swapped};
  const auto reserve = [&](std::size_t bytes) {
    return std::exchange(program.workspace_bytes,
                         program.workspace_bytes + round_up<std::size_t>(bytes, 256));
  };
  const bool split = packs_terms(plan.tiling, problem.type);

  MatmulPass pass{problem, plan.tiling, plan.splits, plan.split_depth};
  if (plan.joins) {
    const DType sum = working_float_of(problem.type);
    const std::int64_t pitch = round_up<std::int64_t>(problem.columns(), joining_tiling(plan.splits).columns);
    pass.problem[out] = {sum, problem.rows(), problem.columns(), pitch * size_of(sum), size_of(sum)};
    pass.problem.epilogue = {};
    pass.split_stride = stack_matrices(pass.problem, out);
    pass.places[out] = reserve(pass.split_stride * plan.splits);
  }
  if (plan.packs_a) {
    pass.problem[a] = packed_lines(problem[a], problem.type);
    pass.places[a] = reserve(stack_matrices(pass.problem, a));
  }
  if (plan.packs_b) {
    pass.problem[b] = packed_lines(problem[b], split ? DType::bfloat16 : problem.type);
    pass.term_stride = stack_matrices(pass.problem, b);
    pass.places[b] = reserve(pass.term_stride * (split ? float32_terms : 1));
  }

  if (plan.packs_a || plan.packs_b) program.pack = pack_launch_of(problem, pass);
  if (plan.splits > 0) program.launches.push_back(launch_of(problem, pass, gpu));
  if (plan.joins) {
    MatmulPass join{problem, joining_tiling(plan.splits), 1, plan.splits};
    join.joins = true;
    if (problem.has_epilogue() && !is_light(problem)) join.tiling.resident = 1;
    const Lines& partial = pass.problem[out];
    join.problem.type = partial.type;
    join.problem[a] = {partial.type, problem.rows(), plan.splits, partial.line_stride, pass.split_stride};
    for (int axis = 0; axis < problem.batch.size(); ++axis)
      join.problem.batch[axis].strides[a] = pass.problem.batch[axis].strides[out];
    join.places[a] = pass.places[out];
    program.launches.push_back(launch_of(problem, join, gpu));
  }
  for (std::size_t i = program.pack ? 0 : 1; i < program.launches.size(); ++i)
    program.launches[i].shape.starts_early = gpu.architecture >= 90;
  return program;
}

}  // namespace tilewave::cuda
