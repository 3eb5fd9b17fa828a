// The inputs of an attention as a list.
#pragma once

#include <array>
#include <span>

#include "tilewave/attention.hpp"

namespace tilewave {

inline constexpr int attention_array_count = 9;

/// `arrays` are those members of AttentionInputs that are present, in their order.
inline AttentionInputs attention_inputs(const std::array<bool, attention_array_count>& is_present,
                                        std::span<const ConstView> arrays) {
  int member = 3;
  int taken = 3;
  const auto next = [&] { return is_present[member++] ? std::optional(arrays[taken++]) : std::nullopt; };
  return {arrays[0], arrays[1], arrays[2], next(), next(), next(), next(), next(), next()};
}

}  // namespace tilewave
