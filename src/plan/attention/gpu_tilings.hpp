// The shapes of attention's tiles on a GPU. Lengths only choose among a handful, and that of the keys has no
// say where the queries are few: so generating text compiles nothing new.
#pragma once

#include <cstdint>

#include "math/attention_tiling.hpp"
#include "plan/attention/problem.hpp"
#include "plan/gpu.hpp"

namespace tilewave::attention_plan {

/// The shared memory that the driver keeps for itself in each block.
inline constexpr int reserved_bytes = 1024;

/// The widest heads that warpgroups have the registers for.
inline constexpr int widest_warpgroup_head = 256;

/// `rows` and `keys` are those of a typical sequence, with all the heads that share its tiles.
AttentionTiling warpgroup_tiling(const Problem& problem, std::int64_t rows, std::int64_t keys);
AttentionTiling warp_tiling(const Signature& signature, std::int64_t rows, const GpuDescription& gpu);

}  // namespace tilewave::attention_plan
