#include "cpu/elementwise/tiles.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "core/parallel.hpp"
#include "cpu/elementwise/power_loops.hpp"
#include "math/integers.hpp"

namespace tilewave::cpu {
namespace {

static_assert(most_tile_values * size_of(DType::complex128) * widest_pack <= elementwise::scratch_bytes,
              "every expression has room for a tile of one pack");

/// The complex input of which `step` is the squared magnitude, or -1. Only an input's buffer is sure to last.
int input_of_power(const elementwise::Expression& expression, const elementwise::Step& step) {
  const auto arguments_of = [&](int value, Operation operation) -> const std::vector<int>* {
    const int index = value - expression.input_count();
    return index >= 0 && expression.steps[index].operation == operation ? &expression.steps[index].arguments
                                                                        : nullptr;
  };
  const auto squared_part = [&](int value, Operation part) {
    const auto* factors = arguments_of(value, Operation::multiply);
    const auto* whole = factors != nullptr && factors->front() == factors->back()
                            ? arguments_of(factors->front(), part)
                            : nullptr;
    return whole != nullptr ? whole->front() : -1;
  };
  if (step.operation != Operation::add) return -1;
  const int z = squared_part(step.arguments[0], Operation::real);
  const bool is_complex_input = z >= 0 && z < expression.input_count() && is_complex(expression.type_of(z));
  return is_complex_input && squared_part(step.arguments[1], Operation::imag) == z ? z : -1;
}

bool is_transposed(const Strided& array) {
  return array.row_stride != 0 && std::abs(array.row_stride) < std::abs(array.column_stride);
}

}  // namespace

TileProgram::TileProgram(const elementwise::Expression& expression,
                         const elementwise::PerOperand<bool>& is_uniform)
    : memory_(expression, is_uniform, widest_pack), input_count_(expression.input_count()) {
  for (int value = 0; value < expression.value_count(); ++value)
    sizes_.push_back(size_of(expression.type_of(value)));
  moves_.push_back(find_move(sizes_.back()));
  for (int input = 0; input < input_count_; ++input) moves_.push_back(find_move(sizes_[input]));
  for (const elementwise::Step& step : expression.steps) {
    if (const int input = input_of_power(expression, step); input >= 0) {
      instructions_.push_back({find_power_loop(expression.type_of(input)), {input}});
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

TileRunner::TileRunner(const TileProgram& program, const Strided* operands, std::int64_t most_elements)
    : program_(program), operands_(operands), capacity_(round_up(most_elements, widest_pack)) {
  for (int input = 0; input < program.input_count_; ++input) {
    in_place_ |= operands[input + 1].data == operands[0].data;
    gathered_[input] = {};
  }
}

inline Strided TileRunner::strided(int operand) const {
  const Strided& array = operands_[operand];
  return {array.data, array.column_stride, rows_ == 1 ? 0 : array.row_stride};
}

inline bool TileRunner::has_dense_rows(Strided array, int size) const {
  return array.column_stride == size && width_ >= widest_pack &&
         (!joined_ || rows_ == 1 || array.row_stride == columns_ * size);
}

inline Rows TileRunner::read(int input) {
  const int size = program_.sizes_[input];
  const Strided source = strided(input + 1);
  if (has_dense_rows(source, size)) return {source.data, source.row_stride, true};

  const bool advances = source.column_stride != 0 || (joined_ && source.row_stride != 0);
  const std::int64_t columns = advances ? columns_ : widest_pack;
  const std::int64_t rows = source.row_stride != 0 || (joined_ && advances) ? rows_ : 1;
  std::byte* target = buffer(input);
  // A broadcast input is often the same from one tile to the next.
  if (const Gathered wanted{source.data, columns, rows}; gathered_[input] != wanted) {
    // What is left on the stack could send the unused lanes down a slow path.
    if (columns * rows < widest_pack) std::memset(target, 0, widest_pack * size);
    program_.moves_[input + 1]({target, size, columns * size}, source, columns, rows);
    gathered_[input] = wanted;
  }
  return {target, rows == 1 || joined_ ? 0 : columns * size, advances};
}

/// `result` is already at `first_column`.
inline void TileRunner::call(const Instruction& instruction, Rows result, std::int64_t first_column,
                             std::int64_t columns, std::int64_t rows) const {
  Rows operands[elementwise::most_arity + 1];
  Rows* next = operands;
  *next = result;
  for (const int argument : instruction.arguments) {
    *++next = values_[argument];
    if (next->advances) next->data += first_column * program_.sizes_[argument];
  }
  instruction.loop(operands, columns, rows);
}

/// A value is computed only along the axes in which its arguments vary.
inline Rows TileRunner::compute(const Instruction& instruction, int value) {
  bool advances = false;
  bool has_rows = false;
  for (const int argument : instruction.arguments) {
    advances |= values_[argument].advances;
    has_rows |= values_[argument].row_stride != 0;
  }
  const std::int64_t columns = advances ? std::max(width_, widest_pack) : widest_pack;
  has_rows &= height_ > 1;
  const Rows result{buffer(value), has_rows ? columns * program_.sizes_[value] : 0, advances};
  call(instruction, result, 0, columns, has_rows ? height_ : 1);
  return result;
}

inline void TileRunner::write(const Instruction& instruction, int value) {
  const int size = program_.sizes_[value];
  const Strided target = strided(0);
  if (!has_dense_rows(target, size) || (in_place_ && width_ % widest_pack != 0)) {
    call(instruction, {buffer(value), columns_ * size, true}, 0, width_, height_);
    return program_.moves_[0](target, {buffer(value), size, columns_ * size}, columns_, rows_);
  }
  // Stores that straddle cache lines run at half speed, so a long row's first pack is done apart and the rest
  // starts again at a line.
  const bool aligns = !in_place_ && width_ >= 16 * widest_pack && target.row_stride % 64 == 0;
  const int skipped =
      aligns ? static_cast<int>(-reinterpret_cast<std::uintptr_t>(target.data) % 64) / size : 0;
  if (skipped > 0) call(instruction, {target.data, target.row_stride, true}, 0, widest_pack, height_);
  call(instruction, {target.data + skipped * size, target.row_stride, true}, skipped, width_ - skipped,
       height_);
}

void TileRunner::run(std::int64_t columns, std::int64_t rows) {
  columns_ = columns;
  rows_ = rows;
  // Rows shorter than a pack are joined into one.
  joined_ = columns < widest_pack;
  width_ = joined_ ? columns * rows : columns;
  height_ = joined_ ? 1 : rows;

  int value = 0;
  for (; value < program_.input_count_; ++value) values_[value] = read(value);
  for (const Instruction& instruction :
       std::span(program_.instructions_).first(program_.instructions_.size() - 1)) {
    if (instruction.loop != nullptr) values_[value] = compute(instruction, value);
    ++value;
  }
  write(program_.instructions_.back(), value);
}

}  // namespace tilewave::cpu
