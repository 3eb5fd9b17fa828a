#include "plan/elementwise/gpu_plan.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <ostream>

#include "math/integers.hpp"
#include "plan/elementwise/gpu_tile.hpp"

namespace tilewave::elementwise {
namespace {

using std::int64_t;

constexpr int64_t chunk = 16;
constexpr int no_padding = 31;

/// Every GPU allows a block this much. More would leave too few blocks on a multiprocessor to hide their
/// barriers.
constexpr int most_shared_bytes = 64 * 1024;

/// In elements for each multiprocessor. Beyond the first, starting so many threads takes longer than short
/// runs do; beyond the second, the threads no longer all run at once.
constexpr int64_t most_tiny_elements = 512;
constexpr int64_t most_small_elements = 8192;

Scale scale_of(const Problem& problem, const GpuDescription& gpu) {
  if (problem.serves_any_size) return Scale::large;
  int64_t elements = 1;
  for (const auto& axis : problem.axes) elements *= axis.extent;
  if (elements <= most_tiny_elements * gpu.multiprocessors) return Scale::tiny;
  return elements <= most_small_elements * gpu.multiprocessors ? Scale::small : Scale::large;
}

/// Places an input's box at `start` of shared memory, and moves `start` past it.
Stage stage_of(const Lines& lines, int operand, int phase, int64_t width, int64_t height, int64_t& start) {
  const Walk& walk = lines.walk;
  const int64_t step = lines.first.strides[operand];
  const int64_t strip_step = std::abs(lines.strip_step(operand));
  const int64_t reach = width + lines.most_shift();
  const int64_t columns = lines.joins() ? lines.first.extent : reach;
  const int64_t all_depths = (lines.joins() ? lines.second : lines.others[0]).extent;
  const int64_t depths = std::min(all_depths, lines.joins() ? reach / columns + 2 : height);
  int64_t strip_bytes = (depths - 1) * strip_step + size_of(walk.operands[operand].type);

  const bool is_one_strip = step > 0 && step <= 2 * strip_bytes && depths == all_depths;
  if (is_one_strip) strip_bytes += (columns - 1) * step;
  std::uint64_t starts = phase | step;
  if (depths < all_depths) starts |= strip_step * (lines.joins() ? 1 : depths);
  for (int axis = walk.row_rank; axis < walk.rank; ++axis) starts |= lines.others[axis].strides[operand];
  const bool is_aligned = starts % chunk == 0 && lines.strip_step(operand) > 0;
  const int64_t chunks = ceil_div(strip_bytes + (is_aligned ? 0 : chunk - 1), chunk);
  const int64_t pitch = is_one_strip ? step : chunks * chunk + (step & (chunk - 1));

  const int64_t guard = round_up(walk.run * (lines.joins() ? strip_step : walk.realigns ? pitch : 0), chunk);
  // Strips at an odd pitch already spread a warp over the banks, and padding would only bunch them again.
  const int stride_bits = std::countr_zero<std::uint64_t>(walk.run * (lines.joins() ? 1 : pitch));
  const bool is_spread = stride_bits <= 4 && !lines.joins() && !is_one_strip;
  const int pad_shift = is_spread ? no_padding : std::max(7, stride_bits);
  const int64_t bytes =
      (lines.joins() ? 2 : 1) * guard + chunk + (is_one_strip ? chunks * chunk : columns * pitch);
  const Stage stage{static_cast<unsigned>(start),
                    static_cast<unsigned>(guard),
                    static_cast<unsigned>(pitch),
                    static_cast<unsigned>(pad_shift),
                    is_one_strip,
                    Divisor(chunks)};
  start += round_up(bytes + (bytes >> pad_shift) * chunk, chunk);
  return stage;
}

GpuPlan plan_lines(const Problem& problem, Lines lines, const PerOperand<int>& phases, int64_t most_threads) {
  const TileShape shape = choose_tile(lines, problem.expression, most_threads);
  GpuPlan plan;
  Geometry& geometry = plan.arguments.geometry;
  geometry.rows = shape.rows;
  plan.walk = lines.walk;
  Walk& walk = plan.walk;
  const int64_t runs_across = shape.across * (walk.runs_go_down ? 1 : walk.runs);
  const int64_t height = shape.down * (walk.runs_go_down ? walk.runs : 1);
  geometry.length = lines.length();
  geometry.period = Divisor(lines.first.extent);
  geometry.threads_across = Divisor(shape.across);
  geometry.threads_down = static_cast<int>(shape.down);
  geometry.tiles_across = Divisor(ceil_div(lines.run_count(), runs_across));
  const int64_t first_rows = ceil_div<int64_t>(geometry.rows, walk.run * walk.runs) * walk.run;
  geometry.tiles_down =
      Divisor(walk.spaces_rows ? ceil_div(first_rows, shape.down) : ceil_div<int64_t>(geometry.rows, height));
  plan.threads = static_cast<int>(round_up<int64_t>(shape.across * shape.down, 32));
  int64_t planes = 1;
  for (int axis = 0; axis < walk.rank; ++axis) {
    plan.arguments.axes[axis].extent = Divisor(lines.others[axis].extent);
    std::ranges::copy(lines.others[axis].strides, plan.arguments.axes[axis].strides);
    if (axis >= walk.row_rank) planes *= lines.others[axis].extent;
  }
  plan.arguments.planes = Divisor(planes);
  plan.blocks = planes * static_cast<int64_t>(geometry.tiles_across.value() * geometry.tiles_down.value());

  // Tiles reach a little past the end of the lines and rows, which the result's span bounds.
  constexpr int64_t narrow_span = Divisor::narrow_limit - (1 << 20);
  int64_t shared_bytes = 0;
  for (int operand = 0; operand <= walk.inputs; ++operand) {
    const ByteSpan span = problem.span_of(operand);
    const int read_bytes = walk.run * problem.size_of(operand) + 2 * word_margin(walk.operands[operand]);
    walk.wide |= span.size() > narrow_span;
    plan.arguments.operands[operand] = {.origin = -span.begin,
                                        .word_starts = std::max<int64_t>(span.size() + 1 - read_bytes, 0)};
    plan.arguments.steps[operand] = {.last = span.size() - problem.size_of(operand),
                                     .step = lines.first.strides[operand],
                                     .wrap_step = lines.second.strides[operand]};
    if (walk.operands[operand].access != Access::staged) continue;
    plan.arguments.steps[operand].stage =
        stage_of(lines, operand, phases[operand], runs_across * walk.run, height, shared_bytes);
  }
  plan.shared_bytes = static_cast<int>(shared_bytes);
  return plan;
}

}  // namespace

GpuPlan plan_for_gpu(const Problem& problem, const PerOperand<int>& phases, const GpuDescription& gpu) {
  const Scale scale = scale_of(problem, gpu);
  const Lines lines = choose_lines(problem, phases, scale, scale == Scale::large);
  for (const int most_threads : {most_walk_threads, most_walk_threads / 2}) {
    const GpuPlan plan = plan_lines(problem, lines, phases, most_threads);
    if (plan.shared_bytes <= most_shared_bytes) return plan;
  }
  return plan_lines(problem, choose_lines(problem, phases, scale, false), phases, most_walk_threads);
}

const char* access_name(Access access) {
  constexpr const char* names[] = {"number", "constant", "dense", "reversed", "gathered", "staged"};
  return names[static_cast<int>(access)];
}

std::ostream& operator<<(std::ostream& out, const GpuPlan& plan) {
  const Walk& walk = plan.walk;
  const Geometry& geometry = plan.arguments.geometry;
  out << plan.blocks << " blocks of " << geometry.threads_down << " x " << geometry.threads_across.value()
      << " threads, each with " << walk.runs << (walk.realigns ? " realigned" : "") << " runs of " << walk.run
      << (walk.runs_go_down ? " down" : " across") << (walk.starts_outside ? ", outer axes first" : "")
      << "; inputs:";
  for (int operand = 1; operand <= walk.inputs; ++operand) {
    const OperandWalk& input = walk.operands[operand];
    out << (operand > 1 ? ", " : " ") << access_name(input.access) << (input.wraps ? " across two axes" : "")
        << (input.repeats && input.access != Access::number ? " once" : "");
  }
  return out;
}

}  // namespace tilewave::elementwise
