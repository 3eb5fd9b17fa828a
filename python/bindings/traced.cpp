// The class of traced values: what they can do as arrays do, and what they refuse.
#include "bindings/traced.hpp"

#include <nanobind/stl/string.h>

#include "arrays/numpy.hpp"
#include "bindings/families.hpp"
#include "bindings/numbers.hpp"
#include "plan/elementwise/traits.hpp"
#include "tracing/indexing.hpp"

namespace tilewave::python {

void refuse_out_when_traced(const Arguments& arguments, int out) {
  if (arguments.has(out))
    arguments.parameter(out).refuse(ErrorKind::type,
                                    "cannot be given beside traced values; return the result");
}

nb::object apply_traced(Operation operation, elementwise::List<nb::handle> operands) {
  const elementwise::Traits& traits = elementwise::traits_of(operation);
  Trace& trace = Trace::current({traits.name, ""});
  std::vector<Term> terms;
  terms.reserve(operands.size());
  for (int i = 0; i < traits.arity; ++i) {
    const Parameter parameter{traits.name, traits.operand_name(i)};
    const std::optional<elementwise::Scalar> number = number_of(operands[i], parameter);
    terms.push_back(number ? Term(*number) : Term(trace.value_of(operands[i], parameter)));
  }
  return trace.wrap(tilewave::apply(operation, terms));
}

namespace {

using Class = nb::class_<Traced>;

constexpr Parameter self_parameter{"fuse", "a traced value"};

/// A method that is `change(value, arguments...)`.
template <class... Extra, class Change>
auto method(Change change) {
  return [change](nb::handle_t<Traced> self, Extra... extra) {
    Trace& trace = Trace::current(self_parameter);
    return trace.wrap(change(trace.value_of(self, self_parameter), extra...));
  };
}

auto unary(Operation operation) {
  return [operation](nb::handle_t<Traced> self) { return apply_traced(operation, {self}); };
}

/// Defines __name__, and __rname__ unless Python has none.
template <class Combine>
void define_operator(Class& type, std::string_view name, bool has_reflection, Combine combine) {
  type.def(text("__", name, "__").c_str(), combine, nb::arg().none());
  if (!has_reflection) return;
  type.def(
      text("__r", name, "__").c_str(),
      [combine](nb::handle self, nb::handle other) { return combine(other, self); }, nb::arg().none());
}

auto binary(Operation operation) {
  return [operation](nb::handle left, nb::handle right) { return apply_traced(operation, {left, right}); };
}

/// On integers Python's &, |, ^ and ~ work on bits, for which there is no operation.
void require_bool(nb::handle operand, Operation operation) {
  if (PyBool_Check(operand.ptr())) return;
  const DType type = Trace::current(self_parameter).value_of(operand, self_parameter).dtype();
  if (type == DType::boolean) return;
  fail(ErrorKind::type, "fuse", "&, |, ^ and ~ take only bool, but an operand is ", type, "; tilewave.",
       elementwise::traits_of(operation).name, " takes any type");
}

auto logical(Operation operation) {
  return [operation](nb::handle left, nb::handle right) {
    require_bool(left, operation);
    require_bool(right, operation);
    return apply_traced(operation, {left, right});
  };
}

nb::object invert(nb::handle self) {
  require_bool(self, Operation::logical_not);
  return apply_traced(Operation::logical_not, {self});
}

nb::object product(nb::handle left, nb::handle right) {
  Trace& trace = Trace::current({"matmul", ""});
  const Value a = trace.value_of(left, {"matmul", "a"});
  return trace.wrap(matmul(a, trace.value_of(right, {"matmul", "b"})));
}

nb::object quotient_and_remainder(nb::handle left, nb::handle right) {
  const nb::object quotient = apply_traced(Operation::floor_divide, {left, right});
  return nb::make_tuple(quotient, apply_traced(Operation::remainder, {left, right}));
}

void define_operators(Class& type) {
  using enum Operation;
  using Row = std::pair<const char*, Operation>;
  for (const auto& [name, operation] : {Row{"add", add},
                                        {"sub", subtract},
                                        {"mul", multiply},
                                        {"truediv", divide},
                                        {"floordiv", floor_divide},
                                        {"mod", remainder},
                                        {"pow", pow}}) {
    define_operator(type, name, true, binary(operation));
  }
  for (const auto& [name, operation] : {Row{"eq", equal},
                                        {"ne", not_equal},
                                        {"lt", less},
                                        {"le", less_equal},
                                        {"gt", greater},
                                        {"ge", greater_equal}}) {
    define_operator(type, name, false, binary(operation));
  }
  for (const auto& [name, operation] : {Row{"and", logical_and}, {"or", logical_or}, {"xor", logical_xor}})
    define_operator(type, name, true, logical(operation));
  define_operator(type, "matmul", true, product);
  define_operator(type, "divmod", true, quotient_and_remainder);
  type.def("__neg__", unary(negative))
      .def("__pos__", method(std::identity()))
      .def("__abs__", unary(abs))
      .def("__invert__", invert)
      .def("conj", unary(conj))
      .def("conjugate", unary(conj))
      .def_prop_ro("real", unary(real))
      .def_prop_ro("imag", unary(imag));
}

Value cast(const Value& x, nb::handle dtype) { return astype(x, dtype_from(dtype, {"astype", "dtype"})); }

/// With two numbers it is the one method that NumPy and PyTorch read differently.
nb::object transpose_as_framework(nb::handle_t<Traced> self, const nb::args& axes) {
  const bool swaps = axes.size() == 2 && is_torch_dtype(self.attr("dtype"));
  return self.attr(swaps ? "swapaxes" : "permute")(*axes);
}

void define_views(Class& type) {
  type.def("__getitem__", method<nb::handle>(indexed), nb::arg().none())
      .def("astype", method<nb::handle>(cast), nb::arg("dtype"))
      .def("transpose", transpose_as_framework)
      .def("permute", method<const nb::args&>(permuted))
      .def("swapaxes", method<std::int64_t, std::int64_t>(swap_axes))
      .def_prop_ro("T", method([](const Value& x) { return permuted(x, nb::tuple()); }))
      .def_prop_ro("mT", method([](const Value& x) { return swap_axes(x, -2, -1); }));
}

std::int64_t length_of(const Traced& self) {
  if (self.value.rank() == 0) fail(ErrorKind::type, "fuse", "a traced value without axes has no length");
  return self.value.shape()[0];
}

nb::object iterate(nb::pointer_and_handle<Traced> self) {
  length_of(*self.p);
  return checked(PySeqIter_New(self.h.ptr()));
}

void define_properties(Class& type) {
  type.def_prop_ro("shape", [](const Traced& self) { return tuple_of(self.value.shape()); })
      .def_prop_ro("ndim", [](const Traced& self) { return self.value.rank(); })
      .def_prop_ro("size", [](const Traced& self) { return self.value.layout().element_count(); })
      .def_prop_ro("dtype",
                   [](const Traced& self) { return self.framework->dtype_object(self.value.dtype()); })
      .def_prop_ro("device", [](const Traced& self) { return text(self.value.layout().device); })
      .def("__len__", length_of)
      .def("__iter__", iterate)
      .def("__repr__", [](const Traced& self) {
        return text("tilewave.Traced(shape=", repr_of(tuple_of(self.value.shape())),
                    ", dtype=", self.value.dtype(), ")");
      });
}

constexpr const char* no_branch =
    "a traced value has no contents, so Python cannot branch on it or make a number of it. Choose with "
    "tilewave.where, maximum or minimum, combine conditions with & and |, or pass a Python number";
constexpr const char* no_export =
    "a traced value has no contents, so NumPy, PyTorch and other libraries cannot take it. Use tilewave's "
    "operations and Python's operators on it, or do this step outside the fused function";
constexpr const char* no_assignment =
    "a traced value cannot be changed in place. Make a new one, as with tilewave.where";

void define_refusals(Class& type) {
  const auto refuse = [&](const char* reason, std::initializer_list<const char*> names) {
    const auto body = [reason](const nb::args&, const nb::kwargs&) { fail(ErrorKind::type, "fuse", reason); };
    for (const char* name : names) type.def(name, body);
  };
  refuse(no_branch, {"__bool__", "__int__", "__index__", "__float__", "__complex__", "__round__", "item"});
  refuse(no_export, {"__array__", "__array_function__", "__torch_function__", "__dlpack__",
                     "__dlpack_device__", "__reduce__", "numpy", "tolist"});
  type.attr("__torch_function__") = checked(PyClassMethod_New(type.attr("__torch_function__").ptr()));
  refuse(no_assignment, {"__setitem__"});
  // An array on the left of an operator then leaves it to the traced value. CuPy's own priority is 100.
  type.attr("__array_priority__") = 1000;
  type.def("__getattr__", [](nb::handle /*self*/, nb::handle name) {
    throw nb::attribute_error(
        text("tilewave.fuse: a traced value has no attribute ", repr_of(name),
             ". It takes tilewave's operations, Python's operators, slices, transposes and astype; do other "
             "steps outside the fused function")
            .c_str());
  });
}

}  // namespace

void bind_traced(nb::module_& module) {
  Class type(module, "Traced",
             "What a fused function is given in place of an array: a dtype and a shape, but no contents.");
  type.attr("__module__") = "tilewave";
  traced_type = reinterpret_cast<PyTypeObject*>(type.ptr());
  define_operators(type);
  define_views(type);
  define_properties(type);
  define_refusals(type);
}

}  // namespace tilewave::python
