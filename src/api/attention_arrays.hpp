// The inputs of an attention as a list.
#pragma once

#include <array>
#include <optional>
#include <span>

#include "tilewave/attention.hpp"

namespace tilewave {

inline constexpr int attention_array_count = 9;

/// The members of an AttentionInputs or AttentionValues in their order, and null where the call lacks one.
template <class Inputs, class Array = decltype(Inputs::q)>
std::array<const Array*, attention_array_count> listed_arrays(const Inputs& inputs) {
  const auto given = [](const std::optional<Array>& array) { return array ? &*array : nullptr; };
  return {&inputs.q,
          &inputs.k,
          &inputs.v,
          given(inputs.mask),
          given(inputs.sinks),
          given(inputs.kv_lengths),
          given(inputs.q_offsets),
          given(inputs.kv_offsets),
          given(inputs.page_table)};
}

/// `arrays` are those members of AttentionInputs that are present, in their order.
inline AttentionInputs attention_inputs(const std::array<bool, attention_array_count>& is_present,
                                        std::span<const ConstView> arrays) {
  int member = 3;
  int taken = 3;
  const auto next = [&] { return is_present[member++] ? std::optional(arrays[taken++]) : std::nullopt; };
  return {arrays[0], arrays[1], arrays[2], next(), next(), next(), next(), next(), next()};
}

}  // namespace tilewave
