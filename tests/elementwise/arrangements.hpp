// Elementwise problems on strided operands: one for each way of walking memory, and random ones.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "plan/elementwise/problem.hpp"
#include "tilewave/elementwise.hpp"

namespace tilewave::test {

/// How an operand lies in its allocation.
struct Storage {
  DType type;
  /// A letter for each axis, from the coarsest stride to the finest: 'a' is axis 0. A capital runs backwards,
  /// and an axis that is left out is broadcast.
  std::string order;
  int offset = 0;   ///< Bytes before the lowest element.
  int padding = 0;  ///< Bytes after each row of the finest axis.
  int spread = 1;   ///< Of the finest axis's elements.

  /// With the offset of the first element.
  std::pair<Layout, std::int64_t> layout(const Dims& shape, Device device = {}) const;
};

struct Arrangement {
  std::optional<Operation> operation;  ///< A cast, subtract, less or where.
  Dims shape;
  Storage out;
  std::vector<Storage> inputs;
  std::string walk;  ///< Words that its plan for a GPU that it fills must have, so that the list keeps
                     ///< covering every path.

  std::string name() const;
  elementwise::Problem problem(Device device) const;
};

std::vector<Arrangement> chosen_arrangements();
std::vector<Arrangement> random_arrangements(int count);

}  // namespace tilewave::test
