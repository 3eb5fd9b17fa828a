// The elementwise work on one side of a transform, for a block of rows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "cpu/elementwise/tiles.hpp"
#include "cpu/fft/program.hpp"
#include "plan/fusion/cpu_blocks.hpp"

namespace tilewave::cpu {

/// Neighbouring rows along the finest axis of a batch.
struct RowRun {
  Dims first;  ///< Its indices.
  std::int64_t count;

  /// The first row's indices times `strides`.
  std::int64_t offset(const Dims& strides) const {
    std::int64_t sum = 0;
    for (int axis = 0; axis < strides.size(); ++axis) sum += first[axis] * strides[axis];
    return sum;
  }
};

/// An operand's elements in a run, with points as columns, at position 0 of any boundary.
inline Strided rows_of(const fusion::RowOperand& operand, const std::byte* origin, const RowRun& run) {
  auto* data = const_cast<std::byte*>(origin);
  if (operand.is_number) return {data, 0, 0};
  return {data + run.offset(operand.row_strides), operand.point_stride,
          fusion::finest_of(operand.row_strides)};
}

class SideProgram {
 public:
  /// With a `result`, the side is the last, and its boundary says which points are written.
  SideProgram(const fusion::Side& side, std::int64_t points, const fusion::RowOperand* result = nullptr);

  int operand_count() const { return static_cast<int>(side_.operands.size()); }

  /// The memory of the first operand that is worth fetching before a run, if any.
  fft::Upcoming upcoming(const RowRun& run, const std::byte* const* operands) const;
  /// The same of any array on this side.
  fft::Upcoming upcoming(const RowRun& run, const fusion::RowOperand& operand, const std::byte* origin) const;

  /// `transformed` is the expression's input 0, unless the side is the first.
  void run(const RowRun& run, const std::byte* const* operands, Strided target,
           std::optional<Strided> transformed) const;

 private:
  struct Stretch;

  void run_stretch(std::span<const Strided> arrays, std::int64_t row, std::int64_t rows, std::int64_t point,
                   const Stretch& stretch) const;

  fusion::Side side_;
  std::int64_t points_;
  TileProgram program_;
  /// For each of the program's operands that is padded.
  std::vector<std::optional<std::int64_t>> position_strides_;
};

}  // namespace tilewave::cpu
