#include "plan/elementwise/expression.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "core/text.hpp"
#include "plan/elementwise/traits.hpp"

namespace tilewave::elementwise {
namespace {

int append(Expression& expression, Step step) {
  expression.steps.push_back(std::move(step));
  return expression.value_count() - 1;
}

int append_cast(Expression& expression, int value, DType type) {
  return expression.type_of(value) == type ? value : append(expression, {std::nullopt, type, {value}});
}

}  // namespace

bool Expression::is_costly() const {
  return std::ranges::any_of(steps, [](const Step& step) {
    return step.operation && traits_of(*step.operation).cost == Cost::costly;
  });
}

int Expression::work() const {
  int total = 0;
  for (const Step& step : steps) {
    const DType type = type_of(step.arguments.back());
    const bool is_long = step.operation && traits_of(*step.operation).cost == Cost::costly;
    const bool is_refined = step.operation == Operation::divide || step.operation == Operation::sqrt;
    total += (is_long ? 24 : is_refined ? 8 : 1) * std::max(size_of(type) / 4, 1);
  }
  return total;
}

Expression cast_expression(DType from, DType to) { return {{from}, {{std::nullopt, to, {0}}}}; }

Expression operation_expression(Operation operation, const Signature& signature, std::vector<DType> inputs) {
  const Traits& traits = traits_of(operation);
  Expression expression{std::move(inputs), {}};
  std::vector<int> arguments;
  for (int input = 0; input < traits.arity; ++input) {
    const DType type = signature.operands[input];
    arguments.push_back(
        append_cast(expression, append_cast(expression, input, type), traits.step_type(type)));
  }
  const DType type = traits.result_type(expression.type_of(arguments.back()));
  append_cast(expression, append(expression, {operation, type, arguments}), signature.result);
  return expression;
}

std::ostream& operator<<(std::ostream& out, const Expression& expression) {
  std::vector<std::string> values(expression.input_count());
  for (int input = 0; input < expression.input_count(); ++input) values[input] = text("x", input);
  std::vector<int> uses(expression.value_count());
  for (const Step& step : expression.steps) {
    for (const int argument : step.arguments) ++uses[argument];
  }
  int named = 0;
  for (const Step& step : expression.steps) {
    std::vector<std::string> arguments(step.arguments.size());
    std::ranges::transform(step.arguments, arguments.begin(), [&](int value) { return values[value]; });
    const char* name = step.operation ? traits_of(*step.operation).name : name_of(step.type);
    values.push_back(text(name, "(", join(arguments, ", "), ")"));
    if (uses[values.size() - 1] < 2) continue;
    const std::string temporary = text("t", named++);
    out << temporary << " = " << std::exchange(values.back(), temporary) << "; ";
  }
  return out << values.back();
}

}  // namespace tilewave::elementwise
