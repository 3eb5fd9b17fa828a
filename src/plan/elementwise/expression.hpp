// What is computed for each element, as a list of steps.
#pragma once

#include <iosfwd>
#include <optional>
#include <vector>

#include "math/walk.hpp"
#include "plan/elementwise/promotion.hpp"

namespace tilewave::elementwise {

/// The most steps of one expression. Longer ones would compile slowly, and run out of registers.
inline constexpr int most_steps = 96;

struct Step {
  std::optional<Operation> operation;  ///< None for a cast.
  DType type;
  std::vector<int> arguments;  ///< Earlier values.

  bool operator==(const Step&) const = default;
};

/// Its values are numbered: first the inputs, then each step's result. The last is the expression's.
struct Expression {
  std::vector<DType> inputs;
  std::vector<Step> steps;

  int input_count() const { return static_cast<int>(inputs.size()); }
  int value_count() const { return static_cast<int>(inputs.size() + steps.size()); }
  DType type_of(int value) const {
    return value < input_count() ? inputs[value] : steps[value - input_count()].type;
  }
  bool is_costly() const;
  /// Roughly how many instructions an element takes.
  int work() const;
  bool operator==(const Expression&) const = default;
};

Expression cast_expression(DType from, DType to);

/// One operation, with the casts that promote its inputs and narrow its result.
Expression operation_expression(Operation operation, const Signature& signature, std::vector<DType> inputs);

/// Prints "add(float32(x0), x1)", or with a name for each step that is used twice, "t0 = exp(x0); add(t0,
/// t0)".
std::ostream& operator<<(std::ostream& out, const Expression& expression);

}  // namespace tilewave::elementwise
