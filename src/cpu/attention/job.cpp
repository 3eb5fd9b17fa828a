#include "cpu/attention/job.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <numeric>
#include <utility>

#include "core/workspace.hpp"
#include "math/integers.hpp"
#include "plan/matmul/cpu_plan.hpp"

namespace tilewave::cpu::attention {
namespace {

using namespace attention_plan;

/// Whole cache lines, with room for a loop to finish its last pack.
std::int64_t padded(std::int64_t floats) { return round_up<std::int64_t>(floats, most_lanes) + widest_pack; }

}  // namespace

Tools::Tools(const Signature& signature, matmul::SlicedKernel sliced)
    : stored_products(matmul::find_microkernels<float>(signature.type)),
      read(signature.type, DType::float32),
      write(DType::float32, signature.type),
      read_mask(signature.mask_type.value_or(DType::float32), DType::float32),
      slice_elements(signature.type, matmul_plan::slices_of(signature.type)),
      slice_floats(DType::float32, slice_elements.slices()),
      multiply_slices(sliced),
      move_mask(find_move(size_of(signature.mask_type.value_or(DType::float32)))) {}

std::int64_t Sums::floats_for(std::int64_t rows, std::int64_t value_dim) {
  return 2 * padded(rows) + padded(rows * value_dim);
}

Sums Sums::in(float* memory, std::int64_t rows) {
  return {.values = memory + 2 * padded(rows), .maxima = memory, .totals = memory + padded(rows)};
}

Scratch Scratch::of_this_thread(const Job& job) {
  const Signature& signature = job.problem;
  const auto sliced = [&](std::int64_t lines, std::int64_t depth) -> std::int64_t {
    return job.plan.takes_slices
               ? job.tools.slice_floats.room_for(lines, depth) * sizeof(matmul::Slice) / sizeof(float)
               : 0;
  };
  const std::array sizes{padded((most_band_panels + 1) * signature.key_dim * panel_pitch),
                         padded(most_block_keys * signature.key_dim),
                         padded(most_block_keys * signature.value_dim),
                         padded(most_block_keys * signature.value_dim),
                         padded(most_block_keys * panel_pitch),
                         padded(most_block_keys * panel_pitch),
                         padded(most_panel_rows * std::max<std::int64_t>(signature.key_dim, most_block_keys)),
                         Sums::floats_for(most_band_panels * most_panel_rows, signature.value_dim),
                         padded(most_block_keys * most_panel_rows),
                         (most_band_panels + 1) * sliced(most_panel_rows, signature.key_dim),
                         sliced(most_block_keys, signature.key_dim),
                         sliced(signature.value_dim, most_block_keys),
                         sliced(most_panel_rows, most_block_keys)};
  const std::int64_t needed = std::reduce(sizes.begin(), sizes.end());

  thread_local std::unique_ptr<Workspace> memory;
  thread_local std::int64_t held = 0;
  thread_local matmul::Lookahead lookahead;
  if (held < needed) {
    memory = std::make_unique<Workspace>(needed * sizeof(float), Device::cpu(), Context{}, host_allocator());
    held = needed;
    // The lanes beyond a panel's last row compute with whatever they find.
    std::fill_n(memory->data(), needed * sizeof(float), std::byte{});
  }
  lookahead.clear();
  auto* next = reinterpret_cast<float*>(memory->data());
  const auto* size = sizes.begin();
  const auto take = [&] { return std::exchange(next, next + *size++); };
  const auto take_slices = [&] { return reinterpret_cast<matmul::Slice*>(take()); };
  return {.queries = take(),
          .keys = take(),
          .values = take(),
          .finite_values = take(),
          .scores = take(),
          .mask = take(),
          .rows = take(),
          .sums = take(),
          .staging = reinterpret_cast<std::byte*>(take()),
          .query_slices = take_slices(),
          .key_slices = take_slices(),
          .value_slices = take_slices(),
          .weight_slices = take_slices(),
          .lookahead = lookahead};
}

}  // namespace tilewave::cpu::attention
