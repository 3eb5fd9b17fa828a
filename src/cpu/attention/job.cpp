#include "cpu/attention/job.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <numeric>
#include <utility>

#include "core/workspace.hpp"
#include "math/integers.hpp"

namespace tilewave::cpu::attention {
namespace {

using namespace attention_plan;

/// Whole cache lines, with room for a loop to finish its last pack.
std::int64_t padded(std::int64_t floats) { return round_up<std::int64_t>(floats, most_lanes) + widest_pack; }

}  // namespace

Tools::Tools(const Signature& signature)
    : elements(signature.type), mask(signature.mask_type.value_or(DType::float32)) {}

std::int64_t Sums::floats_for(std::int64_t rows, std::int64_t value_dim) {
  return 2 * padded(rows) + padded(rows * value_dim);
}

Sums Sums::in(float* memory, std::int64_t rows) {
  return {.values = memory + 2 * padded(rows), .maxima = memory, .totals = memory + padded(rows)};
}

Scratch Scratch::of_this_thread(const Signature& signature) {
  const std::int64_t widest =
      std::max<std::int64_t>({signature.key_dim, signature.value_dim, most_block_keys});
  const std::array sizes{padded((most_band_panels + 1) * signature.key_dim * panel_pitch),
                         padded(most_block_keys * signature.key_dim),
                         padded(most_block_keys * signature.value_dim),
                         padded(most_block_keys * signature.value_dim),
                         padded(most_block_keys * panel_pitch),
                         padded(most_block_keys * panel_pitch),
                         padded(most_panel_rows * widest),
                         Sums::floats_for(most_band_panels * most_panel_rows, signature.value_dim),
                         padded(most_block_keys * widest)};
  const std::int64_t needed = std::reduce(sizes.begin(), sizes.end());

  thread_local std::unique_ptr<Workspace> memory;
  thread_local std::int64_t held = 0;
  thread_local Lookahead lookahead;
  if (held < needed) {
    memory = std::make_unique<Workspace>(needed * sizeof(float), Device::cpu(), Context{}, host_allocator());
    held = needed;
    // The lanes beyond a panel's last row compute with whatever they find.
    std::fill_n(memory->data(), needed * sizeof(float), std::byte{});
  }
  lookahead.begin(1);
  auto* next = reinterpret_cast<float*>(memory->data());
  const auto* size = sizes.begin();
  const auto take = [&] { return std::exchange(next, next + *size++); };
  return {.queries = take(),
          .keys = take(),
          .values = take(),
          .finite_values = take(),
          .scores = take(),
          .mask = take(),
          .rows = take(),
          .sums = take(),
          .staging = reinterpret_cast<std::byte*>(take()),
          .lookahead = lookahead};
}

}  // namespace tilewave::cpu::attention
