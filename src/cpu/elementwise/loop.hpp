// The vectorised loops that the CPU runs expressions with: one for each cast and each operation on each type.
#pragma once

#include <cstddef>
#include <cstdint>

#include "tilewave/dtype.hpp"
#include "tilewave/operations.hpp"

namespace tilewave::cpu {

/// The most elements that a loop takes at once, on any target.
inline constexpr std::int64_t widest_pack = 64;

/// Where a loop finds an operand: rows of consecutive elements, at any alignment.
struct Rows {
  std::byte* data;
  std::int64_t row_stride;  ///< In bytes.
  bool advances;            ///< If not, one pack of equal elements stands for the whole of a row.
  /// For the result: whether it is written past the caches, which spares reading it first.
  bool bypasses_cache = false;
  /// How many bytes ahead to prefetch. If it is 0 for the result, it is ignored for all.
  int lead = 0;
};

/// `operands` holds the result, then the arguments. A loop ends a row with a pack that overlaps the one
/// before, so it may run in place only on a multiple of its pack of columns. Rows of less than a pack are
/// read and written as a whole one.
struct Loop {
  void (*function)(const Rows* operands, std::int64_t columns, std::int64_t rows) = nullptr;
  std::int64_t pack = 1;  ///< The elements that it takes at once: a power of two.

  explicit operator bool() const { return function != nullptr; }
  void operator()(const Rows* operands, std::int64_t columns, std::int64_t rows) const {
    function(operands, columns, rows);
  }
};

/// For the best instruction set of this processor.
Loop find_cast_loop(DType from, DType to);
/// `first` and `last` are the types of the first and last argument of an expression's step. Null if there is
/// no such loop.
Loop find_operation_loop(Operation operation, DType first, DType last);

}  // namespace tilewave::cpu
