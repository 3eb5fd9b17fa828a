// Moving a tile of elements between layouts, to and from the dense rows that loops work on.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tilewave::cpu {

/// A two-dimensional array at any alignment. Strides are in bytes.
struct Strided {
  std::byte* data;
  std::int64_t column_stride;
  std::int64_t row_stride;

  /// The part that begins at an element.
  Strided from(std::int64_t column, std::int64_t row) const {
    return {data + column * column_stride + row * row_stride, column_stride, row_stride};
  }
};

/// The two must not overlap.
using Move = void (*)(Strided target, Strided source, std::int64_t columns, std::int64_t rows);

/// For the best instruction set of this processor.
Move find_move(int element_size);

}  // namespace tilewave::cpu
