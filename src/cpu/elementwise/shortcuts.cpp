#include "cpu/elementwise/shortcuts.hpp"

#include <vector>

#include "cpu/elementwise/power_loops.hpp"

namespace tilewave::cpu {
namespace {

/// The complex input of which `step` is the squared magnitude, or -1.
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

/// For a `step` that rounds a float32 function of a 16-bit input back to that type.
Shortcut narrow_function(const elementwise::Expression& expression, const elementwise::Step& step) {
  const auto step_before = [&](const elementwise::Step& later) {
    const int index = later.arguments[0] - expression.input_count();
    const bool is_single = index >= 0 && expression.steps[index].type == DType::float32;
    return is_single && later.arguments.size() == 1 ? &expression.steps[index] : nullptr;
  };
  if (step.operation || !is_float(step.type) || size_of(step.type) != 2) return {};
  const elementwise::Step* function = step_before(step);
  if (function == nullptr || !function->operation) return {};
  const Operation operation = *function->operation;
  const elementwise::Step* widening = step_before(*function);
  if (widening == nullptr || widening->operation) return {};
  const int x = widening->arguments[0];
  if (x >= expression.input_count() || expression.type_of(x) != step.type) return {};
  return {find_operation_loop(operation, step.type, step.type), x};
}

}  // namespace

Shortcut shortcut_to(const elementwise::Expression& expression, const elementwise::Step& step) {
  const int z = input_of_power(expression, step);
  return z >= 0 ? Shortcut{find_power_loop(expression.type_of(z)), z} : narrow_function(expression, step);
}

}  // namespace tilewave::cpu
