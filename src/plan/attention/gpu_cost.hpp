// What the GPU's planner chooses among, and how long each choice takes.
#pragma once

#include <cstdint>

#include "math/attention_tiling.hpp"
#include "plan/attention/problem.hpp"
#include "plan/gpu.hpp"

namespace tilewave::attention_plan {

/// How a tile's keys are cut into ranges that run side by side. Those of a block or a cluster are joined in
/// shared memory, and a second kernel merges the rest.
struct KeySplit {
  static constexpr int most_blocks = 8;

  int teams = 1;   ///< Of a block. More than one need a tiling of lone warps.
  int blocks = 1;  ///< Of a cluster. More than one need sm_90 and a tiling of warps.
  int merged = 1;

  int joined() const { return teams * blocks; }
  int count() const { return joined() * merged; }
};

struct GpuChoice {
  AttentionTiling tiling;
  int tile_heads = 1;  ///< The heads of a group that share the rows of a tile.
  KeySplit split;
  bool surveys = false;  ///< Whether a first pass looks at the mask. One of bools needs it.
};

/// The lengths of packed sequences are on the device, so plans go by their mean.
std::int64_t typical(const Problem& problem, std::int64_t length);

/// Of shared memory, for a team.
int team_bytes_for(const Problem& problem, const AttentionTiling& tiling, KeySplit split);

/// The time of a problem in one tiling. It is a fit to an H100, and mostly within a tenth of the truth there.
class GpuCost {
 public:
  GpuCost(const Problem& problem, const AttentionTiling& tiling, int tile_heads, const GpuDescription& gpu);

  /// Infinite if the split's teams do not fit a block.
  double microseconds(KeySplit split) const;

  /// These two are before any split.
  std::int64_t works() const { return works_; }
  std::int64_t steps() const { return steps_; }

 private:
  /// What a work takes.
  struct Pace {
    double start, step;

    double of(double steps) const { return start + steps * step; }
  };

  /// The rounds that `places` need for some equal or unequal work.
  double rounds(double work, double places) const;

  const Problem& problem_;
  const AttentionTiling& tiling_;
  const GpuDescription& gpu_;
  std::int64_t works_, steps_;
  double mean_steps_;
  double tile_rows_;  ///< Those that a sequence fills.
  double query_megabytes_;
  double memory_;   ///< The time to move every array once.
  Pace alone_;      ///< With a multiprocessor to itself.
  Pace crowded_{};  ///< What a warp takes from the others of its multiprocessor.
};

}  // namespace tilewave::attention_plan
