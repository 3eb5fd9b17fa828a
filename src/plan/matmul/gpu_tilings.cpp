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
                       .stages = rows + columns < 128    ? 16
                                 : rows + columns == 128 ? 12
                                                         : 8,
                       .cluster = cluster});
  };
  if (problem.type == DType::float32) {
    for (const int columns : {32, 64, 128}) add(128, columns);
    return;
  }
  add(64, 64, 1, 2);
  add(64, 128, 2);
  for (const int columns : {16, 32, 64, 128, 256}) add(64, columns);
  for (const int columns : {16, 32, 64, 96}) add(128, columns);
  // Among so many widths, one usually fills the last turn.
  for (const int columns : {128, 144, 160, 192, 208, 224, 256}) {
    for (const int cluster : {1, 2}) add(128, columns, cluster);
  }
}

void add_warpgroups_in_doubles(Tilings& tilings, const Problem& problem) {
  const auto add = [&](int rows, int columns, int resident) {
    tilings.push_back({.method = warpgroups,
                       .rows = rows,
                       .columns = columns,
                       .depth = columns == 16 ? 128 / size_of(problem.type) : 32,
                       .threads = resident == 1 ? 384 : 256,
                       .resident = resident,
                       .stages = 6,
                       .across = columns == 16 ? 1 : 2,
                       .in_doubles = true});
  };
  for (const int columns : {16, 32}) add(64, columns, 2);
  if (problem.type != DType::float64) return;
  add(64, 64, 1);
  for (const int columns : {64, 128}) add(128, columns, 1);
}

void add_warps(Tilings& tilings, const Problem& problem, bool in_doubles) {
  const auto add = [&](int rows, int columns, int threads, int across, int resident, int stages) {
    tilings.push_back({.method = warps,
                       .rows = rows,
                       .columns = columns,
                       .depth = in_doubles ? 16 : 128 / size_of(problem.type),
                       .threads = threads,
                       .resident = resident,
                       .stages = stages,
                       .across = across,
                       .in_doubles = in_doubles});
  };
  if (in_doubles) {
    add(64, 64, 128, 2, 3, 4);
    add(64, 32, 128, 2, 4, 4);
    add(32, 32, 128, 2, 5, 5);
  } else if (problem.type == DType::float32) {
    add(128, 64, 256, 2, 1, 3);
    add(64, 16, 128, 1, 4, 4);
  } else {
    add(128, 128, 128, 2, 2, 3);
    add(64, 64, 128, 2, 3, 4);
    add(16, 128, 128, 4, 3, 4);
  }
}

void add_fragments(Tilings& tilings, const Problem& problem, bool in_doubles) {
  const int size = size_of(problem.type);
  const bool has_terms = size == 4 && !in_doubles;
  const auto add = [&](int rows, int columns, int slices) {
    if (rows >= 2 * std::max<std::int64_t>(problem.rows(), 9) ||
        columns >= 2 * std::max<std::int64_t>(problem.columns(), 9) ||
        (slices > 1 && problem.depth() * size < 64 * slices)) {
      return;
    }
    // Each piece that is loaded takes a register, however narrow it is.
    const auto bytes = [&](Role role) { return problem.piece_bytes(role) < 4 ? std::max(size, 4) : size; };
    const int line_bytes = (rows * bytes(a) + columns * bytes(b)) * (has_terms ? 2 : 1);
    int depth = 16;
    while (depth * slices < problem.depth() && 2 * depth * line_bytes <= 64 * 128) depth *= 2;
    const int registers = depth * line_bytes / 128 + rows * columns / (in_doubles || has_terms ? 16 : 32) +
                          (size > 2 ? 56 : 40) + (problem.has_epilogue() ? 16 : 0);
    const int threads = slices == 1 ? 128 : 32 * slices;
    if (registers * threads > 65536) return;
    tilings.push_back({.method = fragments,
                       .rows = rows,
                       .columns = columns,
                       .depth = depth,
                       .threads = threads,
                       .resident = 65536 / (round_up(registers, 8) * threads),
                       .across = slices,
                       .in_doubles = in_doubles});
  };
  for (const int slices : {1, 4, 8}) {
    for (const int rows : {16, 32}) {
      for (const int columns : {16, 32}) add(rows, columns, slices);
    }
    // Whole cache lines of a factor that runs across the depth.
    if (size == 2 && !problem[b].runs_along_lines()) add(16, 64, slices);
  }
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
  // Their coordinates have 32 bits.
  const bool has_tensor_copies =
      gpu.architecture == 90 && std::max({problem.rows(), problem.columns(), problem.depth()}) <= 1 << 30;
  // Over a shorter depth, a plain sum has less error than the products of terms that are left out.
  const bool can_split = problem.type == DType::float32 && problem.depth() >= 8;
  // Once b is packed as terms, a repair has to read it where it was.
  if (narrow || (can_split && problem[b].type == DType::float32 && problem.alignment(b, problem[b]) >= 4)) {
    if (has_tensor_copies) add_warpgroups(tilings, problem);
    // Where warpgroups multiply terms, unaligned float32 is better off in doubles.
    if (narrow || !has_tensor_copies) add_warps(tilings, problem, false);
  }
  // Other GPUs have a small part of their speed in float64.
  const bool has_fast_doubles = gpu.architecture == 80 || gpu.architecture == 90 || gpu.architecture == 100;
  const bool in_doubles = problem.type == DType::float64 || (!narrow && has_fast_doubles);
  if (in_doubles && has_tensor_copies) add_warpgroups_in_doubles(tilings, problem);
  if (in_doubles) add_warps(tilings, problem, true);
  if (narrow || can_split || in_doubles) add_fragments(tilings, problem, in_doubles);
  add_dots(tilings, problem);
  return tilings;
}

}  // namespace tilewave::matmul_plan
