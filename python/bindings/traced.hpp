// What the bindings of operations need to take traced values.
#pragma once

#include <optional>
#include <span>

#include "bindings/function.hpp"
#include "tracing/trace.hpp"

namespace tilewave::python {

/// `out` is the place of that parameter.
void refuse_out_when_traced(const Arguments& arguments, int out);

/// The arguments of an operation that is added to a graph.
class TracedCall {
 public:
  TracedCall(const Arguments& arguments, int out)
      : arguments_(arguments), trace_(Trace::current(arguments.parameter(0))) {
    refuse_out_when_traced(arguments, out);
  }

  Value input(int index) const { return input(arguments_[index], index); }
  Value input(nb::handle object, int index) const {
    return trace_.value_of(object, arguments_.parameter(index));
  }
  std::optional<Value> optional_input(int index) const {
    return arguments_.has(index) ? std::optional(input(index)) : std::nullopt;
  }
  nb::object result(const Value& value) const { return trace_.wrap(value); }

 private:
  const Arguments& arguments_;
  Trace& trace_;
};

/// An elementwise operation, of whose operands at least one is traced.
nb::object apply_traced(Operation operation, elementwise::List<nb::handle> operands);

}  // namespace tilewave::python
