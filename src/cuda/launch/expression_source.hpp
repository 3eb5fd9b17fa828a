// Types and expressions as the text of template arguments, for source that is `using namespace tilewave`.
#pragma once

#include <functional>
#include <string>

#include "plan/elementwise/expression.hpp"

namespace tilewave::cuda {

std::string spelled(DType type);

/// The qualified name of a functor that is to compute a step instead of its operation's own, or "".
using FunctorChoice = std::function<std::string(const elementwise::Step& step)>;

/// A formula::Formula of cuda/device/expression.hpp. Without steps it gives its last input.
std::string spelled(const elementwise::Expression& expression, const FunctorChoice& choose = {});

}  // namespace tilewave::cuda
