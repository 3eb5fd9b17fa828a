// Moving a tile of elements between layouts, to and from the dense rows that loops work on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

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
using Move = void (*)(const Strided& target, const Strided& source, std::int64_t columns, std::int64_t rows);

/// Into dense rows without gaps, from rows whose columns lie at `offsets`.
using Gather = void (*)(std::byte* target, const std::byte* source, std::span<const std::int64_t> offsets,
                        std::int64_t row_stride, std::int64_t rows);

/// For the best instruction set of this processor.
Move find_move(int element_size);
Gather find_gather(int element_size);

}  // namespace tilewave::cpu
