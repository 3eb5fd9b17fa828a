#include "plan/elementwise/cpu_plan.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <ostream>
#include <tuple>

#include "plan/elementwise/even_part.hpp"

namespace tilewave::elementwise {
namespace {

/// For all values of a tile that passes from step to step. More leaves the first-level cache; less makes the
/// calls between steps show.
constexpr std::int64_t chained_bytes = 24 * 1024;

/// A long chain touches memory in few of its steps. Over arrays that no cache holds, only tiles this short
/// let the processor's prefetching run on through the others.
constexpr std::int64_t streamed_tile = 256;
constexpr std::int64_t cached_bytes = 16 << 20;

/// How much of a transposed input is read in one piece. Less wastes what the processor prefetches, and more
/// shortens the pieces in which the result is written.
constexpr std::int64_t transposed_run_bytes = 512;

/// With many inputs, leaving that cache costs less than tiles shorter than this would.
constexpr std::int64_t shortest_chained_tile = 512;

/// The memory traffic that pays for waking a thread, and the bytes that move in the time of one instruction
/// for each element.
constexpr std::int64_t thread_bytes = 256 * 1024;
constexpr std::int64_t bytes_per_instruction = 1;

/// A transposed input's own finest axis. Otherwise the first that fills a good part of a tile, or the
/// longest.
int choose_row_axis(const Problem& problem) {
  if (const int axis = problem.transposed_axis(); axis != 0) return axis;
  constexpr std::int64_t enough = 256;
  const auto& axes = problem.axes;
  int best = axes.size() > 1 ? 1 : 0;
  for (int axis = 2; axis < axes.size() && axes[0].extent * axes[best].extent < enough; ++axis) {
    if (axes[axis].extent > axes[best].extent) best = axis;
  }
  return best;
}

}  // namespace

TileMemory::TileMemory(const Expression& expression, const PerOperand<bool>& is_uniform, std::int64_t pack)
    : pack_(pack), steps_(static_cast<int>(expression.steps.size())), work_(expression.work()) {
  const int inputs = expression.input_count();
  std::vector<int> last_use(expression.value_count());
  for (int value = inputs; value < expression.value_count(); ++value) {
    for (const int argument : expression.steps[value - inputs].arguments) last_use[argument] = value;
  }

  // Inputs keep their places, because a broadcast one often serves the next tile too.
  std::map<int, std::vector<Place>> vacant_by_size;
  for (int value = 0; value < expression.value_count(); ++value) {
    const int size = size_of(expression.type_of(value));
    if (std::vector<Place>& vacant = vacant_by_size[size]; !vacant.empty()) {
      places_.push_back(vacant.back());
      vacant.pop_back();
    } else if (places_.push_back(end_); value < inputs && is_uniform[value + 1]) {
      end_.uniform_bytes += static_cast<int>(pack) * size;
    } else {
      end_.element_bytes += size;
    }
    // Only now, since loops cannot work in place.
    for (int earlier = inputs; earlier < value; ++earlier) {
      if (last_use[earlier] == value)
        vacant_by_size[size_of(expression.type_of(earlier))].push_back(places_[earlier]);
    }
  }
}

std::pair<std::int64_t, std::int64_t> TileMemory::tile_of(std::int64_t columns, std::int64_t rows,
                                                          int transposed_size) const {
  const bool transposes = transposed_size != 0;
  std::int64_t elements = (scratch_bytes - end_.uniform_bytes) / end_.element_bytes;
  if (steps_ > 1 && !transposes)
    elements = std::min(elements, std::max(chained_bytes / end_.element_bytes, shortest_chained_tile));
  if (steps_ > 3 && !transposes && columns * rows > cached_bytes / end_.element_bytes)
    elements = std::min(elements, streamed_tile);
  elements = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(elements));
  const std::int64_t least_rows =
      transposes ? even_part(rows, transposed_run_bytes / transposed_size, 16) : 1;
  columns = even_part(columns, std::max(elements / least_rows, pack_), pack_);
  return {columns, even_part(rows, elements / columns, columns < pack_ ? pack_ : transposes ? 16 : 1)};
}

std::int64_t TileMemory::grain_of(std::int64_t tile_elements) const {
  return ceil_div(thread_bytes,
                  round_up(tile_elements, pack_) * (end_.element_bytes + work_ * bytes_per_instruction));
}

CpuPlan plan_for_cpu(const Problem& problem, const TileMemory& memory) {
  CpuPlan plan{.row_axis = choose_row_axis(problem), .grid = problem.axes};
  const int transposed = problem.transposed_input();
  std::tie(plan.columns, plan.rows) =
      memory.tile_of(problem.axes[0].extent, plan.row_axis == 0 ? 1 : problem.axes[plan.row_axis].extent,
                     transposed == 0 ? 0 : problem.size_of(transposed));
  for (int axis = 0; axis < plan.grid.size(); ++axis) {
    const std::int64_t step = axis == 0 ? plan.columns : axis == plan.row_axis ? plan.rows : 1;
    plan.grid[axis].extent = ceil_div(plan.grid[axis].extent, step);
    for (std::int64_t& stride : plan.grid[axis].strides) stride *= plan.grid[axis].extent > 1 ? step : 0;
    plan.tiles *= plan.grid[axis].extent;
  }
  plan.grain = memory.grain_of(plan.columns * plan.rows);
  return plan;
}

std::ostream& operator<<(std::ostream& out, const CpuPlan& plan) {
  return out << plan.tiles << " tiles of " << plan.rows << " x " << plan.columns;
}

}  // namespace tilewave::elementwise
