// How a GPU kernel walks an elementwise problem: what the planner decides and the kernel obeys.
//
// The result is a set of lines. A line is its finest axis, or its two finest joined. A thread computes a few
// runs of consecutive elements of a line, each stored by one instruction, and a block covers a tile of so
// many runs across and so many lines, or rows, down. The remaining, outer axes only tell blocks apart.
#pragma once

#include "tilewave/dtype.hpp"

namespace tilewave::elementwise {

/// Of one expression. A GPU thread holds a run of each in its registers.
inline constexpr int most_inputs = 24;
inline constexpr int most_operands = most_inputs + 1;

/// How an input's run is read.
enum class Access : unsigned char {
  number,    ///< From the kernel's arguments.
  constant,  ///< One element serves the whole line.
  dense,     ///< In wide words.
  reversed,  ///< The same, backwards.
  gathered,  ///< Element by element.
  staged,  ///< Element by element from shared memory, to which the block copied it along its own finest axis.
};

struct OperandWalk {
  DType type;
  Access access;
  int alignment;  ///< Of a run if it is read in words, else of an element.
  bool wraps;     ///< Whether its stride changes where the first of a line's two axes ends.
  bool repeats;   ///< Whether all of a thread's runs read the same elements.
};

/// What a kernel is compiled for.
struct Walk {
  int run;            ///< Elements.
  int runs;           ///< For each thread.
  bool runs_go_down;  ///< Whether a thread's runs are in different rows, rather than further along one.
  bool realigns;      ///< Whether each line's runs are shifted back to where the result's address is aligned.
  bool spaces_rows;   ///< Whether a thread's rows are `run` apart, which gives them all the same shift.
  bool
      starts_outside;  ///< Whether neighbouring blocks differ along the outer axes, rather than in one plane.
  bool wide;           ///< Whether offsets need 64 bits.
  int row_rank;        ///< The axes that a row's index stands for.
  int rank;            ///< Those and the outer ones.
  int inputs;
  OperandWalk operands[most_operands];
};

/// A run that is not aligned to a word is cut out of the words around it, which begin up to this far before
/// it and end up to a word after it.
inline constexpr int word_bytes = 4;
constexpr int word_margin(const OperandWalk& operand) {
  return operand.alignment < word_bytes ? word_bytes : 0;
}

inline constexpr int most_walk_threads = 256;

}  // namespace tilewave::elementwise
