// How attention runs on a GPU. Plans are made for every call, so making one is a few divisions.
#pragma once

#include <cstdint>
#include <string>

#include "math/attention_tiling.hpp"
#include "plan/attention/problem.hpp"
#include "plan/gpu.hpp"

namespace tilewave::attention_plan {

/// Pieces of work are numbered in 31 bits, with room for each persistent block to draw one too many.
inline constexpr std::int64_t most_works = std::int64_t{1} << 30;

/// The largest power of two, up to 16, that divides the address of each of these.
struct Alignments {
  int q = 16, k = 16, v = 16;
};

struct GpuPlan {
  AttentionTiling tiling;
  int tile_heads = 1;          ///< The heads of a group that share the rows of a tile.
  int splits = 1;              ///< The ranges of keys that run side by side, and whose results are merged.
  int stages = 1;              ///< Those of the tiling that any tile has steps for.
  std::int64_t row_tiles = 0;  ///< Of one unit.
  std::int64_t units = 0;      ///< Runs of `tile_heads` heads of one sequence, or of all if they are packed.
  std::int64_t section_units = 1;  ///< Those that are worked on together.
  std::int64_t works = 0;
  std::int64_t blocks = 0;
  bool draws_work = false;  ///< Whether persistent blocks take the next work once they are free, or in turn.

  std::string describe() const;
};

/// Of an array of 16-bit elements, whose address has this alignment.
bool suits_tensor_copies(const Strides& strides, int alignment);

GpuPlan choose_gpu_plan(const Problem& problem, Alignments alignments, const GpuDescription& gpu);

/// With a given tiling, and given `splits` unless they are 0.
GpuPlan gpu_plan_for(const Problem& problem, const AttentionTiling& tiling, int tile_heads, int splits,
                     const GpuDescription& gpu);

}  // namespace tilewave::attention_plan
