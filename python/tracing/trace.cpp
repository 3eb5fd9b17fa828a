#include "tracing/trace.hpp"

#include <algorithm>
#include <utility>

#include "arrays/numpy.hpp"

namespace tilewave::python {
namespace {

thread_local Trace* innermost = nullptr;

[[noreturn]] void refuse_leak(const Parameter& parameter) {
  fail(ErrorKind::value, parameter.operation,
       "a traced value is used outside the call of the fused function that made it, or in another thread. "
       "It has no contents; return it from that function to get an array");
}

}  // namespace

bool is_array(nb::handle object) {
  return is_numpy_array(object) || (!is_traced(object) && &framework_of(object) != &numpy_framework());
}

Trace::Trace() : outer_(innermost), leader_(&numpy_framework()) { innermost = this; }

Trace::~Trace() { innermost = outer_; }

bool Trace::is_open() { return innermost != nullptr; }

Trace& Trace::current(const Parameter& parameter) {
  if (innermost == nullptr) refuse_leak(parameter);
  return *innermost;
}

Value Trace::add_input(const Layout& layout) {
  inputs_.push_back(graph_.input(layout));
  arrays_.emplace_back();
  return inputs_.back();
}

Value Trace::add_input(nb::handle array, const Parameter& parameter) {
  const Framework& framework = framework_of(array);
  Operand operand;
  framework.describe(array, parameter, operand);
  const Value value = add_input(operand.view);
  if (leader_ == &numpy_framework()) leader_ = &framework;
  // A list's owner is a copy, which does not change if the function goes on to change the list.
  arrays_.back() =
      &framework == &numpy_framework() && !is_numpy_array(array) ? operand.owner : nb::borrow(array);
  return value;
}

Value Trace::capture(nb::handle object, const Parameter& parameter) {
  const auto known = std::ranges::find(arrays_, object.ptr(), &nb::object::ptr);
  if (known != arrays_.end()) return inputs_[known - arrays_.begin()];
  try {
    return add_input(object, parameter);
  } catch (const nb::python_error& error) {
    if (!error.matches(needs_custom_op())) throw;
  }
  // It is the whole call that must be diverted, not this operation. Running the graph will see to that.
  const Value value = add_input(object.attr("detach")(), parameter);
  arrays_.back() = nb::borrow(object);
  return value;
}

bool Trace::owns(const Value& value) const { return !inputs_.empty() && value.nodes() == inputs_[0].nodes(); }

Value Trace::value_of(nb::handle object, const Parameter& parameter) {
  if (!is_traced(object)) return capture(object, parameter);
  const Value& value = nb::inst_ptr<Traced>(object)->value;
  if (owns(value)) return value;
  for (const Trace* outer = outer_; outer != nullptr; outer = outer->outer_) {
    if (!outer->owns(value)) continue;
    is_dependent_ = true;
    return add_input(value.layout());
  }
  refuse_leak(parameter);
}

nb::object Trace::wrap(const Value& value) const { return nb::cast(Traced{value, leader_}); }

}  // namespace tilewave::python
