// An expression over strided operands, reduced to what a back end needs.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "core/axes.hpp"
#include "core/layout.hpp"
#include "plan/elementwise/expression.hpp"

namespace tilewave::elementwise {

/// Something for the result, which is operand 0, and for each input after it.
template <class T>
using PerOperand = std::array<T, most_operands>;

/// Of a problem's operands, the result first.
using Addresses = std::span<std::byte* const>;

struct Problem {
  Expression expression;
  /// Merged, from the result's finest stride to its coarsest, which are all positive. There is at least one.
  PerAxis<Axis<most_operands>> axes;
  /// The bytes from an array's data to the element at which these axes begin.
  PerOperand<std::int64_t> starts{};
  /// A number is one value in host memory, whatever the device.
  PerOperand<bool> is_number{};
  /// A GPU then takes the kernel for large arrays, so that another batch size compiles nothing.
  bool serves_any_size = false;

  int operand_count() const { return expression.input_count() + 1; }
  DType type_of(int operand) const {
    return operand == 0 ? expression.steps.back().type : expression.inputs[operand - 1];
  }
  int size_of(int operand) const { return tilewave::size_of(type_of(operand)); }

  /// Counted from the element at which the axes begin.
  ByteSpan span_of(int operand) const;

  /// The axis of an operand's finest stride, if that is not axis 0 and it moves along axis 0 too. Otherwise
  /// 0.
  int transposed_axis(int operand) const;
  /// The first input that has such an axis, or 0.
  int transposed_input() const;
  int transposed_axis() const { return transposed_axis(transposed_input()); }
};

/// For operands that broadcast to `out`, which is not empty.
Problem make_problem(Expression expression, Operands operands, const Layout& out);

/// A back end's way to run one problem. It may run on several threads at once.
class Executor {
 public:
  virtual ~Executor() = default;
  /// `data` points to where the axes begin. An input is either apart from the result or exactly the result.
  virtual void run(Addresses data, void* stream) const = 0;
  virtual std::string describe() const = 0;
};

}  // namespace tilewave::elementwise
