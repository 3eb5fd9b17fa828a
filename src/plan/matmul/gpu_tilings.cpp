#include "plan/matmul/gpu_tilings.hpp"

#include <algorithm>

namespace tilewave::matmul_plan {
namespace {

using enum MatmulMethod;
using Tilings = std::vector<MatmulTiling>;

void add_warpgroups(Tilings& tilings, const Problem& problem) {
  const auto add = [&](int rows, int columns, int cluster = 1, int resident = 1) {
    if (cluster > 1 && problem.rows() <= rows) return;
    tilings.push_back({.method = warpgroups,
                       .rows = rows,
                       .columns = columns,
                       .depth = 128 / size_of(problem.type),
                       .threads = 2 * rows + 128,
                       .resident = resident,
                       .stages = 8,
                       .cluster = cluster});
  };
  if (problem.type == DType::float32) {
    for (const int columns : {16, 32, 64, 128}) add(128, columns);
    add(64, 64);
  } else {
    add(64, 64, 1, 2);
    for (const int columns : {128, 256}) add(64, columns);
    for (const int columns : {16, 32, 64, 128, 192, 256}) add(128, columns);
    for (const int columns : {128, 160, 192, 256}) add(128, columns, 2);
  }
}

void add_warps(Tilings& tilings, const Problem& problem) {
  const auto add = [&](int rows, int columns, int threads, int across, int resident, int stages) {
    tilings.push_back({.method = warps,
                       .rows = rows,
                       .columns = columns,
                       .depth = 128 / size_of(problem.type),
                       .threads = threads,
                       .resident = resident,
                       .stages = stages,
                       .across = across});
  };
  if (problem.type == DType::float32) {
    add(128, 64, 256, 2, 1, 3);
    add(64, 16, 128, 1, 4, 4);
  } else {
    add(128, 128, 128, 2, 2, 3);
    add(64, 64, 128, 2, 3, 4);
    add(16, 128, 128, 4, 3, 4);
  }
}

void add_fragments(Tilings& tilings, const Problem& problem) {
  const auto side = [](std::int64_t extent) { return extent <= 16 ? 16 : 32; };
  const bool split = problem.type == DType::float32;
  const auto add = [&](int rows, int columns, int depth) {
    const int resident = rows * columns == 256 ? 6 : 5;
    tilings.push_back({.method = fragments,
                       .rows = rows,
                       .columns = columns,
                       .depth = depth,
                       .threads = 128,
                       .resident = resident - int{split} - int{problem.has_epilogue()}});
  };
  add(side(problem.rows()), side(problem.columns()), split ? 16 : side(problem.depth()));
  if (split) add(16, 16, 32);
}

void add_scalars(Tilings& tilings) {
  const auto add = [&](int rows, int columns, int threads, int across, int resident) {
    tilings.push_back({.method = scalars,
                       .rows = rows,
                       .columns = columns,
                       .depth = 16,
                       .threads = threads,
                       .resident = resident,
                       .across = across});
  };
  add(64, 64, 128, 16, 3);
  add(32, 32, 64, 8, 6);
  add(16, 64, 64, 16, 6);
}

void add_dots(Tilings& tilings, const Problem& problem) {
  const auto add = [&](int columns, int depth, int lanes, int stages) {
    tilings.push_back({.method = dots,
                       .rows = 1,
                       .columns = columns,
                       .depth = depth,
                       .threads = 128,
                       .resident = 6,
                       .stages = stages,
                       .across = lanes});
  };
  const int run = 16 / size_of(problem.type);
  const auto has_whole_runs = [&](Role role, const Lines& lines) {
    return lines.type == problem.type && lines.is_dense() && lines.length % run == 0 &&
           problem.alignment(role, lines) == 16;
  };
  const int stages = problem.depth() <= 4 ? 4 : 8;
  if (has_whole_runs(a, problem[a]) && has_whole_runs(b, problem[b])) {
    for (const int lanes : {4, 32}) add(1, run, lanes, 4);
  } else if (problem[a].runs_along_lines() && problem[b].runs_along_lines()) {
    for (const int lanes : {8, 32}) add(1, 1, lanes, 8);
  }
  if (has_whole_runs(b, problem[b].transposed())) add(run, 1, 1, stages);
  add(1, 1, 1, stages);
}

}  // namespace

Tilings gpu_tilings(const Problem& problem, const GpuDescription& gpu) {
  Tilings tilings;
  const bool narrow = size_of(problem.type) == 2;
  // Over a shorter depth, a plain sum has less error than the products of terms that are left out.
  const bool can_split = problem.type == DType::float32 && problem.depth() >= 8;
  // Once b is packed as terms, a repair has to read it where it was.
  if (narrow || (can_split && problem[b].type == DType::float32 && problem.alignment(b, problem[b]) >= 4)) {
    // Tensor copies have coordinates of 32 bits.
    const bool in_reach = std::max({problem.rows(), problem.columns(), problem.depth()}) <= 1 << 30;
    if (gpu.architecture == 90 && in_reach) add_warpgroups(tilings, problem);
    add_warps(tilings, problem);
  }
  if (narrow || can_split) add_fragments(tilings, problem);
  if (problem.type == DType::float64) add_scalars(tilings);
  add_dots(tilings, problem);
  return tilings;
}

}  // namespace tilewave::matmul_plan
