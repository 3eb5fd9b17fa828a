// The first half of a GPU plan: what a line is, and how each operand is read along it.
#pragma once

#include <cstdint>

#include "math/integers.hpp"
#include "math/walk.hpp"
#include "plan/elementwise/problem.hpp"

namespace tilewave::elementwise {

/// A thread's elements are unrolled. Beyond this much of Expression::work, its code would compile slowly and
/// overflow the instruction cache.
inline constexpr int most_thread_work = 2048;

/// A problem that the GPU holds all at once takes as long as one thread does, so its threads do little and
/// meet at no barrier.
enum class Scale : std::uint8_t {
  tiny,   ///< A thread has one element.
  small,  ///< It has one short run.
  large,
};

struct Lines {
  /// Complete but for what depends on the tile: `runs`, `runs_go_down`, `repeats`, `wide` and the ranks.
  Walk walk{};
  Scale scale;
  Axis<most_operands> first;
  Axis<most_operands> second{1, {}};  ///< Of extent 1 unless a line joins two axes.
  /// The other axes. A transposed input's finest comes first.
  PerAxis<Axis<most_operands>> others;
  bool crosses_input = false;  ///< Whether that is so.

  std::int64_t length() const { return first.extent * second.extent; }
  bool joins() const { return second.extent > 1; }
  int most_shift() const { return walk.realigns ? walk.run - 1 : 0; }
  /// The runs that cover a line, wherever it starts.
  std::int64_t run_count() const { return ceil_div<std::int64_t>(length() + most_shift(), walk.run); }
  /// A staged input's stride along its strips.
  std::int64_t strip_step(int operand) const { return (joins() ? second : others[0]).strides[operand]; }
  bool stages() const;
};

Lines choose_lines(const Problem& problem, const PerOperand<int>& phases, Scale scale, bool may_stage);

}  // namespace tilewave::elementwise
