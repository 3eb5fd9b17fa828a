#include "cpu/attention/float_rows.hpp"

namespace tilewave::cpu::attention {
namespace {

void cast(Loop loop, Strided target, Strided source, std::int64_t columns, std::int64_t rows) {
  const Rows operands[] = {{target.data, target.row_stride, true}, {source.data, source.row_stride, true}};
  loop(operands, columns, rows);
}

/// Whether a loop can take the rows as one, without passing their end.
bool is_one_long_row(Strided array, std::int64_t size, std::int64_t columns, std::int64_t rows) {
  return array.column_stride == size && array.row_stride == columns * size && columns * rows >= widest_pack;
}

}  // namespace

FloatRows::FloatRows(DType type) : move(find_move(size_of(type))), size_(size_of(type)) {
  if (type == DType::float32) return;
  widen_ = find_cast_loop(type, DType::float32);
  narrow_ = find_cast_loop(DType::float32, type);
}

void FloatRows::read(Strided source, std::int64_t columns, std::int64_t rows, float* target,
                     std::byte* staging) const {
  const Strided floats = strided(target, 1, columns);
  if (widen_ == nullptr) return move(floats, source, columns, rows);
  if (is_one_long_row(source, size_, columns, rows)) return cast(widen_, floats, source, columns * rows, 1);
  if (source.column_stride == size_ && columns >= widest_pack)
    return cast(widen_, floats, source, columns, rows);
  const Strided dense{staging, size_, columns * size_};
  move(dense, source, columns, rows);
  cast(widen_, floats, dense, columns * rows, 1);
}

void FloatRows::write(const float* source, std::int64_t columns, std::int64_t rows, Strided target,
                      std::byte* staging) const {
  const Strided floats = strided(source, 1, columns);
  if (narrow_ == nullptr) return move(target, floats, columns, rows);
  if (is_one_long_row(target, size_, columns, rows)) return cast(narrow_, target, floats, columns * rows, 1);
  if (target.column_stride == size_ && columns >= widest_pack)
    return cast(narrow_, target, floats, columns, rows);
  const Strided dense{staging, size_, columns * size_};
  cast(narrow_, dense, floats, columns * rows, 1);
  move(target, dense, columns, rows);
}

}  // namespace tilewave::cpu::attention
