#include "plan/attention/gpu_tilings.hpp"

#include <algorithm>

namespace tilewave::attention_plan {
namespace {

constexpr int fragment = 16;
constexpr int hopper_shared_bytes = GpuDescription{}.shared_bytes_per_block;

/// The time of a sequence, in scores, with those of the padding and what a step and a tile cost beside them.
double cost_of(const AttentionTiling& tiling, std::int64_t rows, std::int64_t keys) {
  constexpr int step_keys = 24;
  constexpr int tile_keys = 48;
  // A third warpgroup keeps the tensor cores busy where the softmax takes longer than the products.
  const double speed = tiling.warps == 12 ? 1.15 : 1;
  const auto steps = static_cast<double>(ceil_div<std::int64_t>(keys, tiling.keys));
  return static_cast<double>(round_up<std::int64_t>(rows, tiling.rows)) *
         (steps * (tiling.keys + step_keys) + tile_keys) / speed;
}

}  // namespace

AttentionTiling warpgroup_tiling(const Problem& problem, std::int64_t rows, std::int64_t keys) {
  const auto shaped = [&](int tile_rows, int step_keys) {
    AttentionTiling tiling{.method = AttentionMethod::warpgroups,
                           .rows = tile_rows,
                           .keys = step_keys,
                           .key_columns = round_up(problem.key_dim, fragment),
                           .value_columns = round_up(problem.value_dim, fragment),
                           .warps = tile_rows / fragment,
                           .stages = 4,
                           .query_stages = 2,
                           .staged = problem.value_dim % 8 == 0};
    const auto fits = [&] { return tiling.shared_bytes(2, tiling.stages) <= hopper_shared_bytes; };
    while (!fits() && tiling.stages > 2) --tiling.stages;
    if (!fits()) tiling.query_stages = 1;
    if (!fits()) tiling.staged = false;
    while (!fits()) tiling.keys -= fragment;
    return tiling;
  };
  // The sums, the scores and the weights of a step must all be in registers together, and so must its biases.
  // Steps that divide no power of two would cut pages into many small copies.
  const bool has_biases = problem.mask_type && problem.mask_type != DType::boolean;
  const bool is_plain = !problem.mask_type && problem.form != Form::paged;
  if (problem.value_dim > 160) return shaped(128, is_plain ? 80 : has_biases ? 32 : 64);
  if (problem.value_dim > 128) return shaped(128, has_biases ? 64 : 96);
  AttentionTiling best = shaped(128, !has_biases ? 128 : problem.value_dim > 64 ? 80 : 96);
  const auto consider = [&](const AttentionTiling& tiling) {
    if (cost_of(tiling, rows, keys) < cost_of(best, rows, keys)) best = tiling;
  };
  if (problem.value_dim <= 64 && problem.key_dim <= 64 && !has_biases) {
    if (is_plain) consider(shaped(128, 208));
    consider(shaped(192, 128));
    if (is_plain) consider(shaped(192, 96));
  }
  return best;
}

AttentionTiling warp_tiling(const Signature& signature, std::int64_t rows, const GpuDescription& gpu) {
  const int size = size_of(signature.type);
  const int columns = round_up(signature.value_dim, fragment);
  const int parts = ceil_div(columns, 512 / size);
  AttentionTiling tiling{.method = AttentionMethod::warps,
                         .key_columns = round_up(signature.key_dim, fragment),
                         .value_columns = round_up(ceil_div(columns, parts), fragment)};
  const int row_bytes = std::max(tiling.key_columns, tiling.value_columns) * size;
  const auto bytes = [&] { return tiling.shared_bytes(size, tiling.stages); };
  if (rows <= fragment) {
    // Each warp streams keys of its own, with about 16 KiB of them in flight, and more where it looks up
    // pages.
    tiling.rows = fragment;
    tiling.warps = 1;
    tiling.keys = row_bytes <= 256 ? 32 : 16;
    tiling.stages = row_bytes <= 128 || (row_bytes <= 512 && signature.form == Form::paged) ? 3 : 2;
    tiling.teams = row_bytes <= 128 ? 2 : 1;
  } else {
    // With 32 rows a warp reads each key from shared memory half as often, if it has the registers. In a
    // short tile that leaves few warps, which pays only for narrow heads.
    const int sum_bytes = tiling.value_columns * size;
    const bool is_tall = rows > 64 ? sum_bytes <= 256 : rows > 32 && row_bytes <= 64;
    tiling.rows = rows <= 32 ? 32 : rows > 64 && is_tall ? 128 : 64;
    tiling.warps = tiling.rows / (is_tall ? 32 : 16);
    const bool is_crowded = is_tall && sum_bytes > 192;
    const bool has_biases = signature.mask_type && signature.mask_type != DType::boolean;
    tiling.keys = size == 4 || row_bytes > 512 || (is_tall && has_biases) ? 32 : is_crowded ? 48 : 64;
    const bool is_light =
        size == 2 && row_bytes <= 128 && tiling.rows <= 64 && !(is_tall && signature.mask_type);
    tiling.resident = (is_light ? 16 : 8) / tiling.warps;
    // Tall warps on narrow heads or floats are short of registers rather than of copies in flight.
    tiling.stages = is_tall && (size == 4 || row_bytes <= 128) ? 1 : 2;
    if (tiling.resident * (bytes() + reserved_bytes) > gpu.shared_bytes_per_multiprocessor) tiling.stages = 1;
  }
  while (bytes() > gpu.shared_bytes_per_block) {
    if (tiling.stages > 1) {
      --tiling.stages;
    } else if (tiling.keys > fragment && 2 * tiling.keys >= tiling.rows) {
      tiling.keys -= fragment;
    } else {
      tiling.rows /= 2;
      tiling.warps = std::min(tiling.warps, tiling.rows / fragment);
    }
  }
  return tiling;
}

}  // namespace tilewave::attention_plan
