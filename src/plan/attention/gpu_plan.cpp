#include "plan/attention/gpu_plan.hpp"

#include <algorithm>
#include <numeric>

#include "core/text.hpp"
#include "plan/attention/gpu_tilings.hpp"

namespace tilewave::attention_plan {
namespace {

/// The lengths of packed sequences are on the device, so plans go by their mean.
std::int64_t typical(const Problem& problem, std::int64_t length) {
  return problem.form == Form::packed ? ceil_div(length, std::max<std::int64_t>(problem.batch, 1)) : length;
}

/// The most keys that the rows of a typical tile see.
std::int64_t reach(const Problem& problem, std::int64_t tile_queries) {
  const std::int64_t queries = std::min(tile_queries, typical(problem, problem.queries));
  return std::min(typical(problem, problem.keys), problem.before + problem.after + queries);
}

bool suits_warpgroups(const Problem& problem, Alignments alignments) {
  const auto suits = [](const Strides& strides, int alignment, std::int64_t rows) {
    return suits_tensor_copies(strides, alignment) && (strides.row != 0 || rows == 1);
  };
  // A copy from a paged cache stays within a page, and one warp starts those of a step.
  return problem.keys > 0 && (problem.form != Form::paged || problem.page_size % 8 == 0) &&
         (problem.q.head != 0 || problem.heads == 1) && suits(problem.q, alignments.q, problem.queries) &&
         suits(problem.k, alignments.k, problem.keys) && suits(problem.v, alignments.v, problem.keys);
}

/// How many pieces of work the GPU runs at once.
std::int64_t places_for(const Problem& problem, const AttentionTiling& tiling, const GpuDescription& gpu) {
  if (tiling.uses_warpgroups()) return gpu.multiprocessors;
  const int by_memory = gpu.shared_bytes_per_multiprocessor /
                        (tiling.shared_bytes(size_of(problem.type), tiling.stages) + reserved_bytes);
  // More blocks of lone warps would fit, but they would move no more bytes.
  const int most = tiling.warps == 1 ? 4 : tiling.resident;
  return std::int64_t{gpu.multiprocessors} * std::clamp(by_memory, 1, most) * tiling.teams;
}

/// Splits keys so that the works fill a whole number of waves, or else leaves them whole.
int splits_for(const Problem& problem, const AttentionTiling& tiling, std::int64_t works, std::int64_t steps,
               const GpuDescription& gpu) {
  const std::int64_t places = places_for(problem, tiling, gpu);
  // In steps: to start and end a work, to start a merge, and for each split that it reads.
  constexpr double start = 2;
  constexpr double merge = 3;
  constexpr double merged_split = 1.0 / 16;
  // Lone warps wait for memory, which half of them can keep busy.
  const double least_wave = tiling.warps == 1 ? 0.5 : 1;
  // Where lengths differ, some wait for the longest work.
  const double straggling = problem.kv_lengths || problem.form == Form::packed ? 0.25 : 0;
  const auto cost = [&](std::int64_t splits) {
    const double last_wave = static_cast<double>(works * splits % places) / static_cast<double>(places);
    const std::int64_t full_waves = works * splits / places;
    const double waves =
        static_cast<double>(full_waves) + (last_wave > 0 ? std::max(last_wave, least_wave) : 0);
    return (waves + straggling) * (static_cast<double>(ceil_div(steps, splits)) + start) +
           (splits > 1 ? merge + merged_split * static_cast<double>(splits) : 0);
  };
  std::int64_t best = 1;
  for (const int half_waves : {1, 2, 4, 6, 8}) {
    const std::int64_t most = std::min(half_waves * places / 2 / works, steps);
    if (most < 2) continue;
    const std::int64_t splits = ceil_div(steps, ceil_div(steps, most));
    // The partial results of many rows cost memory and time that this does not count.
    if (cost(splits) < cost(best) * (tiling.warps == 1 ? 0.97 : 0.85)) best = splits;
  }
  return static_cast<int>(best);
}

}  // namespace

bool suits_tensor_copies(const Strides& strides, int alignment) {
  const std::int64_t bits = strides.batch | strides.head | strides.row;
  return alignment == 16 && strides.column == 2 && bits % 16 == 0 && bits >> 40 == 0;
}

GpuPlan gpu_plan_for(const Problem& problem, const AttentionTiling& tiling, int tile_heads, int splits,
                     const GpuDescription& gpu) {
  GpuPlan plan{.tiling = tiling, .tile_heads = tile_heads};
  const bool is_packed = problem.form == Form::packed;
  const std::int64_t sequence_units = problem.heads / tile_heads;
  const std::int64_t sequence_tiles =
      ceil_div<std::int64_t>(typical(problem, problem.queries) * tile_heads, tiling.rows);
  const int parts = ceil_div(problem.value_dim, tiling.value_columns);
  const std::int64_t steps =
      ceil_div<std::int64_t>(reach(problem, ceil_div(tiling.rows, tile_heads)), tiling.keys);
  const std::int64_t whole_works =
      std::max<std::int64_t>(problem.batch, 1) * sequence_units * sequence_tiles * parts;
  plan.splits = splits > 0 ? splits : splits_for(problem, tiling, whole_works, steps, gpu);
  plan.stages =
      tiling.uses_warpgroups()
          ? tiling.stages
          : static_cast<int>(std::clamp<std::int64_t>(
                ceil_div(ceil_div<std::int64_t>(problem.keys, tiling.keys), std::int64_t{plan.splits}), 1,
                tiling.stages));
  plan.row_tiles =
      is_packed ? problem.queries * tile_heads / tiling.rows + problem.batch + 2 : sequence_tiles;
  plan.units = is_packed ? sequence_units : problem.batch * sequence_units;

  const bool is_uneven = problem.before < unlimited || problem.after < unlimited || problem.mask_type ||
                         problem.kv_lengths || is_packed;
  if (sequence_tiles == 1) {
    plan.section_units = sequence_units;  // Heads may well be neighbours in memory.
  } else if (is_uneven && !is_packed) {
    const std::int64_t head_bytes =
        problem.keys * (problem.key_dim + problem.value_dim) * size_of(problem.type);
    // Heads that share a mask take equal times, so more of them together end more evenly.
    const std::int64_t room =
        std::int64_t{gpu.l2_bytes} / 3 * (problem.mask_type && problem.mask.head == 0 ? 8 : 1);
    const std::int64_t kv_heads = std::max<std::int64_t>(room / std::max<std::int64_t>(head_bytes, 1), 1);
    plan.section_units =
        ceil_div(plan.units, ceil_div(plan.units, kv_heads * (problem.group() / tile_heads)));
  }
  plan.works = round_up(plan.units, plan.section_units) * plan.row_tiles * parts * plan.splits;
  plan.blocks = tiling.uses_warpgroups() ? std::min<std::int64_t>(plan.works, gpu.multiprocessors)
                                         : ceil_div<std::int64_t>(plan.works, tiling.teams);
  plan.draws_work = tiling.uses_warpgroups() && is_uneven && plan.works > plan.blocks;
  return plan;
}

GpuPlan choose_gpu_plan(const Problem& problem, Alignments alignments, const GpuDescription& gpu) {
  const std::int64_t queries = typical(problem, problem.queries);
  // Sharing tiles fills those of short sequences, but each head of a tile has its own copy of a mask's bits.
  const bool shares =
      queries <= (problem.mask_type ? 64 : 512) && problem.queries * problem.group() <= most_works;
  const int group = shares ? static_cast<int>(problem.group()) : 1;
  if (gpu.architecture == 90 && problem.type != DType::float32 &&
      std::max(problem.key_dim, problem.value_dim) <= widest_warpgroup_head &&
      suits_warpgroups(problem, alignments)) {
    // One tensor copy brings whole queries.
    const int tile_heads = std::gcd(group, 64);
    if (const std::int64_t rows = queries * tile_heads; rows > 64) {
      const AttentionTiling tiling = warpgroup_tiling(problem, rows, reach(problem, 128 / tile_heads));
      return gpu_plan_for(problem, tiling, tile_heads, 0, gpu);
    }
  }
  return gpu_plan_for(problem, warp_tiling(problem, queries * group, gpu), group, 0, gpu);
}

std::string GpuPlan::describe() const {
  return text(tiling.uses_warpgroups() ? "warpgroups" : "warps", " on tiles of ", tiling.rows, " rows by ",
              tiling.keys, " keys", tile_heads > 1 ? text(", with ", tile_heads, " heads in a tile") : "",
              splits > 1 ? text(", over ", splits, " ranges of keys") : "", ": ", works, " works on ", blocks,
              " blocks");
}

}  // namespace tilewave::attention_plan
