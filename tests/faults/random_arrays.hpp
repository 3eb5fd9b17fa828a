// Seeded choices of types and layouts.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <numeric>
#include <random>

#include "tilewave/view.hpp"

namespace tilewave::test {

class Dice {
 public:
  explicit Dice(int seed) : engine_(seed) {}

  std::int64_t up_to(std::int64_t most) {
    return std::uniform_int_distribution<std::int64_t>(1, most)(engine_);
  }
  bool one_in(int count) { return up_to(count) == 1; }

  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[up_to(std::ssize(choices)) - 1];
  }
  /// An enumerator from the first to `last`.
  template <class Enum>
  Enum any_until(Enum last) {
    return static_cast<Enum>(up_to(static_cast<int>(last) + 1) - 1);
  }

  /// `dense`, or half of the time the same with its axes in another order and some of them reversed.
  Layout rearranged(Layout dense) {
    if (one_in(2)) return dense;
    Dims order = dense.shape;
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, engine_);
    std::int64_t stride = size_of(dense.dtype);
    for (const std::int64_t axis : order) {
      dense.byte_strides[axis] = one_in(5) ? -stride : stride;
      stride *= std::max<std::int64_t>(dense.shape[axis], 1);
    }
    return dense;
  }

  Layout layout(DType type, const Dims& shape) { return rearranged(Layout::contiguous(type, shape)); }

 private:
  std::mt19937_64 engine_;
};

}  // namespace tilewave::test
