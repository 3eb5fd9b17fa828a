#include "plan/matmul/gpu_plan.hpp"

#include <algorithm>
#include <numeric>

#include "core/text.hpp"
#include "plan/matmul/gpu_cost.hpp"
#include "plan/matmul/gpu_tilings.hpp"

namespace tilewave::matmul_plan {
namespace {

/// Kernels count the depth of a piece of work in an int.
constexpr std::int64_t longest_split = 1 << 30;

/// The limits of an epilogue in the product's own kernel: on Expression::work, on that for all the results
/// that a thread holds in registers, and on the bytes of one result's sides.
constexpr int most_light_work = 160;
constexpr int most_unrolled_work = 4096;
constexpr int most_light_bytes = 12;

bool is_readable(const Problem& problem, Role role) {
  return problem[role].type == problem.type &&
         problem.alignment(role, problem[role]) >= size_of(problem.type);
}

bool is_aligned(const Problem& problem, Role role) {
  const Lines stored = problem[role].as_stored();
  return is_readable(problem, role) && stored.is_dense() && problem.alignment(role, stored) == 16;
}

bool has_tensor_map(const Problem& problem, Role role) {
  constexpr std::int64_t longest_stride = std::int64_t{1} << 40;
  const Lines stored = problem[role].as_stored();
  const std::int64_t stride = matrix_stride(problem, role);
  std::int64_t last_matrix = 0;
  for (const MatrixAxis& axis : problem.batch) {
    if (axis.strides[role] < 0) return false;
    last_matrix += (axis.extent - 1) * (axis.strides[role] / stride);
  }
  return is_aligned(problem, role) && (stored.count == 1 || stored.line_stride > 0) &&
         std::max(stored.line_stride, stride) < longest_stride && last_matrix < longest_split;
}

/// Whether a factor is packed, in each of the ways worth considering.
std::vector<bool> packings(const Problem& problem, Role role, const MatmulTiling& tiling) {
  if (role == b && packs_terms(tiling, problem.type)) return {true};
  if (tiling.method == MatmulMethod::warpgroups) return {!has_tensor_map(problem, role)};
  if (tiling.method != MatmulMethod::warps || !is_readable(problem, role))
    return {!is_readable(problem, role)};
  if (is_aligned(problem, role)) return {false};
  const Lines stored = problem[role].as_stored();
  // Narrow copies take many registers, of which the large tiles have few to spare.
  const bool is_too_narrow =
      !tiling.in_doubles && problem.alignment(role, stored) < 8 && tiling.rows * tiling.columns > 64 * 64;
  return is_too_narrow || !stored.is_dense() ? std::vector{true} : std::vector{true, false};
}

/// Splitting pays only while tiles are too few to occupy the GPU.
std::vector<std::int64_t> split_counts(const Problem& problem, const MatmulTiling& tiling,
                                       const GpuDescription& gpu) {
  const std::int64_t least = ceil_div(problem.depth(), longest_split);
  const std::int64_t slots = std::int64_t{gpu.multiprocessors} * tiling.resident * tiling.tiles_per_block();
  const std::int64_t filling = slots / tile_count(problem, tiling);
  const std::int64_t most =
      problem.depth() / (tiling.depth * (tiling.method == MatmulMethod::fragments ? tiling.across : 4));
  std::vector<std::int64_t> counts{least};
  for (std::int64_t count = std::min(filling, most); count > least && counts.size() < 5; count /= 2)
    counts.push_back(count);
  for (const int turns : {2, 3}) {
    const std::int64_t count = turns * slots / tile_count(problem, tiling);
    if (filling <= 2 && count <= most && count > least && std::ranges::count(counts, count) == 0)
      counts.push_back(count);
  }
  return counts;
}

/// Settles what follows from the other choices. False if the plan does not fit the GPU.
bool complete(GpuPlan& plan, const Problem& problem, const GpuDescription& gpu) {
  MatmulTiling& tiling = plan.tiling;
  plan.split_depth = round_up<std::int64_t>(ceil_div(problem.depth(), plan.splits), tiling.depth);
  plan.splits = ceil_div(problem.depth(), plan.split_depth);
  const Lines& result = problem[out];
  plan.joins = plan.splits > 1 || !is_light(problem);
  if (!tiling.uses_shared_tiles()) return tiling.shared_bytes(problem.type) <= gpu.shared_bytes_per_block;

  // The tile layer stores no element that is not aligned to its size, and rounds no double to 16 bits.
  plan.joins |= problem.alignment(out, result) < size_of(result.type) ||
                (problem.type == DType::float64 && size_of(problem.product_type()) == 2);
  tiling.staged =
      !plan.joins && size_of(problem.type) == 2 && size_of(problem.product_type()) == 2 && result.is_dense();
  const int unrolled_results = tiling.rows * tiling.columns / (32 * tiling.warps());
  plan.joins |= !tiling.staged && unrolled_results * problem.epilogue.work() > most_unrolled_work;

  tiling.pads_b = !problem[b].runs_along_lines() && tiling.padded(tiling.columns) > tiling.columns;
  // Only the widest tiles are so short of stages that it pays to compile another kernel for a single turn.
  tiling.is_persistent =
      tiling.method == MatmulMethod::warpgroups &&
      (!tiling.staged || tiling.columns <= 128 || tile_count(problem, tiling) > gpu.multiprocessors);
  const auto is_async = [&](Role role) {
    const Lines stored = problem[role].as_stored();
    return plan.packs(role) || problem.alignment(role, stored) >= 4;
  };
  // Loads through registers overlap with other blocks rather than with later steps.
  if (!is_async(a) || !is_async(b)) tiling.stages = 2;
  const int room =
      gpu.shared_bytes_per_block / (tiling.method == MatmulMethod::warpgroups ? tiling.resident : 1);
  while (tiling.stages > 2 && tiling.shared_bytes(problem.type) > room) --tiling.stages;
  const bool is_countable =
      tile_count(problem, tiling) * plan.splits < longest_split && problem.matrices() < longest_split / 4;
  return tiling.shared_bytes(problem.type) <= gpu.shared_bytes_per_block &&
         (is_countable || tiling.method != MatmulMethod::warpgroups);
}

}  // namespace

const char* name_of(MatmulMethod method) {
  static constexpr const char* names[] = {"warpgroups", "warps", "fragments", "dots"};
  return names[static_cast<int>(method)];
}

std::string GpuPlan::describe(DType type) const {
  return text(packs_a ? "pack a, " : "", packs_b ? "pack b, " : "", name_of(tiling.method), " on ",
              tiling.rows, 'x', tiling.columns, 'x', tiling.depth, " tiles",
              transposes ? " of the transpose" : "",
              tiling.cluster > 1 ? text(" in clusters of ", tiling.cluster) : "",
              tiling.method == MatmulMethod::dots ? text(" of ", tiling.across, " lanes") : "",
              tiling.method == MatmulMethod::fragments ? text(" of ", tiling.across, " warps") : "",
              tiling.stages > 1 ? text(" with ", tiling.stages, " stages") : "",
              tiling.has_terms(type) ? ", as bfloat16 terms" : "",
              type == DType::float32 && tiling.in_doubles ? ", in float64" : "",
              joins ? text(", join ", splits, " partial sums") : "");
}

bool is_light(const Problem& problem) {
  const elementwise::Expression& epilogue = problem.epilogue;
  int bytes = 0;
  for (int side = 0; side < problem.side_count(); ++side) {
    const Lines& lines = problem[side_role(side)];
    // Each piece that is loaded takes a register, however narrow it is.
    const int alignment = problem.alignment(side_role(side), lines);
    const int size = size_of(lines.type);
    if (!problem.is_number[side]) bytes += size * std::max(4 / alignment, 1);
  }
  // These call functions, across which no tensor core stays busy.
  const auto calls = [&](const elementwise::Step& step) {
    return is_complex(step.type) || is_complex(epilogue.type_of(step.arguments.back())) ||
           step.operation == Operation::remainder || step.operation == Operation::floor_divide;
  };
  return bytes <= most_light_bytes && epilogue.work() <= most_light_work &&
         std::ranges::none_of(epilogue.steps, calls);
}

bool is_narrow_gelu(const elementwise::Expression& epilogue, const elementwise::Step& step) {
  const auto value = epilogue.input_count() + (&step - epilogue.steps.data());
  const auto spares_it = [&](const elementwise::Step& user) {
    return std::ranges::count(user.arguments, value) == 0 ||
           (!user.operation && is_float(user.type) && size_of(user.type) == 2);
  };
  return step.operation == Operation::gelu && step.type == DType::float32 &&
         &step != &epilogue.steps.back() && std::ranges::all_of(epilogue.steps, spares_it);
}

MatmulTiling joining_tiling(std::int64_t splits) {
  const bool many = splits > 16;
  return {.method = MatmulMethod::dots,
          .rows = 1,
          .columns = 4,
          .depth = 1,
          .threads = 128,
          .resident = 6,
          .stages = many ? 8 : 4,
          .across = splits > 128 ? 32
                    : many       ? 4
                                 : 1};
}

Lines packed_lines(const Lines& original, DType type) {
  const Lines stored = original.as_stored();
  const std::int64_t bytes = stored.length * size_of(type);
  // Long lines start on a cache line, so that a tile's row touches one and not two.
  const Lines packed{type, stored.count, stored.length, round_up<std::int64_t>(bytes, bytes > 512 ? 128 : 16),
                     size_of(type)};
  return original.runs_along_lines() ? packed : packed.transposed();
}

std::int64_t matrix_stride(const Problem& problem, Role role) {
  std::int64_t stride = 0;
  for (const MatrixAxis& axis : problem.batch) stride = std::gcd(stride, axis.strides[role]);
  return stride == 0 ? 16 : stride;
}

std::vector<GpuPlan> gpu_plans(const Problem& given, const GpuDescription& gpu) {
  if (given.depth() == 0) return {{.tiling = joining_tiling(0), .splits = 0, .joins = true}};
  std::vector<GpuPlan> plans;
  for (const bool transposes : {false, true}) {
    const Problem problem = transposes ? given.transposed() : given;
    for (const MatmulTiling& tiling : gpu_tilings(problem, gpu)) {
      // It reads both factors alike, so a transpose would only scatter its results.
      if (transposes && tiling.method == MatmulMethod::fragments) continue;
      for (const bool packs_a : packings(problem, a, tiling)) {
        for (const bool packs_b : packings(problem, b, tiling)) {
          for (const std::int64_t splits : split_counts(problem, tiling, gpu)) {
            GpuPlan plan{tiling, transposes, packs_a, packs_b, splits};
            if (!complete(plan, problem, gpu)) continue;
            plan.microseconds = estimate_microseconds(problem, plan, gpu);
            plans.push_back(plan);
          }
        }
      }
    }
  }
  return plans;
}

GpuPlan choose_gpu_plan(const Problem& problem, const GpuDescription& gpu) {
  return std::ranges::min(gpu_plans(problem, gpu), {}, &GpuPlan::microseconds);
}

}  // namespace tilewave::matmul_plan
