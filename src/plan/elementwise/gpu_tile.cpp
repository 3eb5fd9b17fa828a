#include "plan/elementwise/gpu_tile.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <numeric>

#include "plan/elementwise/even_part.hpp"

namespace tilewave::elementwise {
namespace {

using std::int64_t;

/// Small blocks end soon, which keeps the addresses in flight close together. A staged tile must be large
/// enough to have long sides in both directions.
constexpr int64_t block_threads = 128;
constexpr int64_t staged_block_threads = most_walk_threads;

/// More runs a thread put more loads in flight and share the cost of finding the tile, but take registers or
/// shared memory from other threads.
constexpr int most_runs = 8;
constexpr int most_staged_runs = 4;
constexpr int fetch_registers = 48;
constexpr int staged_bytes_per_thread = 128;

/// Whether an input is the same in every row along the first of the other axes.
bool is_same_in_rows(const Lines& lines, int operand) {
  return !lines.others.empty() && lines.others[0].strides[operand] == 0;
}

/// Whether an input is the same in every period of a line.
bool is_periodic(const Lines& lines, int operand) {
  return lines.walk.operands[operand].wraps && lines.second.strides[operand] == 0;
}

template <class Test>
bool any_moving_input(const Lines& lines, const Test& test) {
  for (int operand = 1; operand <= lines.walk.inputs; ++operand) {
    if (lines.walk.operands[operand].access >= Access::dense && test(lines, operand)) return true;
  }
  return false;
}

/// A realigned tile shares the cache lines at both ends of its rows with its neighbours, so a wider one is
/// worth its shared memory. Not so if the strips are short, and mostly padding, or if other inputs need the
/// registers.
bool wants_wide_tile(const Lines& lines) {
  constexpr int64_t long_strip = 256;
  const auto is_loaded = [](const Lines& all, int operand) {
    return all.walk.operands[operand].access != Access::staged;
  };
  return lines.walk.realigns && !lines.joins() && lines.others[0].extent >= long_strip &&
         !any_moving_input(lines, is_loaded);
}

/// Square in bytes, so that memory is read and written in pieces of the same length. Further runs widen it.
TileShape shape_for_staged_rows(const Lines& lines, int64_t threads, int64_t strip_step) {
  const Walk& walk = lines.walk;
  const int64_t elements = threads * std::min(walk.runs, most_staged_runs) * walk.run;
  const auto side =
      static_cast<std::uint64_t>(std::sqrt(elements * size_of(walk.operands[0].type) / strip_step));
  const int64_t most_down = ceil_div<int64_t>(lines.others[0].extent, walk.runs);
  int64_t down = std::clamp<int64_t>(std::bit_floor(side) / walk.runs, 1, threads);
  if (most_down < 2 * down) down = std::min(most_down, threads);
  const int64_t across = even_part(lines.run_count(), threads / down, 2);
  if (across == lines.run_count()) down = std::bit_floor<std::uint64_t>(threads / across);
  return {across, std::min(down, most_down), true};
}

TileShape shape_for_lines(const Lines& lines, int64_t threads) {
  const int64_t count = lines.run_count();
  const bool reuses =
      any_moving_input(lines, is_same_in_rows) && lines.others[0].extent >= 2 * lines.walk.runs;
  if (lines.others.empty() || lines.stages() ||
      (count >= 8 * threads * lines.walk.runs && !reuses && !lines.crosses_input)) {
    // With a whole number of periods between a thread's runs, it reads a periodic input once.
    const int64_t period = lines.first.extent / std::gcd<int64_t>(lines.first.extent, lines.walk.run);
    int64_t multiple = any_moving_input(lines, is_periodic) && period <= threads ? period : 1;
    while (multiple > 1 && multiple % 32 != 0 && 2 * multiple <= threads) multiple *= 2;
    return {std::min(threads / multiple, ceil_div(count, lines.walk.runs * multiple)) * multiple};
  }
  // A narrow tile lets the first-level cache serve a transposed input that is not staged.
  const int64_t across = even_part(count, lines.crosses_input ? 8 : threads, 8);
  return {across, ceil_div(threads, across), true};
}

int registers_of(const Walk& walk, const OperandWalk& operand) {
  const int size = size_of(operand.type);
  if (operand.access == Access::gathered) return walk.run * ceil_div(size, 4);
  if (operand.access == Access::constant) return ceil_div(size, 4);
  if (operand.access != Access::dense && operand.access != Access::reversed) return 0;
  return walk.run * size / 4 + (operand.alignment < 4 ? 2 : 0);
}

int affordable_runs(const Walk& walk) {
  int registers = 0;
  for (int operand = 1; operand <= walk.inputs; ++operand) {
    if (!walk.operands[operand].repeats) registers += registers_of(walk, walk.operands[operand]);
  }
  return std::clamp<int>(std::bit_floor<unsigned>(fetch_registers / std::max(registers, 1)), 1, walk.runs);
}

/// Splits the other axes into those of the rows and the outer ones, and marks the inputs that repeat.
int64_t choose_rows(Lines& lines, const TileShape& shape) {
  Walk& walk = lines.walk;
  walk.runs_go_down = shape.runs_go_down;
  walk.rank = lines.others.size();
  walk.row_rank = 0;
  // With this many rows, the last tile down leaves few threads idle.
  const int64_t enough = lines.stages() ? 2 : 8 * shape.down * walk.runs;
  int64_t rows = 1;
  while (shape.runs_go_down && walk.row_rank < walk.rank && rows < enough)
    rows *= lines.others[walk.row_rank++].extent;
  walk.spaces_rows = walk.realigns && walk.row_rank == 1 && !lines.stages() &&
                     rows >= 2 * walk.run * walk.runs && any_moving_input(lines, is_same_in_rows);

  for (int operand = 1; operand <= walk.inputs; ++operand) {
    OperandWalk& input = walk.operands[operand];
    const auto is_still = [&](const auto& axis) { return axis.strides[operand] == 0; };
    const bool ignores_position = input.access <= Access::constant;
    const bool keeps_position =
        shape.runs_go_down ? !walk.realigns || walk.spaces_rows
                           : is_periodic(lines, operand) && shape.across * walk.run % lines.first.extent == 0;
    input.repeats = (ignores_position || keeps_position) &&
                    std::all_of(lines.others.begin(), lines.others.begin() + walk.row_rank, is_still);
  }
  return rows;
}

/// Enough to pay for reading the inputs that all rows share, which misalignment makes several times dearer.
int unstaged_runs(const Lines& lines, bool is_costly) {
  const Walk& walk = lines.walk;
  int streamed = size_of(walk.operands[0].type);
  int shared = 0;
  int widest_load = 0;
  for (int operand = 1; operand <= walk.inputs; ++operand) {
    const OperandWalk& input = walk.operands[operand];
    if (input.access <= Access::constant) continue;
    if (is_same_in_rows(lines, operand) || is_periodic(lines, operand)) {
      shared += size_of(input.type) * (input.access == Access::gathered || walk.realigns ? 4 : 1);
    } else {
      streamed += size_of(input.type);
      if (input.access == Access::dense) widest_load = std::max(widest_load, walk.run * size_of(input.type));
    }
  }
  // One run is fastest if it keeps memory busy and leaves instructions to spare. A thread that only
  // writes has the fewest to spare.
  const bool is_light = widest_load >= 16 && !walk.realigns && !is_costly;
  const int fewest = streamed == size_of(walk.operands[0].type) ? 4 : is_light ? 1 : 2;
  return std::clamp<int>(std::bit_floor<unsigned>(2 * shared / streamed), fewest, most_runs);
}

}  // namespace

TileShape choose_tile(Lines& lines, const Expression& expression, int64_t most_threads) {
  Walk& walk = lines.walk;
  int64_t staged_step = 0;
  for (int operand = 1; operand <= walk.inputs; ++operand) {
    if (walk.operands[operand].access == Access::staged) staged_step += std::abs(lines.strip_step(operand));
  }
  if (lines.stages()) {
    const auto fitting = static_cast<unsigned>(staged_bytes_per_thread / (walk.run * staged_step));
    walk.runs =
        std::clamp<int>(std::bit_floor(fitting), 1, wants_wide_tile(lines) ? most_runs : most_staged_runs);
  } else {
    walk.runs = lines.scale == Scale::large ? unstaged_runs(lines, expression.is_costly()) : 1;
  }
  while (walk.runs > 1 && walk.runs * walk.run * expression.work() > most_thread_work) walk.runs /= 2;
  // Which inputs repeat depends on the shape, and how many runs fit in registers depends on that.
  for (const int64_t threads = std::min(lines.stages() ? staged_block_threads : block_threads, most_threads);;
       walk.runs = affordable_runs(walk)) {
    TileShape shape = lines.stages() && !lines.joins() ? shape_for_staged_rows(lines, threads, staged_step)
                                                       : shape_for_lines(lines, threads);
    shape.rows = choose_rows(lines, shape);
    if (affordable_runs(walk) == walk.runs) return shape;
  }
}

}  // namespace tilewave::elementwise
