#include "plan/attention/gpu_cost.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "plan/attention/gpu_tilings.hpp"

namespace tilewave::attention_plan {
namespace {

/// Two limits, which hide each other the better the more they differ.
double overlapped(double a, double b) { return std::sqrt(a * a + b * b); }

double real(std::int64_t count) { return static_cast<double>(count); }

}  // namespace

std::int64_t typical(const Problem& problem, std::int64_t length) {
  return problem.form == Form::packed ? ceil_div(length, std::max<std::int64_t>(problem.batch, 1)) : length;
}

int team_bytes_for(const Problem& problem, const AttentionTiling& tiling, KeySplit split) {
  int stages = tiling.stages;
  const std::int64_t stage_keys = std::int64_t{tiling.keys} * split.count();
  while (!tiling.uses_warpgroups() && stages > 1 && problem.keys <= (stages - 1) * stage_keys) --stages;
  return tiling.team_bytes(size_of(problem.type), stages, split.joined() > 1);
}

// All constants are microseconds for one of what they multiply.
GpuCost::GpuCost(const Problem& problem, const AttentionTiling& tiling, int tile_heads,
                 const GpuDescription& gpu)
    : problem_(problem), tiling_(tiling), gpu_(gpu) {
  const std::int64_t batch = std::max<std::int64_t>(problem.batch, 1);
  const std::int64_t queries = typical(problem, problem.queries);
  const std::int64_t keys = typical(problem, problem.keys);
  const std::int64_t tiles = ceil_div<std::int64_t>(queries * tile_heads, tiling.rows);
  const std::int64_t tile_queries = std::min<std::int64_t>(queries, ceil_div(tiling.rows, tile_heads));
  const std::int64_t reach = std::min(keys, problem.before + problem.after + tile_queries);
  works_ = batch * (problem.heads / tile_heads) * tiles * ceil_div(problem.value_dim, tiling.value_columns);
  steps_ = std::max<std::int64_t>(ceil_div<std::int64_t>(reach, tiling.keys), 1);
  mean_steps_ = real(steps_);
  if (problem.after == 0 && tiles > 1) {
    const double mean_keys = std::max(real(keys) - real(queries - tile_queries) / 2, real(keys) / 2);
    mean_steps_ = std::min(mean_steps_, mean_keys / tiling.keys + 0.5);
  }
  tile_rows_ = real(std::min<std::int64_t>(queries * tile_heads, tiling.rows));

  const int size = size_of(problem.type);
  const double row_megabytes = 1e-6 * (problem.key_dim + problem.value_dim) * size;
  query_megabytes_ = real(batch) * real(problem.heads) * real(queries) * row_megabytes;
  const double seen_keys = real(std::min(keys, reach + queries));
  const double megabytes =
      query_megabytes_ + real(batch) * real(problem.kv_heads) * seen_keys * row_megabytes;
  // What first comes into the L2 cache has to wait while earlier results leave it.
  memory_ = 0.354 * megabytes + 0.16 * std::min(megabytes, 40.0);

  const bool has_biases = problem.mask_type && problem.mask_type != DType::boolean;
  const double width = (tiling.key_columns + tiling.value_columns) / 128.0;
  if (tiling.uses_warpgroups()) {
    // A third warpgroup hides more of the softmax.
    const double softmax = (tiling.warps == 12 ? 0.666 : 0.944) + (tiling.bias_size > 0 ? 0.57
                                                                   : has_biases         ? 1.7
                                                                                        : 0);
    const double height = tiling.rows / 128.0;
    alone_ = {(0.19 + 0.35 * width) * height,
              0.19 + height * tiling.keys / 128 * overlapped(0.509 * width, softmax)};
    return;
  }
  const double strips = tiling.warp_rows() / 16.0;
  const double scores = strips * tiling.keys / 32;
  const double softmax = scores * (has_biases ? 3.7 : 1);
  const double products = scores * width;
  const double copies = tiling.keys / 64.0 * width * size / tiling.warps;
  alone_ = {0.61 + 0.41 * width * strips,
            0.15 + 0.21 * softmax + (size == 4 ? 1.1 : 0.051) * products + 0.14 * copies};
  crowded_ = {0.049 + 0.095 * width * strips,
              0.0044 + 0.013 * softmax + (size == 4 ? 0.27 : 0.028) * products + 0.038 * copies};
}

double GpuCost::rounds(double work, double places) const {
  // Unequal work ends with its lightest, which fills most gaps.
  return mean_steps_ < real(steps_) ? work / places + 0.3 : std::ceil(work / places);
}

double GpuCost::microseconds(KeySplit split) const {
  const double splits = split.count();
  const double longest = std::ceil(real(steps_) / splits);
  const double mean = mean_steps_ < real(steps_) ? std::max(mean_steps_ / splits, 1.0) : longest;
  const double blocks = real(works_) * split.blocks * split.merged;
  // Where lengths differ, some wait for the longest work.
  const bool is_ragged = problem_.kv_lengths || problem_.form == Form::packed;
  double beside = is_ragged ? 0.1 * longest * alone_.step : 0;
  if (split.merged > 1)
    beside += 2.3 + split.merged * (0.006 + 0.89 * query_megabytes_ / size_of(problem_.type));
  if (tiling_.uses_warpgroups()) {
    const double busy = std::max(alone_.of(longest), rounds(blocks, gpu_.multiprocessors) * alone_.of(mean));
    return 8.4 + overlapped(busy, 0.71 * memory_) + beside;
  }

  const int bytes = split.teams * team_bytes_for(problem_, tiling_, split) + tiling_.bytes_beside_teams();
  if (bytes > gpu_.shared_bytes_per_block) return std::numeric_limits<double>::infinity();
  const int by_registers = tiling_.warps == 1 ? 12 / split.teams : tiling_.resident;
  const int resident =
      std::clamp(gpu_.shared_bytes_per_multiprocessor / (bytes + reserved_bytes), 1, by_registers);
  // Large clusters leave some multiprocessors of each group unused.
  const double multiprocessors = gpu_.multiprocessors * (split.blocks > 2 ? 0.85 : 1);
  const double waves = rounds(blocks, multiprocessors * resident);
  const double latency = std::max(alone_.of(longest), waves * alone_.of(mean));
  const double warps = std::max(rounds(blocks, multiprocessors), 1.0) * split.teams * tiling_.warps;
  const double busy = overlapped(latency, warps * crowded_.of(mean));
  if (split.joined() > 1) {
    const int joining_warps = tiling_.warps == 1 ? split.teams : tiling_.warps * split.blocks;
    const double passes = std::ceil(tile_rows_ * tiling_.value_columns / (128 * joining_warps));
    beside += std::max(waves, 1.0) * (0.05 + (split.blocks > 1 ? 0.86 : 0) + 0.42 * passes);
  }
  // A last wave has too few blocks to keep the memory busy, and large clusters crowd together.
  if (blocks > multiprocessors * resident) beside += 0.033 * memory_ / waves;
  return 5.9 + std::sqrt(overlapped(busy * busy, memory_ * memory_)) * (split.blocks > 2 ? 1.02 : 1) + beside;
}

}  // namespace tilewave::attention_plan
