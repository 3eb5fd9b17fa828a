#include "plan/attention/gpu_tilings.hpp"

#include <algorithm>

namespace tilewave::attention_plan {
namespace {

constexpr int fragment = 16;
/// That warpgroups have the registers for.
constexpr int widest_warpgroup_head = 256;
constexpr int hopper_shared_bytes = GpuDescription{}.shared_bytes_per_block;

/// Rows that end within a sector of memory are copied faster in wide pieces, even if those are mostly
/// padding.
int panel_for(const Signature& signature) {
  const auto is_ragged = [&](int dim) {
    return dim * size_of(signature.type) > 128 && dim * size_of(signature.type) % 32 != 0;
  };
  return is_ragged(signature.key_dim) || is_ragged(signature.value_dim) ? 128 : 64;
}

}  // namespace

bool suits_tensor_copies(const Strides& strides, int size, int alignment) {
  const std::int64_t bits = strides.batch | strides.head | strides.row;
  return alignment == 16 && strides.column == size && bits % 16 == 0 && bits >> 40 == 0;
}

bool suits_warpgroups(const Problem& problem, Alignments alignments, const GpuDescription& gpu) {
  if (gpu.architecture != 90 || problem.type == DType::float32 ||
      std::max(problem.key_dim, problem.value_dim) > widest_warpgroup_head)
    return false;
  const auto suits = [](const Strides& strides, int alignment, std::int64_t rows) {
    return suits_tensor_copies(strides, 2, alignment) && (strides.row != 0 || rows == 1);
  };
  // A copy from a paged cache stays within a page, and one warp starts those of a step.
  return problem.keys > 0 && (problem.form != Form::paged || problem.page_size % 8 == 0) &&
         (problem.q.head != 0 || problem.heads == 1) && suits(problem.q, alignments.q, problem.queries) &&
         suits(problem.k, alignments.k, problem.keys) && suits(problem.v, alignments.v, problem.keys);
}

bool streams_biases(const Problem& problem, Alignments alignments, int tile_heads) {
  return problem.mask_type && problem.mask_type != DType::boolean && problem.mask.row != 0 &&
         (problem.mask.head != 0 || tile_heads == 1) &&
         suits_tensor_copies(problem.mask, size_of(*problem.mask_type), alignments.mask);
}

std::vector<TileShape> warpgroup_shapes(const Signature& signature, bool streams_biases) {
  // The sums, the scores and the weights of a step must all be in registers together, and so must the biases
  // that are not streamed. Steps that divide no power of two would cut pages into many small copies.
  const int dim = signature.value_dim;
  if (signature.mask_type && signature.mask_type != DType::boolean && !streams_biases)
    return {{128, dim > 160 ? 32 : dim > 128 ? 64 : dim > 64 ? 80 : 96}};
  const bool is_plain = !signature.mask_type && signature.form != Form::paged;
  if (dim > 160 && !is_plain) return {{128, 64}};
  if (dim > 128) return {{128, dim > 160 ? 80 : 96}, {128, 64}};
  const int widest = std::max(signature.key_dim, dim);
  if (widest <= 64 && is_plain) return {{128, 128}, {128, 64}, {128, 208}, {192, 128}, {192, 96}};
  if (widest <= 64) return {{128, 128}, {128, 64}, {192, 128}};
  if (widest <= 96 && is_plain) return {{128, 128}, {128, 64}, {192, 96}};
  return {{128, 128}, {128, 64}};
}

AttentionTiling warpgroup_tiling(const Signature& signature, TileShape shape, bool streams_biases) {
  AttentionTiling tiling{
      .method = AttentionMethod::warpgroups,
      .rows = shape.rows,
      .keys = shape.keys,
      .key_columns = round_up(signature.key_dim, fragment),
      .value_columns = round_up(signature.value_dim, fragment),
      .warps = shape.rows / fragment,
      .stages = 4,
      .query_stages = 2,
      .staged = signature.value_dim % 8 == 0,
      .panel_bytes = panel_for(signature),
      .bias_size = streams_biases ? size_of(signature.mask_type.value_or(signature.type)) : 0};
  const auto fits = [&] { return tiling.shared_bytes(2) <= hopper_shared_bytes; };
  while (!fits() && tiling.stages > 2) --tiling.stages;
  if (!fits()) tiling.query_stages = 1;
  if (!fits()) tiling.staged = false;
  while (!fits()) tiling.keys -= fragment;
  return tiling;
}

AttentionTiling warp_tiling(const Signature& signature, std::int64_t rows, const GpuDescription& gpu) {
  const int size = size_of(signature.type);
  const int columns = round_up(signature.value_dim, fragment);
  const int parts = ceil_div(columns, 256);
  AttentionTiling tiling{.method = AttentionMethod::warps,
                         .key_columns = round_up(signature.key_dim, fragment),
                         .value_columns = round_up(ceil_div(columns, parts), fragment),
                         .panel_bytes = panel_for(signature)};
  const int row_bytes = std::max(tiling.key_columns, tiling.value_columns) * size;
  const auto bytes = [&] { return tiling.shared_bytes(size); };
  if (rows <= fragment) {
    // Each warp streams keys of its own, with 12 to 32 KiB of them in flight.
    tiling.rows = fragment;
    tiling.warps = 1;
    if (row_bytes > 128) tiling.panel_bytes = 128;  // Whole cache lines, which is up to a tenth faster.
    tiling.keys = row_bytes <= 256 ? 32 : 16;
    tiling.stages = row_bytes <= 64 ? 3 : 2;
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
    if (sum_bytes > 768) tiling.keys = fragment;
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
