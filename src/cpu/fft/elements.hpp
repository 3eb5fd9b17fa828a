// Runs of elements in the caller's arrays, whatever their type and stride.
#pragma once

#include <cstring>

#include "cpu/transfer.hpp"

namespace tilewave::cpu::fft {

/// Reads rows as dense elements of one type, with zeros after the last one.
class ElementReader {
 public:
  ElementReader(DType from, DType to, std::int64_t stride, std::int64_t present)
      : widens_(!is_complex(from) && is_complex(to)),
        convert_(from, widens_ ? real_of(to) : to),
        stride_(stride),
        present_(present),
        size_(size_of(to)),
        dense_(from == to && stride == size_) {}

  /// Whether the first `count` elements of a row can be used where they lie.
  bool is_dense(std::int64_t count) const { return dense_ && count <= present_; }

  /// `to` is aligned for its type.
  void read(const std::byte* row, std::int64_t first, std::int64_t count, std::byte* to) const;

 private:
  bool widens_;
  Transfer convert_;
  std::int64_t stride_;
  std::int64_t present_;
  std::int64_t size_;
  bool dense_;
};

/// Copies `count` elements of `parts` scalars each, which lie `step` bytes apart, to ones `stride` bytes
/// apart.
template <class T>
void write_elements(const std::byte* from, std::int64_t step, int parts, std::int64_t count, std::byte* to,
                    std::int64_t stride) {
  if (step == stride && step == parts * std::int64_t{sizeof(T)}) {
    std::memcpy(to, from, count * step);
  } else if (parts == 1 && step == 2 * sizeof(T) && stride == sizeof(T)) {
    // With constant strides, the compiler vectorises this.
    for (std::int64_t i = 0; i < count; ++i)
      std::memcpy(to + i * sizeof(T), from + 2 * i * sizeof(T), sizeof(T));
  } else if (parts == 1) {
    for (std::int64_t i = 0; i < count; ++i) std::memcpy(to + i * stride, from + i * step, sizeof(T));
  } else {
    for (std::int64_t i = 0; i < count; ++i) std::memcpy(to + i * stride, from + i * step, 2 * sizeof(T));
  }
}

inline int parts_of(DType type) { return is_complex(type) ? 2 : 1; }

}  // namespace tilewave::cpu::fft
