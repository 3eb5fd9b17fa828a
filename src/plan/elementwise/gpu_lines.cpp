#include "plan/elementwise/gpu_lines.hpp"

#include <algorithm>
#include <cstdlib>
#include <span>

namespace tilewave::elementwise {
namespace {

/// A thread reads at most this much of one input for a run. Beyond it, a warp's loads scatter over too many
/// cache lines; below it, a narrow result is stored in too many pieces.
constexpr int most_run_bytes = 32;

/// The same for all inputs together, which are in registers at once.
constexpr int most_bytes_of_all_runs = 256;

/// Rows that would end in partial runs are joined if they are shorter than this. Joining makes a gather of
/// every broadcast input, which costs the same for each element and so weighs less on wider types.
constexpr int shortest_ragged_row(int element_size) { return 256 * element_size; }

/// The same in runs, where an input is transposed. Joining the longer rows would leave it only short strips.
constexpr int shortest_ragged_staged_row = 16;

/// Planes of fewer runs than this are too small for a block, and the first-level cache transposes them
/// instead.
constexpr int smallest_staged_plane = 128;

constexpr int short_run = 4;

/// Staging copies the gaps between elements too.
constexpr int most_staged_spread = 4;

int element_alignment(const Problem& problem, const PerOperand<int>& phases, int operand) {
  std::uint64_t bits = phases[operand] | problem.size_of(operand);
  for (const auto& axis : problem.axes) bits |= axis.strides[operand];
  return alignment_of(bits);
}

int choose_run(const Problem& problem, const PerOperand<int>& phases) {
  const int size = problem.size_of(0);
  if (problem.axes[0].strides[0] != size || element_alignment(problem, phases, 0) < size) return 1;
  int run = 16 / size;
  int input_bytes = 0;
  for (int operand = 1; operand < problem.operand_count(); ++operand) {
    const auto ignores = [&](const auto& axis) { return axis.strides[operand] == 0; };
    const bool is_shared_row = std::ranges::any_of(problem.axes, ignores) && problem.axes[0].extent % 16 == 0;
    // These two kinds seldom or never load a run from global memory, but it must still fit in registers.
    const int most_bytes = most_run_bytes * (is_shared_row || problem.transposed_axis(operand) != 0 ? 2 : 1);
    if (problem.axes[0].strides[operand] == 0) continue;
    run = std::min(run, std::max(most_bytes / problem.size_of(operand), 1));
    input_bytes += problem.size_of(operand);
  }
  const int work = problem.expression.work();
  while (run > 1 && (run * input_bytes > most_bytes_of_all_runs || run * work > most_thread_work)) run /= 2;
  return run;
}

bool should_join(const Problem& problem, int phase, int run) {
  const auto& axes = problem.axes;
  if (axes.size() < 2 || axes[1].strides[0] != axes[0].extent * axes[0].strides[0]) return false;
  if (axes[0].extent % run == 0 && phase % (run * problem.size_of(0)) == 0) return false;
  const int transposed = problem.transposed_axis();
  if (transposed == 0) return axes[0].extent < shortest_ragged_row(problem.size_of(0));
  // A line that joins two axes cannot stage along a third, which is worth more.
  return axes[0].extent < run * (transposed == 1 ? shortest_ragged_staged_row : 2);
}

/// The alignment of an input's runs, given that the result's are aligned. `direction` is 1 or -1.
int run_alignment(const Problem& problem, const Lines& lines, const PerOperand<int>& phases, int operand,
                  int direction) {
  const int size = problem.size_of(operand);
  const int run = lines.walk.run;
  // How far an input's run moves when the result's address moves by so many bytes.
  const auto drift = [&](std::int64_t bytes) {
    return run == 1 ? 0 : direction * bytes / problem.size_of(0) * size;
  };
  std::uint64_t bits =
      (phases[operand] - drift(phases[0]) - (direction < 0 ? (run - 1) * size : 0)) | run * size;
  for (const auto& axis : lines.others) {
    bits |= axis.strides[operand] - drift(axis.strides[0] % (run * problem.size_of(0)));
  }
  return alignment_of(bits);
}

OperandWalk choose_access(const Problem& problem, const Lines& lines, const PerOperand<int>& phases,
                          int operand, int staged_axis) {
  const int size = problem.size_of(operand);
  const std::int64_t step = lines.first.strides[operand];
  OperandWalk walk{.type = problem.type_of(operand),
                   .access = Access::gathered,
                   .alignment = element_alignment(problem, phases, operand),
                   .wraps = lines.joins() && lines.second.strides[operand] != step * lines.first.extent};
  if (problem.is_number[operand]) {
    walk.access = Access::number;
  } else if (!walk.wraps && step == 0) {
    walk.access = Access::constant;
  } else if (!walk.wraps && std::abs(step) == size && lines.walk.run * size >= 4) {
    walk.access = step > 0 ? Access::dense : Access::reversed;
    walk.alignment = run_alignment(problem, lines, phases, operand, step > 0 ? 1 : -1);
  } else if (staged_axis != 0 && problem.transposed_axis(operand) == staged_axis && walk.alignment == size &&
             std::abs(lines.strip_step(operand)) <= most_staged_spread * size) {
    walk.access = Access::staged;
  }
  return walk;
}

/// A tile serves one transposed input. One that has yet another finest axis uses one element of each cache
/// line in it, so the blocks that need the others should run at the same time.
void follow_second_input(const Problem& problem, Lines& lines) {
  for (int operand = 1; operand < problem.operand_count(); ++operand) {
    const int finest = problem.transposed_axis(operand);
    if (finest <= int{lines.joins()} || finest == problem.transposed_axis()) continue;
    sort_axes<most_operands>({lines.others.begin() + 1, lines.others.end()}, operand);
    lines.walk.starts_outside = true;
    return;
  }
}

}  // namespace

bool Lines::stages() const {
  return std::ranges::count(std::span(walk.operands, walk.inputs + 1), Access::staged, &OperandWalk::access) >
         0;
}

Lines choose_lines(const Problem& problem, const PerOperand<int>& phases, Scale scale, bool may_stage) {
  Lines lines{.scale = scale, .first = problem.axes[0]};
  Walk& walk = lines.walk;
  walk.inputs = problem.expression.input_count();
  walk.run = scale == Scale::tiny ? 1 : choose_run(problem, phases);
  if (scale == Scale::small) walk.run = std::min(walk.run, short_run);
  if (should_join(problem, phases[0], walk.run)) lines.second = problem.axes[1];

  const int first_other = lines.joins() ? 2 : 1;
  const int transposed = problem.transposed_axis();
  lines.others = {problem.axes.begin() + first_other, problem.axes.end()};
  lines.crosses_input = transposed >= first_other;
  if (lines.crosses_input) {
    auto* finest = lines.others.begin() + (transposed - first_other);
    std::rotate(lines.others.begin(), finest, finest + 1);
    if (scale == Scale::large) follow_second_input(problem, lines);
  }
  while (!lines.others.empty() && walk.run > lines.length()) walk.run /= 2;

  const int run_bytes = walk.run * problem.size_of(0);
  std::uint64_t line_bits = phases[0] | run_bytes;
  for (const auto& axis : lines.others) line_bits |= axis.strides[0];
  walk.realigns = walk.run > 1 && alignment_of(line_bits) < run_bytes;
  walk.operands[0] = {.type = problem.type_of(0),
                      .access = Access::dense,
                      .alignment = walk.run > 1 ? run_bytes : element_alignment(problem, phases, 0)};

  const std::int64_t plane = lines.run_count() * (lines.crosses_input ? lines.others[0].extent : 1);
  const bool stages = may_stage && plane >= smallest_staged_plane && !(lines.joins() && lines.crosses_input);
  for (int operand = 1; operand <= walk.inputs; ++operand) {
    walk.operands[operand] = choose_access(problem, lines, phases, operand, stages ? transposed : 0);
  }
  return lines;
}

}  // namespace tilewave::elementwise
