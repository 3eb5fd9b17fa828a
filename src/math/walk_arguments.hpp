// What an elementwise kernel is told when it is launched. math/walk.hpp explains the terms.
//
// Offsets count bytes from the lowest that an operand touches. They are unsigned and wrap, so that one
// comparison tests both ends.
#pragma once

#include "math/divisor.hpp"

namespace tilewave::elementwise {

/// An input's box in shared memory. It holds strips, which are copied in aligned chunks of 16 bytes. An
/// element keeps its address modulo 16, so no chunk needs shifting.
struct Stage {
  unsigned start;  ///< Of the input's part of shared memory.
  unsigned guard;  ///< The bytes before the box, for the elements that a realigned run has before its line.
  unsigned pitch;  ///< Between neighbours along the result's finest axis.
  unsigned pad_shift;  ///< A chunk is skipped after every 2^pad_shift bytes, to spread a warp over the banks.
  bool is_one_strip;   ///< Whether the whole box is close enough together to be copied as one strip.
  Divisor chunks;      ///< The most in a strip.
};

struct alignas(16) OperandArguments {
  union {
    unsigned char* base;
    unsigned char number[16];
  };
  long long origin;       ///< The offset of the element at which the axes begin.
  long long word_starts;  ///< How many offsets a run can be read in words from without leaving the input.
};

/// For an operand that is taken element by element.
struct OperandSteps {
  long long last;       ///< The offset of the highest element.
  long long step;       ///< Along a line's first axis.
  long long wrap_step;  ///< Along its second.
  Stage stage;
};

template <int Operands>
struct WalkAxis {
  Divisor extent;
  long long strides[Operands];
};

struct alignas(16) Geometry {
  Divisor period;  ///< The extent of a line's first axis.
  Divisor tiles_down;
  Divisor tiles_across;
  long long rows;
  Divisor threads_across;  ///< In a block.
  int threads_down;
  long long length;  ///< Of a line.
};

/// The arrays are no longer than the kernel needs, and have no gaps between them. What every kernel reads
/// lies together, since each cache line of arguments adds to the time of a small one.
template <int Rank, int Operands>
struct WalkArguments {
  Geometry geometry;
  OperandArguments operands[Operands];
  WalkAxis<Operands> axes[Rank > 0 ? Rank : 1];
  OperandSteps steps[Operands];
  Divisor planes;  ///< The product of the outer axes.
};

}  // namespace tilewave::elementwise
