// The regions of a partitioned graph as elementwise expressions over arrays in memory.
#pragma once

#include <vector>

#include "plan/elementwise/expression.hpp"
#include "plan/fusion/placement.hpp"

namespace tilewave::fusion {

/// A region as an expression, whose inputs are its core, if it has one, and then `operands`.
struct Work {
  elementwise::Expression expression;
  std::vector<Placed> operands;
};

/// The expression ends with a cast if it does not give `type`.
Work work_of(const Region& region, DType type, const Nodes& nodes, const Partition& partition,
             Placement& placement);

}  // namespace tilewave::fusion
