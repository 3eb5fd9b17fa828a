// Copying a block between any two layouts and types.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <utility>

#include "cpu/elementwise/loop.hpp"
#include "cpu/elementwise/move.hpp"

namespace tilewave::cpu {

/// For strides that count elements.
template <class T>
Strided strided(const T* data, std::int64_t column_stride, std::int64_t row_stride) {
  constexpr std::int64_t size = sizeof(T);
  return {reinterpret_cast<std::byte*>(const_cast<T*>(data)), column_stride * size, row_stride * size};
}

inline Strided transposed(Strided array) { return {array.data, array.row_stride, array.column_stride}; }

/// On the best instruction set of this processor. The two sides must not overlap, and need no alignment.
class Transfer {
 public:
  Transfer(DType from, DType to);

  /// Nothing outside the two blocks is touched.
  void operator()(Strided target, Strided source, std::int64_t columns, std::int64_t rows) const {
    if (columns == 0 || rows == 0) return;  // The addresses may then be null.
    if (rows > 1 && std::abs(target.row_stride) < std::abs(target.column_stride)) {
      // Stores are fastest along the target's finer axis.
      target = transposed(target);
      source = transposed(source);
      std::swap(columns, rows);
    }
    cast_ ? convert(target, source, columns, rows) : gather_(target, source, columns, rows);
  }

  /// Makes a dense row of `count` elements that lie `stride` bytes apart.
  void read(const std::byte* source, std::int64_t stride, void* target, std::int64_t count) const {
    (*this)({static_cast<std::byte*>(target), target_size_, 0}, {const_cast<std::byte*>(source), stride, 0},
            count, 1);
  }

 private:
  void convert(Strided target, Strided source, std::int64_t columns, std::int64_t rows) const;
  void cast(Strided target, Strided source, std::int64_t columns, std::int64_t rows) const;

  Move gather_;
  Loop cast_;  // Null between equal types.
  Move scatter_;
  std::int64_t source_size_;
  std::int64_t target_size_;
};

}  // namespace tilewave::cpu
