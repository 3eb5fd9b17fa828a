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

Value Trace::add_input(const Layout& layout, nb::handle array) {
  const Value value = add_input(layout);
  arrays_.back() = nb::borrow(array);
  if (leader_ == &numpy_framework()) leader_ = &framework_of(array);
  return value;
}

Value Trace::add_argument(nb::handle array, const Parameter& parameter) {
  Operand operand;
  framework_of(array).describe(array, parameter, operand);
  return add_input(operand.view, array);
}

Value Trace::capture(nb::handle object, const Parameter& parameter) {
  const auto is_it = [&](const Captured& captured) { return captured.array().is(object); };
  if (const auto known = std::ranges::find_if(captured_, is_it); known != captured_.end()) {
    known->check_unchanged();
    return inputs_[std::ranges::find(arrays_, object.ptr(), &nb::object::ptr) - arrays_.begin()];
  }
  const Captured captured(object, parameter);
  const Value value = add_input(captured.layout(), captured.array());
  captured_.push_back(captured);
  return value;
}

void Trace::check_captured() const {
  for (const Captured& captured : captured_) captured.check_unchanged();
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
