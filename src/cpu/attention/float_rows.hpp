// Between the caller's arrays, of any type and strides, and dense rows of float32.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/elementwise/loop.hpp"
#include "cpu/elementwise/move.hpp"

namespace tilewave::cpu::attention {

inline Strided strided(const float* data, std::int64_t column_stride, std::int64_t row_stride) {
  constexpr std::int64_t size = sizeof(float);
  return {reinterpret_cast<std::byte*>(const_cast<float*>(data)), column_stride * size, row_stride * size};
}

/// `staging` has room for as many elements as the floats. Both have `widest_pack` to spare, which may change.
class FloatRows {
 public:
  explicit FloatRows(DType type);

  void read(Strided source, std::int64_t columns, std::int64_t rows, float* target, std::byte* staging) const;
  void write(const float* source, std::int64_t columns, std::int64_t rows, Strided target,
             std::byte* staging) const;

  bool is_float32() const { return widen_ == nullptr; }

  /// Moves elements as they are.
  Move move;

 private:
  std::int64_t size_;
  Loop widen_ = nullptr;
  Loop narrow_ = nullptr;
};

}  // namespace tilewave::cpu::attention
