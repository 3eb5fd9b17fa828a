#pragma once

#include <algorithm>
#include <cstdint>

namespace tilewave::cpu::attention {

/// The rows or keys from `begin` up to `end`. It is empty if `end` is no greater.
struct Interval {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  std::int64_t size() const { return std::max<std::int64_t>(end - begin, 0); }
  bool empty() const { return end <= begin; }
  bool contains(Interval other) const { return begin <= other.begin && other.end <= end; }

  /// The part that lies in `bounds`. Both its ends do, even if it is empty.
  Interval within(Interval bounds) const {
    const std::int64_t first = std::max(std::min(begin, bounds.end), bounds.begin);
    return {first, std::max(std::min(end, bounds.end), first)};
  }

  /// The least interval that holds both.
  Interval joined(Interval other) const {
    if (empty() || other.empty()) return empty() ? other : *this;
    return {std::min(begin, other.begin), std::max(end, other.end)};
  }

  Interval shifted(std::int64_t offset) const { return {begin + offset, end + offset}; }
};

}  // namespace tilewave::cpu::attention
