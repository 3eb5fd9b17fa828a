// How attention runs on a GPU. Each new length gets a plan, so making one takes only microseconds.
#pragma once

#include <cstdint>
#include <string>

#include "plan/attention/gpu_cost.hpp"
#include "plan/attention/gpu_tilings.hpp"

namespace tilewave::attention_plan {

/// Pieces of work are numbered in 31 bits, with room for each persistent block to draw one too many.
inline constexpr std::int64_t most_works = std::int64_t{1} << 30;

struct GpuPlan : GpuChoice {
  int teams = 1;               ///< Of a block: those of the split, or else some that have tiles of their own.
  int team_bytes = 0;          ///< Of shared memory.
  std::int64_t row_tiles = 0;  ///< Of one unit.
  std::int64_t units = 0;      ///< Runs of `tile_heads` heads of one sequence, or of all if they are packed.
  std::int64_t section_units = 1;  ///< Those that are worked on together.
  bool heads_first = true;         ///< Whether units run through the heads before the batch, or the reverse.
  std::int64_t works = 0;
  std::int64_t blocks = 0;
  bool draws_work = false;  ///< Whether persistent blocks take the next work once they are free, or in turn.

  int shared_bytes() const { return teams * team_bytes + tiling.bytes_beside_teams(); }
  std::string describe() const;
};

GpuPlan choose_gpu_plan(const Problem& problem, Alignments alignments, const GpuDescription& gpu);

GpuPlan gpu_plan_for(const Problem& problem, const GpuChoice& choice, const GpuDescription& gpu);

}  // namespace tilewave::attention_plan
