// Runs an expression tile by tile. Operands whose rows are dense are used where they lie; the others are
// moved through buffers, and so are the values between steps. No loop then needs to know a layout or a second
// type.
#pragma once

#include <cstdint>
#include <functional>
#include <iterator>
#include <span>
#include <vector>

#include "cpu/elementwise/loop.hpp"
#include "cpu/elementwise/move.hpp"
#include "plan/elementwise/cpu_plan.hpp"

namespace tilewave::cpu {

/// A back end may add a cast to the longest expression.
inline constexpr int most_tile_values = elementwise::most_inputs + elementwise::most_steps + 1;

/// An expression of at least one step, as calls of loops. It may run on several threads at once.
class TileProgram {
 public:
  /// An operand that `is_uniform` will only ever have strides of 0.
  TileProgram(const elementwise::Expression& expression, const elementwise::PerOperand<bool>& is_uniform);

  const elementwise::TileMemory& memory() const { return memory_; }

  /// Computes a whole matrix. `operands` holds the result and then the inputs, each of which is apart from
  /// the result or exactly the result.
  void run(std::span<const Strided> operands, std::int64_t columns, std::int64_t rows) const;

 private:
  friend class TileRunner;

  struct Instruction {
    Loop loop;  ///< Null if nothing needs the value.
    std::vector<int> arguments;
  };

  elementwise::TileMemory memory_;
  int input_count_;
  std::int64_t pack_ = 1;  // The most elements that any of the loops takes at once.
  bool is_costly_;
  bool only_copies_;
  std::vector<int> sizes_;   // Of each value.
  std::vector<Move> moves_;  // For each operand.
  std::vector<Instruction> instructions_;
};

/// One thread's buffers, and the tile that it is working on.
class TileRunner {
 public:
  /// The caller moves the `operands`, as in TileProgram::run, to each tile's corner. Their strides and the
  /// inputs' contents stay the same. A tile has at most `most_elements`. `offsets` is empty or CpuPlan's.
  TileRunner(const TileProgram& program, const Strided* operands, std::int64_t most_elements,
             std::span<const std::vector<std::int64_t>> offsets = {}, elementwise::Traffic traffic = {});

  void run(std::int64_t columns, std::int64_t rows);

 private:
  using Instruction = TileProgram::Instruction;

  struct Gathered {
    const std::byte* corner;
    std::int64_t columns;
    std::int64_t rows;

    bool operator==(const Gathered&) const = default;
  };

  /// Rows, but with each field in a list of its own. Copying a small struct that was just written stalls a
  /// processor for longer than a short row takes.
  struct Values {
    std::byte* data[most_tile_values];
    std::int64_t row_stride[most_tile_values];
    bool advances[most_tile_values];

    void set(int value, std::byte* at, std::int64_t stride, bool moves) {
      data[value] = at;
      row_stride[value] = stride;
      advances[value] = moves;
    }
  };

  bool is_buffer(const std::byte* data) const {
    return std::less_equal()(scratch_, data) && std::less()(data, std::end(scratch_));
  }
  std::byte* buffer(int value) { return scratch_ + program_.memory_.offset_of(value, capacity_); }
  bool is_folded(int input) const { return !offsets_.empty() && !offsets_[input].empty(); }
  bool has_dense_rows(const Strided& array, int size) const;
  bool aligns() const;
  int lead_of(const std::byte* data, std::int64_t row_stride, int size) const;
  bool joining_costs_more() const;
  void read(int input);
  void call(const Instruction& instruction, int value, std::byte* result, std::int64_t row_stride,
            std::int64_t first_column, std::int64_t columns, std::int64_t rows) const;
  void compute(const Instruction& instruction, int value);
  void write(const Instruction& instruction, int value);

  const TileProgram& program_;
  const Strided* operands_;
  std::span<const std::vector<std::int64_t>> offsets_;
  elementwise::Traffic traffic_;
  std::int64_t capacity_;
  bool in_place_ = false;
  std::int64_t columns_ = 0;
  std::int64_t rows_ = 0;
  bool joined_ = false;
  std::int64_t width_ = 0;  // As loops see the tile.
  std::int64_t height_ = 0;
  // These are not cleared, which would be much of a small call's time.
  Gathered gathered_[elementwise::most_inputs];
  Values values_;
  alignas(64) std::byte scratch_[elementwise::scratch_bytes];
};

}  // namespace tilewave::cpu
