#include "plan/matmul/cpu_cost.hpp"

#include <algorithm>

#include "math/integers.hpp"

namespace tilewave::matmul_plan {
namespace {

double pieces(std::int64_t extent, std::int64_t size) { return static_cast<double>(ceil_div(extent, size)); }

/// A multiply-add of vectors takes four cycles, or six for pairs. AMX starts a product of
/// tiles every 16 cycles, and one takes 52.
double product_cycles(const Problem& problem, const CpuPlan& plan, const CpuMachine& machine) {
  const std::int64_t rows = problem.rows();
  const std::int64_t columns = problem.columns();
  const std::int64_t depth = problem.depth();
  const double issue = machine.multiply_add_cycles;
  const double slabs = pieces(depth, plan.step_depth);
  if (plan.method == CpuMethod::amx) {
    const double tiles = pieces(rows, 16) * pieces(columns, 16);
    const double squares = pieces(rows, 32) * pieces(columns, 32);
    const double products = std::min(plan.slices * plan.slices, 6);
    // The unit stands still while a square's sums are stored, the longer if they go straight to memory.
    const double storing = problem.product_type() == DType::float32 ? 190 : 70;
    return std::max(20 * tiles, 52 * squares) * products * pieces(depth, 32) +
           slabs * (storing * tiles + 700);
  }
  if (plan.method == CpuMethod::pairs) {
    const double vectors = pieces(columns, 16);
    const double tiles = pieces(rows, pair_rows) * pieces(columns, 32);
    return std::max(issue * rows * vectors, 6 * tiles) * pieces(depth, 2) +
           slabs * (rows * vectors + 12 * tiles);
  }
  if (plan.is_dots()) {
    const double tiles_down = pieces(rows, machine.dot_rows);
    const double step = std::max((4 * issue + (rows > columns ? 0.8 : 0.2)) * rows, 4 * tiles_down);
    const double adding_lanes = 28.0 / size_of(working_float_of(problem.type)) * rows + 6 * tiles_down;
    return pieces(columns, 4) * (step * pieces(depth, machine.lanes) + slabs * adding_lanes);
  }
  const double vectors = pieces(columns, machine.lanes);
  const double tiles = pieces(rows, 8) * pieces(columns, machine.tile_columns);
  return std::max(rows * (issue * vectors + 0.15), 4 * tiles) * depth + slabs * (rows * vectors + 12 * tiles);
}

/// Of bringing an array into the form that the kernels read, or out of it.
double copy_cycles(const Problem& problem, Role role, bool is_turned) {
  const Lines& lines = problem[role];
  const double size = size_of(working_float_of(problem.type));
  const bool has_squares = std::min(lines.count, lines.length) >= 4;
  return (!is_turned ? size / 24 : has_squares ? size / 10 : 1) * lines.count * lines.length + 60;
}

double slicing_cycles(const Problem& problem, const CpuPlan& plan, Role role, bool is_turned) {
  const Lines& lines = problem[role];
  const double padded = 32 * 32 * pieces(lines.count, 32) * pieces(lines.length, 32);
  // A bfloat16 b is turned in pairs, on its way.
  const double turning = !is_turned ? 0 : role == b && plan.slices == 1 ? 0.07 : 0.07 * size_of(problem.type);
  return padded * (plan.slices == 1 ? 0.14 : 0.7) + turning * lines.count * lines.length;
}

double reading_cycles(const Problem& problem, const CpuPlan& plan, Role role) {
  const Lines& lines = problem[role];
  const bool is_turned = role == a || plan.is_dots() ? !lines.is_dense() : !lines.transposed().is_dense();
  if (plan.slices > 0) return slicing_cycles(problem, plan, role, is_turned);
  if (role == a ? plan.copies_a : plan.b_form != CpuForm::in_place)
    return copy_cycles(problem, role, is_turned);
  // In place, a transposed a takes a cache line for each step through the depth.
  return role == a && is_scattered(lines) ? copy_cycles(problem, role, false) : 0;
}

}  // namespace

double cycles_of(const Problem& problem, const CpuPlan& plan, const CpuMachine& machine) {
  // An epilogue is left out, so that it changes no choice and so no sum.
  const bool is_direct = problem.product_type() == working_float_of(problem.type) && problem[out].is_dense();
  // Turning the sums takes twice as long as turning a factor, since its stores miss the cache.
  const double each =
      product_cycles(problem, plan, machine) +
      reading_cycles(problem, plan, a) * pieces(problem.columns(), plan.block_columns) +
      reading_cycles(problem, plan, b) +
      (is_direct ? 0
                 : copy_cycles(problem, out, !problem[out].is_dense()) * (problem[out].is_dense() ? 1 : 2));
  return each * problem.matrices();
}

}  // namespace tilewave::matmul_plan
