// Loops that do several steps of an expression at once, with the same bits.
#pragma once

#include "cpu/elementwise/loop.hpp"
#include "plan/elementwise/expression.hpp"

namespace tilewave::cpu {

/// It starts from an input, since only an input's buffer is sure to last through the steps between.
struct Shortcut {
  Loop loop;  ///< Null if there is none.
  int input = 0;
};

Shortcut shortcut_to(const elementwise::Expression& expression, const elementwise::Step& step);

}  // namespace tilewave::cpu
