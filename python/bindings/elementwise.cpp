#include "tilewave/elementwise.hpp"

#include <utility>

#include "api/elementwise_allocating.hpp"
#include "arrays/call.hpp"
#include "arrays/numpy.hpp"
#include "bindings/families.hpp"
#include "bindings/numbers.hpp"
#include "bindings/traced.hpp"
#include "plan/elementwise/traits.hpp"

namespace tilewave::python {
namespace {

/// Field by field, since copying a whole operand that was just written stalls the processor.
void read_operand(Call& call, nb::handle object, const Parameter& parameter, elementwise::Operand& operand) {
  if (const std::optional<elementwise::Scalar> number = number_of(object, parameter)) {
    operand.scalar = *number;
    return;
  }
  const View& view = call.input(object, parameter.name);
  operand.array = &view;
  operand.data = view.data;
}

nb::object apply(Operation operation, const Arguments& arguments) {
  const int arity = elementwise::traits_of(operation).arity;
  if (arguments.are_traced()) {
    refuse_out_when_traced(arguments, arity);
    const nb::handle operands[] = {arguments[0], arguments[1], arguments[2]};
    return apply_traced(operation, elementwise::List<nb::handle>(operands, arity));
  }
  Call call(arguments.operation());
  elementwise::Operand held[] = {0, 0, 0};
  for (int i = 0; i < arity; ++i) read_operand(call, arguments[i], arguments.parameter(i), held[i]);
  const elementwise::Operands operands(held, arity);
  if (arguments.has(arity)) {
    const View& out = call.write_to(arguments[arity]);
    return call.run([&](const Context& context) { elementwise::apply(operation, operands, out, context); });
  }
  const elementwise::detail::AllocatingCall planned(operation, operands);
  const View& out = call.allocate(planned.result_layout());
  return call.run([&](const Context& context) { planned.run(out, context); });
}

template <Operation Op>
nb::object apply(const Arguments& arguments) {
  return apply(Op, arguments);
}

nb::object cast(const Arguments& arguments) {
  enum : std::uint8_t { x, dtype, order, out };
  const DType type = dtype_from(arguments[dtype], arguments.parameter(dtype));
  const auto chosen =
      static_cast<elementwise::Order>(arguments.has(order) ? arguments.choice(order, {"K", "C", "F"}) : 0);
  if (arguments.are_traced()) {
    const TracedCall call(arguments, out);
    return call.result(astype(call.input(x), type, chosen));
  }
  Call call(arguments.operation());
  const ConstView input = call.input(arguments[x], "x");
  const View& output = arguments.has(out) ? call.write_to(arguments[out])
                                          : call.allocate(elementwise::cast_layout(input, type, chosen));
  if (output.dtype != type)
    arguments.parameter(out).refuse(ErrorKind::type, "is ", output.dtype, ", but dtype is ", type);
  return call.run([&](const Context& context) { astype(input, output, context); });
}

constexpr const char* operation_doc = R"(

Operands are arrays of any supported framework, lists or Python numbers. Arrays broadcast as in NumPy and
are promoted to a common type, which a number takes too. The result has the arrays' framework, device and
memory order. out, if given, must have its shape, dtype and device, and may overlap the operands.)";

constexpr const char* cast_doc = R"(A copy of x with another dtype, rounded once to nearest even.

Floats become integers by truncating and saturating, with NaN giving 0. Integers wrap. float8 saturates.

Parameters
----------
x : array
    Of any supported framework, with any strides; or a list.
dtype : str or dtype
    A name such as "bfloat16", or a dtype of NumPy, PyTorch, CuPy or JAX.
order : {"K", "C", "F"}
    The result's memory order: as in x, row-major or column-major.
out : array, optional
    Receives the result, in its own memory order. It may overlap x.)";

template <Operation Op>
void define_operation(nb::module_& module, const char* summary) {
  const elementwise::Traits& traits = elementwise::traits_of(Op);
  std::string operands;
  for (int i = 0; i < traits.arity; ++i) operands += text(traits.operand_name(i), ", ");
  define<apply<Op>>(module, text(traits.name, "(", operands, "/, *, out=None)"),
                    text(summary, operation_doc));
}

}  // namespace

void bind_elementwise(nb::module_& module) {
#define TILEWAVE_ROW(name, Functor, arity, typing, types, cost, summary) \
  define_operation<Operation::name>(module, summary);
  TILEWAVE_OPERATIONS(TILEWAVE_ROW)
#undef TILEWAVE_ROW
  define<cast>(module, "astype(x, dtype, *, order='K', out=None)", cast_doc);
}

}  // namespace tilewave::python
