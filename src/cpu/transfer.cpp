#include "cpu/transfer.hpp"

#include <algorithm>
#include <cstring>

namespace tilewave::cpu {
namespace {

/// The elements that are staged at a time, in the L1 cache, unless they are wider than float64.
constexpr std::int64_t staged_elements = 2048;

}  // namespace

Transfer::Transfer(DType from, DType to)
    : gather_(find_move(size_of(from))),
      cast_(from == to ? Loop{} : find_cast_loop(from, to)),
      scatter_(find_move(size_of(to))),
      source_size_(size_of(from)),
      target_size_(size_of(to)) {}

void Transfer::cast(Strided target, Strided source, std::int64_t columns, std::int64_t rows) const {
  const Rows operands[] = {{target.data, target.row_stride, true}, {source.data, source.row_stride, true}};
  const bool is_one_row =
      target.row_stride == columns * target_size_ && source.row_stride == columns * source_size_;
  is_one_row ? cast_(operands, columns * rows, 1) : cast_(operands, columns, rows);
}

void Transfer::convert(Strided target, Strided source, std::int64_t columns, std::int64_t rows) const {
  // A cast takes dense rows of at least a pack, or shorter ones that run on into each other.
  const auto suits = [&](Strided array, std::int64_t size, std::int64_t width, std::int64_t height) {
    return array.column_stride == size &&
           (width >= cast_.pack || (array.row_stride == width * size && width * height >= cast_.pack));
  };
  if (suits(source, source_size_, columns, rows) && suits(target, target_size_, columns, rows))
    return cast(target, source, columns, rows);

  alignas(64) std::byte gathered[staged_elements * sizeof(double)];
  alignas(64) std::byte converted[staged_elements * sizeof(double)];
  const std::int64_t piece = staged_elements / (std::max(source_size_, target_size_) > 8 ? 2 : 1);
  // A piece has enough rows to use whole cache lines of a transposed source.
  const std::int64_t most_columns = std::min(columns, piece / std::min<std::int64_t>(rows, 32));
  const std::int64_t most_rows = piece / most_columns;
  for (std::int64_t column = 0; column < columns; column += most_columns) {
    const std::int64_t width = std::min(most_columns, columns - column);
    for (std::int64_t row = 0; row < rows; row += most_rows) {
      const std::int64_t height = std::min(most_rows, rows - row);
      Strided from = source.from(column, row);
      if (!suits(from, source_size_, width, height)) {
        const Strided dense{gathered, source_size_, width * source_size_};
        if (width * height < cast_.pack) std::memset(gathered, 0, cast_.pack * source_size_);
        gather_(dense, from, width, height);
        from = dense;
      }
      const Strided to = target.from(column, row);
      const bool is_direct = suits(to, target_size_, width, height);
      const Strided results = is_direct ? to : Strided{converted, target_size_, width * target_size_};
      cast(results, from, width, height);
      if (!is_direct) scatter_(to, results, width, height);
    }
  }
}

}  // namespace tilewave::cpu
