#include "cuda/launch/expression_source.hpp"

#include <vector>

#include "cuda/launch/literals.hpp"
#include "plan/elementwise/traits.hpp"

namespace tilewave::cuda {

std::string spelled(const elementwise::Expression& expression, const FunctorChoice& choose) {
  std::vector<std::string> values;
  const auto add = [&](const char* kind, DType type, const auto&... rest) {
    values.push_back(text("\n    formula::", kind, "<", values.size(), ", ", literal(type), rest..., ">"));
  };
  for (const DType type : expression.inputs) add("Input", type);
  for (const elementwise::Step& step : expression.steps) {
    if (!step.operation) {
      add("Cast", step.type, ", ", step.arguments[0]);
      continue;
    }
    std::string functor = choose ? choose(step) : "";
    if (functor.empty())
      functor = text("scalar::functors::", elementwise::traits_of(*step.operation).functor);
    add("Apply", step.type, ", ", functor, ", ", join(step.arguments, ", "));
  }
  return text("formula::Formula<", join(values, ","), ">");
}

}  // namespace tilewave::cuda
