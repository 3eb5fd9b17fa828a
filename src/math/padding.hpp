#pragma once

#include "tilewave/padding.hpp"

namespace tilewave {

/// The element of a signal that stands at `position` once it is padded. Zeros leave the position outside.
template <class Integer>
constexpr Integer brought_inside(Padding mode, Integer position, Integer count) {
  const bool is_early = position < 0;
  const bool is_late = position >= count;
  if (mode == Padding::reflect) return is_early ? -position : is_late ? 2 * (count - 1) - position : position;
  if (mode == Padding::edge) return is_early ? 0 : is_late ? count - 1 : position;
  if (mode == Padding::wrap) return is_early ? position + count : is_late ? position - count : position;
  return position;
}

}  // namespace tilewave
