// An expression as the text of a template argument, for source that is `using namespace tilewave`.
#pragma once

#include <functional>
#include <string>

#include "plan/elementwise/expression.hpp"

namespace tilewave::cuda {

/// The qualified name of a functor that is to compute a step instead of its operation's own, or "".
using FunctorChoice = std::function<std::string(const elementwise::Step& step)>;

/// A formula::Formula of cuda/device/expression.hpp. Without steps it gives its last input.
std::string spelled(const elementwise::Expression& expression, const FunctorChoice& choose = {});

}  // namespace tilewave::cuda
