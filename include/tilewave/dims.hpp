// Shapes and strides, held without allocation.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>

#include "tilewave/export.h"

namespace tilewave {

inline constexpr int max_rank = 16;

namespace detail {
[[noreturn]] TILEWAVE_EXPORT void refuse_rank();
}

/// One value for each axis of an array.
template <class T>
class PerAxis {
 public:
  // Unused items stay uninitialised: clearing them would be a visible part of a small call's cost.
  PerAxis() {}  // NOLINT(modernize-use-equals-default)
  PerAxis(std::initializer_list<T> items) : PerAxis(items.begin(), items.end()) {}
  template <class Item>
  PerAxis(const Item* first, const Item* last) {
    for (; first != last; ++first) push_back(*first);
  }

  void push_back(const T& item) {
    if (size_ == max_rank) detail::refuse_rank();
    items_[size_++] = item;
  }
  void truncate(int size) { size_ = std::min(size_, size); }

  int size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T& operator[](int axis) { return items_[axis]; }
  const T& operator[](int axis) const { return items_[axis]; }
  T* begin() { return items_.data(); }
  T* end() { return begin() + size_; }
  const T* begin() const { return items_.data(); }
  const T* end() const { return begin() + size_; }

  bool operator==(const PerAxis& other) const {
    return std::equal(begin(), end(), other.begin(), other.end());
  }

 private:
  int size_ = 0;
  std::array<T, max_rank> items_;
};

using Dims = PerAxis<std::int64_t>;

/// Prints "[2, 3]".
TILEWAVE_EXPORT std::ostream& operator<<(std::ostream& out, const Dims& dims);

}  // namespace tilewave
