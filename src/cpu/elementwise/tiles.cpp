#include "cpu/elementwise/tiles.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "core/parallel.hpp"
#include "cpu/elementwise/shortcuts.hpp"
#include "math/integers.hpp"

namespace tilewave::cpu {
namespace {

static_assert(most_tile_values * size_of(DType::complex128) * widest_pack <= elementwise::scratch_bytes,
              "every expression has room for a tile of one pack");

bool is_transposed(const Strided& array) {
  return array.row_stride != 0 && std::abs(array.row_stride) < std::abs(array.column_stride);
}

}  // namespace

TileProgram::TileProgram(const elementwise::Expression& expression,
                         const elementwise::PerOperand<bool>& is_uniform)
    : memory_(expression, is_uniform, widest_pack),
      input_count_(expression.input_count()),
      is_costly_(expression.is_costly()),
      only_copies_(expression.value_count() == 2 && !expression.steps[0].operation &&
                   expression.steps[0].type == expression.inputs[0]) {
  for (int value = 0; value < expression.value_count(); ++value)
    sizes_.push_back(size_of(expression.type_of(value)));
  moves_.push_back(find_move(sizes_.back()));
  for (int input = 0; input < input_count_; ++input) moves_.push_back(find_move(sizes_[input]));
  for (const elementwise::Step& step : expression.steps) {
    if (const Shortcut shortcut = shortcut_to(expression, step); shortcut.loop) {
      instructions_.push_back({shortcut.loop, {shortcut.input}});
      continue;
    }
    const DType first = expression.type_of(step.arguments.front());
    const DType last = expression.type_of(step.arguments.back());
    const Loop loop =
        step.operation ? find_operation_loop(*step.operation, first, last) : find_cast_loop(first, step.type);
    instructions_.push_back({loop, step.arguments});
  }

  std::vector<bool> is_needed(expression.value_count());
  is_needed.back() = true;
  for (int value = expression.value_count() - 1; value >= input_count_; --value) {
    Instruction& instruction = instructions_[value - input_count_];
    if (!is_needed[value]) instruction = {};
    for (const int argument : instruction.arguments) is_needed[argument] = true;
    pack_ = std::max(pack_, instruction.loop.pack);
  }
}

void TileProgram::run(std::span<const Strided> operands, std::int64_t columns, std::int64_t rows) const {
  if (columns == 0 || rows == 0) return;
  // Columns are made to lie along the result's finest stride.
  const bool turns = rows > 1 && (columns == 1 || is_transposed(operands[0]));
  if (turns) std::swap(columns, rows);
  const int count = input_count_ + 1;
  elementwise::PerOperand<Strided> whole;
  int transposed_size = 0;
  for (int operand = 0; operand < count; ++operand) {
    Strided& array = whole[operand] = operands[operand];
    if (turns) std::swap(array.column_stride, array.row_stride);
    if (operand > 0 && rows > 1 && is_transposed(array)) transposed_size = sizes_[operand - 1];
  }

  const std::pair shape = memory_.tile_of(columns, rows, transposed_size);
  const std::int64_t width = shape.first;
  const std::int64_t height = shape.second;
  const std::int64_t across = ceil_div(columns, width);
  parallel_for(across * ceil_div(rows, height), memory_.grain_of(width * height),
               [&](std::int64_t begin, std::int64_t end) {
                 elementwise::PerOperand<Strided> tile;
                 std::copy_n(whole.begin(), count, tile.begin());
                 TileRunner runner(*this, tile.data(), width * height);
                 for (std::int64_t index = begin; index < end; ++index) {
                   const std::int64_t column = index % across * width;
                   const std::int64_t row = index / across * height;
                   for (int operand = 0; operand < count; ++operand)
                     tile[operand] = whole[operand].from(column, row);
                   runner.run(std::min(width, columns - column), std::min(height, rows - row));
                 }
               });
}

TileRunner::TileRunner(const TileProgram& program, const Strided* operands, std::int64_t most_elements,
                       std::span<const std::vector<std::int64_t>> offsets, elementwise::Traffic traffic)
    : program_(program),
      operands_(operands),
      offsets_(offsets),
      traffic_(traffic),
      capacity_(round_up(most_elements, widest_pack)) {
  for (int input = 0; input < program.input_count_; ++input) {
    in_place_ |= operands[input + 1].data == operands[0].data;
    gathered_[input] = {};
  }
}

inline bool TileRunner::has_dense_rows(const Strided& array, int size) const {
  return array.column_stride == size && width_ >= program_.pack_ &&
         (!joined_ || rows_ == 1 || array.row_stride == columns_ * size);
}

/// Short rows are joined into one, so that each does not end in a pack that is partly wasted. But that takes
/// another pass over an operand whose rows could be used where they lie.
inline bool TileRunner::joining_costs_more() const {
  if (program_.is_costly_) return false;
  for (int operand = 0; operand <= program_.input_count_; ++operand) {
    const Strided& array = operands_[operand];
    const int size = operand == 0 ? program_.sizes_.back() : program_.sizes_[operand - 1];
    const bool is_usable = array.column_stride == 0 || array.column_stride == size;
    if (is_usable && array.row_stride != 0 && array.row_stride != columns_ * size) return true;
  }
  return false;
}

inline void TileRunner::read(int input) {
  const int size = program_.sizes_[input];
  const Strided& source = operands_[input + 1];
  const std::int64_t row_stride = rows_ == 1 ? 0 : source.row_stride;
  const bool folded = is_folded(input);
  if (!folded && has_dense_rows(source, size)) return values_.set(input, source.data, row_stride, true);

  const bool advances = folded || source.column_stride != 0 || (joined_ && row_stride != 0);
  const std::int64_t columns = advances ? columns_ : program_.pack_;
  const std::int64_t rows = row_stride != 0 || (joined_ && advances) ? rows_ : 1;
  std::byte* target = buffer(input);
  // A broadcast input is often the same from one tile to the next.
  if (const Gathered wanted{source.data, columns, rows}; gathered_[input] != wanted) {
    // What is left on the stack could send the unused lanes down a slow path.
    if (columns * rows < program_.pack_) std::memset(target, 0, program_.pack_ * size);
    if (folded) {
      find_gather(size)(target, source.data, offsets_[input], row_stride, rows);
    } else {
      program_.moves_[input + 1]({target, size, columns * size}, source, columns, rows);
    }
    gathered_[input] = wanted;
  }
  values_.set(input, target, rows == 1 || joined_ ? 0 : columns * size, advances);
}

/// Stores that straddle cache lines run at half speed, so a long row's first elements are done apart and the
/// rest starts again at a line.
inline bool TileRunner::aligns() const {
  return !in_place_ && width_ >= 16 * widest_pack && (height_ == 1 || operands_[0].row_stride % 64 == 0);
}

/// Rows::lead. Past the end of a short row, what comes next is a later row.
inline int TileRunner::lead_of(const std::byte* data, std::int64_t row_stride, int size) const {
  constexpr std::int64_t distance = 2048;
  if (is_buffer(data) || (height_ > 1 && row_stride == 0)) return 0;
  const std::int64_t row_bytes = width_ * size;
  if (height_ == 1 || row_bytes > distance) return distance;
  const std::int64_t lead = ceil_div(distance, row_bytes) * row_stride;
  return std::in_range<int>(lead) ? static_cast<int>(lead) : 0;
}

/// `result` is already at `first_column`.
inline void TileRunner::call(const Instruction& instruction, int value, std::byte* result,
                             std::int64_t row_stride, std::int64_t first_column, std::int64_t columns,
                             std::int64_t rows) const {
  Rows operands[elementwise::most_arity + 1];
  Rows* next = operands;
  *next = {result, row_stride, true};
  for (const int argument : instruction.arguments) {
    const bool advances = values_.advances[argument];
    const std::int64_t skipped = advances ? first_column * program_.sizes_[argument] : 0;
    *++next = {values_.data[argument] + skipped, values_.row_stride[argument], advances};
  }
  const auto is_array = [&](const Rows& operand) { return !is_buffer(operand.data); };
  // The lines at both ends of a row go through the cache as well, which only a long row makes up for.
  constexpr std::int64_t shortest_streamed_row = 16 * 1024;
  operands[0].bypasses_cache = traffic_.streams && is_array(operands[0]) && aligns() &&
                               columns * program_.sizes_[value] >= shortest_streamed_row - 64;
  const bool prefetches = traffic_.prefetches && std::any_of(operands, next + 1, is_array);
  for (Rows* operand = operands; prefetches && operand <= next; ++operand) {
    const int size =
        program_.sizes_[operand == operands ? value : instruction.arguments[operand - operands - 1]];
    operand->lead = lead_of(operand->data, operand->row_stride, size);
  }
  // Without a lead for the result, a loop does neither.
  if ((prefetches || operands[0].bypasses_cache) && operands[0].lead == 0) operands[0].lead = 1;
  instruction.loop(operands, columns, rows);
}

/// A value is computed only along the axes in which its arguments vary.
inline void TileRunner::compute(const Instruction& instruction, int value) {
  bool advances = false;
  bool has_rows = false;
  for (const int argument : instruction.arguments) {
    advances |= values_.advances[argument];
    has_rows |= values_.row_stride[argument] != 0;
  }
  const std::int64_t columns = advances ? std::max(width_, program_.pack_) : program_.pack_;
  has_rows &= height_ > 1;
  const std::int64_t row_stride = has_rows ? columns * program_.sizes_[value] : 0;
  values_.set(value, buffer(value), row_stride, advances);
  call(instruction, value, buffer(value), row_stride, 0, columns, has_rows ? height_ : 1);
}

inline void TileRunner::write(const Instruction& instruction, int value) {
  const int size = program_.sizes_[value];
  const Strided& target = operands_[0];
  if (!has_dense_rows(target, size) || (in_place_ && (width_ & (program_.pack_ - 1)) != 0)) {
    call(instruction, value, buffer(value), columns_ * size, 0, width_, height_);
    return program_.moves_[0](target, {buffer(value), size, columns_ * size}, columns_, rows_);
  }
  const int skipped =
      aligns() ? static_cast<int>(-reinterpret_cast<std::uintptr_t>(target.data) % 64) / size : 0;
  if (skipped > 0) call(instruction, value, target.data, target.row_stride, 0, skipped, height_);
  call(instruction, value, target.data + skipped * size, target.row_stride, skipped, width_ - skipped,
       height_);
}

void TileRunner::run(std::int64_t columns, std::int64_t rows) {
  // A large transpose needs the buffer, to write the result in long pieces.
  if (program_.only_copies_ && !in_place_ && !traffic_.streams && !is_folded(0) &&
      (rows == 1 || !is_transposed(operands_[1]) ||
       operands_[0].row_stride == columns * program_.sizes_[0])) {
    return program_.moves_[0](operands_[0], operands_[1], columns, rows);
  }
  columns_ = columns;
  rows_ = rows;
  joined_ = columns < program_.pack_ ||
            (columns < widest_pack && (columns & (program_.pack_ - 1)) != 0 && !joining_costs_more());
  width_ = joined_ ? columns * rows : columns;
  height_ = joined_ ? 1 : rows;

  int value = 0;
  for (; value < program_.input_count_; ++value) read(value);
  for (const Instruction& instruction :
       std::span(program_.instructions_).first(program_.instructions_.size() - 1)) {
    if (instruction.loop) compute(instruction, value);
    ++value;
  }
  write(program_.instructions_.back(), value);
}

}  // namespace tilewave::cpu
