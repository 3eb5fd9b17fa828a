#include "plan/attention/gpu_plan.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "core/text.hpp"

namespace tilewave::attention_plan {
namespace {

/// Keeps the quickest of the choices that it is shown.
class Search {
 public:
  Search(const Problem& problem, const GpuDescription& gpu) : problem_(problem), gpu_(gpu) {}

  /// With each split that might pay.
  void consider(const AttentionTiling& tiling, int tile_heads) {
    const GpuCost cost(problem_, tiling, tile_heads, gpu_);
    const std::int64_t full = std::int64_t{gpu_.multiprocessors} * (tiling.uses_warpgroups() ? 1
                                                                    : tiling.warps == 1      ? 4
                                                                                             : 2);
    // More than several works for each place gain nothing, and their partial results take memory.
    const std::int64_t most = std::min(16 * full / cost.works(), cost.steps() + cost.steps() / 2);
    const auto time = [&](KeySplit split) {
      if (split.count() > std::max<std::int64_t>(most, 1)) return;
      const double microseconds = cost.microseconds(split);
      if (microseconds >= least_) return;
      least_ = microseconds;
      best_ = {tiling, tile_heads, split};
    };
    const int most_blocks = gpu_.architecture == 90 && !tiling.uses_warpgroups() ? KeySplit::most_blocks : 1;
    time({});
    if (most < 2) return;
    for (int teams = tiling.warps == 1 ? 2 : 1; teams <= tiling.most_teams(); teams *= 2) {
      for (int blocks = 1; blocks <= most_blocks; blocks *= 2) time({teams, blocks});
    }
    for (int teams = 1; teams <= tiling.most_teams(); teams *= 4) {
      for (const int half_waves : {1, 2, 4, 8}) {
        const std::int64_t merged =
            std::min(half_waves * full / (2 * teams * cost.works()), cost.steps() / teams);
        if (merged > 1) time({.teams = teams, .merged = static_cast<int>(merged)});
      }
    }
  }

  GpuChoice choice() const {
    // A survey takes a few microseconds, and what it saves grows with the rest.
    constexpr double worth_a_survey = 40;
    GpuChoice choice = best_;
    choice.surveys = problem_.mask_type && (problem_.mask_type == DType::boolean || least_ > worth_a_survey);
    return choice;
  }

 private:
  const Problem& problem_;
  const GpuDescription& gpu_;
  GpuChoice best_{};
  double least_ = std::numeric_limits<double>::infinity();
};

}  // namespace

GpuPlan gpu_plan_for(const Problem& problem, const GpuChoice& choice, const GpuDescription& gpu) {
  GpuPlan plan{choice};
  const auto& [tiling, tile_heads, split, surveys] = choice;
  const int size = size_of(problem.type);
  plan.team_bytes = team_bytes_for(problem, tiling, split);
  // Blocks of one warp on narrow heads would end faster than the GPU starts them.
  const bool is_brief = tiling.warps == 1 && std::max(tiling.key_columns, tiling.value_columns) * size <= 128;
  plan.teams = split.joined() == 1 && is_brief ? 2 : split.teams;

  const bool is_packed = problem.form == Form::packed;
  const std::int64_t sequence_units = problem.heads / tile_heads;
  const std::int64_t tiles =
      ceil_div<std::int64_t>(typical(problem, problem.queries) * tile_heads, tiling.rows);
  plan.row_tiles = is_packed ? problem.queries * tile_heads / tiling.rows + problem.batch + 2 : tiles;
  plan.units = is_packed ? sequence_units : problem.batch * sequence_units;
  // Sequences that share a head's mask find it in the L2 cache if they run together.
  plan.heads_first = problem.mask.batch != 0 || problem.mask.head == 0;

  const bool is_unforeseen = surveys || problem.kv_lengths || is_packed;
  const bool is_uneven =
      is_unforeseen || (tiles > 1 && (problem.before < unlimited || problem.after < unlimited));
  if (tiles == 1) {
    plan.section_units = sequence_units;  // Heads may well be neighbours in memory.
  } else if (is_uneven && !is_packed) {
    const std::int64_t head_bytes = problem.keys * (problem.key_dim + problem.value_dim) * size;
    // Heads that share a mask take equal times, so more of them together end more evenly.
    const std::int64_t room =
        std::int64_t{gpu.l2_bytes} / 3 * (problem.mask_type && problem.mask.head == 0 ? 8 : 1);
    const std::int64_t kv_heads = std::max<std::int64_t>(room / std::max<std::int64_t>(head_bytes, 1), 1);
    plan.section_units =
        ceil_div(plan.units, ceil_div(plan.units, kv_heads * (problem.group() / tile_heads)));
  }
  const int parts = ceil_div(problem.value_dim, tiling.value_columns);
  plan.works = round_up(plan.units, plan.section_units) * plan.row_tiles * parts * split.count();
  plan.blocks = tiling.uses_warpgroups() ? std::min<std::int64_t>(plan.works, gpu.multiprocessors)
                                         : ceil_div<std::int64_t>(plan.works, plan.teams);
  // Drawing costs a launch to reset the count. One section is in order of weight, and is dealt as evenly.
  plan.draws_work = tiling.uses_warpgroups() && plan.works > plan.blocks &&
                    (is_unforeseen || (is_uneven && plan.section_units < plan.units));
  return plan;
}

GpuPlan choose_gpu_plan(const Problem& problem, Alignments alignments, const GpuDescription& gpu) {
  const std::int64_t queries = typical(problem, problem.queries);
  // Sharing tiles fills those of short sequences, but each head of a tile has its own copy of a mask's bits.
  const bool shares =
      queries <= (problem.mask_type ? 64 : 512) && problem.queries * problem.group() <= most_works;
  const int group = shares ? static_cast<int>(problem.group()) : 1;
  const std::int64_t rows = queries * group;
  // One tensor copy brings whole queries.
  const int copied_heads = std::gcd(group, 64);
  const bool has_warpgroups = suits_warpgroups(problem, alignments, gpu);
  // A model that generates must keep its kernel as the keys grow. A packed sequence may be far from the mean.
  const bool is_generating = queries <= 16 && problem.keys > problem.queries;
  const bool is_free = rows > 16 && !is_generating && problem.form != Form::packed;
  const bool fills_warpgroups = has_warpgroups && queries * copied_heads > 64;

  Search search(problem, gpu);
  if (fills_warpgroups || (has_warpgroups && is_free && rows > 32)) {
    const bool streams = streams_biases(problem, alignments, copied_heads);
    for (const TileShape shape : warpgroup_shapes(problem, streams)) {
      search.consider(warpgroup_tiling(problem, shape, streams), copied_heads);
      if (is_generating) break;
    }
  }
  if (is_free) {
    for (int tile_rows = 16; tile_rows <= 128 && tile_rows < 2 * rows; tile_rows *= 2)
      search.consider(warp_tiling(problem, tile_rows, gpu), group);
  } else if (!fills_warpgroups) {
    search.consider(warp_tiling(problem, rows, gpu), group);
  }
  return gpu_plan_for(problem, search.choice(), gpu);
}

std::string GpuPlan::describe() const {
  return text(tiling.uses_warpgroups() ? "warpgroups" : "warps", " on tiles of ", tiling.rows, " rows by ",
              tiling.keys, " keys", tile_heads > 1 ? text(", with ", tile_heads, " heads in a tile") : "",
              split.count() > 1 ? text(", over ", split.count(), " ranges of keys") : "", ": ", works,
              " works on ", blocks, " blocks");
}

}  // namespace tilewave::attention_plan
