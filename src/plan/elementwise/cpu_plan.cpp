#include "plan/elementwise/cpu_plan.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <limits>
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
constexpr std::int64_t thread_bytes = 128 * 1024;
constexpr std::int64_t bytes_per_instruction = 1;

/// A tile of fewer elements costs more to start than to run.
constexpr std::int64_t smallest_plane = 256;
/// Rows up to this cost more to scatter over the result than a gather does. Longer ones are read as fast by
/// their stride as through a table.
constexpr std::int64_t longest_folded_row = 15;
constexpr std::int64_t most_folded_columns = 512;

constexpr std::int64_t cache_line = 64;
constexpr std::int64_t nearest_cache_bytes = 64 * 1024;

using Axes = PerAxis<Axis<most_operands>>;

/// The first that fills a good part of a tile, or the longest. 0 if there is only one.
int filling_axis(const Axes& axes) {
  int best = axes.size() > 1 ? 1 : 0;
  for (int axis = 2; axis < axes.size() && axes[0].extent * axes[best].extent < smallest_plane; ++axis) {
    if (axes[axis].extent > axes[best].extent) best = axis;
  }
  return best;
}

bool is_poor_plane(const Axes& axes, int row_axis) {
  const std::int64_t columns = axes[0].extent;
  return axes.size() > 2 && (columns * axes[row_axis].extent < smallest_plane ||
                             (columns <= longest_folded_row && row_axis > 1));
}

/// Makes one axis of the first few, as far as the result is dense along them. Returns CpuPlan::offsets.
std::vector<std::vector<std::int64_t>> fold_axes(Axes& axes, int inputs, std::int64_t most_columns) {
  std::vector<std::vector<std::int64_t>> offsets(inputs);
  while (axes.size() > 1 && axes[0].extent < smallest_plane &&
         axes[0].extent * axes[1].extent <= most_columns &&
         axes[1].strides[0] == axes[0].extent * axes[0].strides[0]) {
    const std::int64_t columns = axes[0].extent;
    for (int input = 0; input < inputs; ++input) {
      const std::int64_t stride = axes[0].strides[input + 1];
      const std::int64_t outer_stride = axes[1].strides[input + 1];
      std::vector<std::int64_t>& table = offsets[input];
      if (table.empty() && outer_stride == columns * stride) continue;
      for (std::int64_t column = std::ssize(table); column < columns * axes[1].extent; ++column)
        table.push_back(column < columns ? column * stride : table[column - columns] + outer_stride);
    }
    axes[0].extent *= axes[1].extent;
    std::shift_left(axes.begin() + 1, axes.end(), 1);
    axes.truncate(axes.size() - 1);
  }
  return offsets;
}

/// Walks the grid in an input's own order, so that tiles which share its cache lines follow each other.
void follow_input(CpuPlan& plan, int operand) {
  const PerAxis<int> origins = sort_axes<most_operands>(plan.grid, operand);
  for (TileSide* side : {&plan.columns, &plan.rows})
    side->place = static_cast<int>(std::ranges::find(origins, side->place) - origins.begin());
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
  CpuPlan plan{.grid = problem.axes};
  Axes& axes = plan.grid;
  const int transposed = problem.transposed_input();
  int row_axis = transposed != 0 ? problem.transposed_axis() : filling_axis(axes);
  const bool is_poor = is_poor_plane(axes, row_axis);
  if (is_poor && axes[0].extent <= longest_folded_row) {
    // A table serves whole rows, so no tile may be narrower.
    constexpr std::int64_t most_rows = std::numeric_limits<int>::max();
    const std::int64_t most_columns = memory.tile_of(most_folded_columns, most_rows, 0).first;
    plan.offsets = fold_axes(axes, problem.operand_count() - 1, most_columns);
  }
  if (is_poor) row_axis = filling_axis(axes);

  plan.columns.axis = axes[0];
  if (row_axis != 0) plan.rows = {.axis = axes[row_axis], .place = row_axis};
  std::tie(plan.columns.length, plan.rows.length) = memory.tile_of(
      axes[0].extent, plan.rows.axis.extent, transposed == 0 || is_poor ? 0 : problem.size_of(transposed));
  for (int axis = 0; axis < axes.size(); ++axis) {
    const std::int64_t step = axis == 0 ? plan.columns.length : axis == row_axis ? plan.rows.length : 1;
    axes[axis].extent = ceil_div(axes[axis].extent, step);
    for (std::int64_t& stride : axes[axis].strides) stride *= axes[axis].extent > 1 ? step : 0;
    plan.tiles *= axes[axis].extent;
  }
  for (int operand = 1; operand < problem.operand_count(); ++operand) {
    const int finest = problem.transposed_axis(operand);
    const bool uses_whole_lines =
        !is_poor && finest == row_axis && plan.rows.length * problem.size_of(operand) >= cache_line;
    if (finest == 0 || uses_whole_lines) continue;
    follow_input(plan, operand);
    break;
  }
  plan.is_plain_loop = axes.size() == 1 && problem.expression.steps.size() == 1;
  for (int operand = 0; operand < problem.operand_count(); ++operand) {
    plan.bytes += problem.span_of(operand).size();
    const std::int64_t stride = problem.axes[0].strides[operand];
    plan.is_plain_loop &= stride == 0 || stride == problem.size_of(operand);
  }
  plan.grain = memory.grain_of(plan.columns.length * plan.rows.length);
  return plan;
}

Traffic CpuPlan::traffic(int threads, bool needs_prefetching) const {
  // Several threads have the caches of all their cores.
  return {needs_prefetching && bytes >= nearest_cache_bytes, bytes > cached_bytes * std::min(threads, 4)};
}

std::ostream& operator<<(std::ostream& out, const CpuPlan& plan) {
  return out << plan.tiles << " tiles of " << plan.rows.length << " x " << plan.columns.length;
}

}  // namespace tilewave::elementwise
