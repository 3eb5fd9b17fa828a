#include "plan/matmul/cpu_shares.hpp"

#include <algorithm>
#include <limits>

#include "math/integers.hpp"

namespace tilewave::matmul_plan {
namespace {

/// Starting and ending a job takes about as long.
constexpr double least_shared_cycles = 16384;
constexpr double cycles_per_thread = 4096;

}  // namespace

CpuShares share_out(const Problem& problem, const CpuPlan& plan, const CpuMachine& machine,
                    int most_threads) {
  const double cycles = plan.cycles + plan.bytes / 32;
  const int threads = cycles < least_shared_cycles
                          ? 1
                          : static_cast<int>(std::min<double>(cycles / cycles_per_thread, most_threads));
  CpuShares shares{threads, plan.block_rows, plan.block_columns,
                   plan.bytes > 0.75 * threads * machine.l2_bytes};
  if (threads == 1 || plan.step_matrices > 1) return shares;

  // Cutting the rows reads b once more, and cutting the columns a, each at the price of some multiply-adds.
  const bool is_amx = plan.method == CpuMethod::amx;
  const auto price = [&](bool is_copied) { return is_amx ? 64.0 : is_copied ? 24.0 : 12.0; };
  const std::int64_t row_unit = is_amx ? 16 : 1;
  const std::int64_t column_unit = plan.slices > 0 ? 32 : plan.is_dots() ? 4 : machine.lanes;
  const std::int64_t rows = problem.rows();
  const std::int64_t columns = problem.columns();
  const std::int64_t layers = problem.matrices() * plan.splits;
  // A long job has two tasks for each thread, so that a slow core can hand one over.
  const std::int64_t round = cycles > 2e6 * threads ? 2 * threads : threads;
  double best = std::numeric_limits<double>::infinity();
  const auto consider = [&](std::int64_t down, std::int64_t across) {
    const std::int64_t height = std::min(round_up(ceil_div(rows, down), row_unit), plan.block_rows);
    const std::int64_t width = std::min(round_up(ceil_div(columns, across), column_unit), plan.block_columns);
    const std::int64_t tasks = layers * ceil_div(rows, height) * ceil_div(columns, width);
    const double time = ceil_div(tasks, round) * (height + price(plan.b_form != CpuForm::in_place)) *
                        (width + price(plan.copies_a));
    if (time >= best) return;
    best = time;
    shares.block_rows = height;
    shares.block_columns = width;
  };
  // As many blocks one way as fill the last round of tasks, given those the other way.
  const auto filling = [&](std::int64_t least, std::int64_t others) {
    return round_up(layers * others * least, round) / (layers * others);
  };
  const std::int64_t least_down = ceil_div(rows, plan.block_rows);
  const std::int64_t least_across = ceil_div(columns, plan.block_columns);
  for (std::int64_t down = least_down; down < 2 * least_down * round && down <= rows; down *= 2)
    consider(down, filling(least_across, down));
  consider(filling(least_down, least_across), least_across);
  return shares;
}

}  // namespace tilewave::matmul_plan
