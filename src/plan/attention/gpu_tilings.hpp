// The shapes of attention's tiles on a GPU. Each signature has only a handful.
#pragma once

#include <cstdint>
#include <vector>

#include "math/attention_tiling.hpp"
#include "plan/attention/problem.hpp"
#include "plan/gpu.hpp"

namespace tilewave::attention_plan {

/// The shared memory that the driver keeps for itself in each block.
inline constexpr int reserved_bytes = 1024;

/// The largest power of two, up to 16, that divides the address of each of these.
struct Alignments {
  int q = 16, k = 16, v = 16, mask = 16;

  bool operator==(const Alignments&) const = default;
};

/// Of an array of elements of `size` bytes, whose address has this alignment.
bool suits_tensor_copies(const Strides& strides, int size, int alignment);
bool suits_warpgroups(const Problem& problem, Alignments alignments, const GpuDescription& gpu);
/// Whether tensor copies can bring a tile's biases.
bool streams_biases(const Problem& problem, Alignments alignments, int tile_heads);

struct TileShape {
  int rows, keys;
};

/// Those that warpgroups have the registers for and that suit some lengths. The first suits most.
std::vector<TileShape> warpgroup_shapes(const Signature& signature, bool streams_biases);
AttentionTiling warpgroup_tiling(const Signature& signature, TileShape shape, bool streams_biases);

/// For `rows` of a sequence, with all the heads that share its tiles.
AttentionTiling warp_tiling(const Signature& signature, std::int64_t rows, const GpuDescription& gpu);

}  // namespace tilewave::attention_plan
