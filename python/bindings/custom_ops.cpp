// What tilewave.torch needs from the library.
#include "tilewave/gradient.hpp"

#include "arrays/numpy.hpp"
#include "bindings/families.hpp"
#include "plan/elementwise/traits.hpp"
#include "tracing/trace.hpp"

namespace tilewave::python {
namespace {

nb::list traced_gradients(const nb::iterable& results, const nb::iterable& cotangents,
                          const nb::iterable& wanted) {
  constexpr Parameter parameter{"gradients", "a value"};
  Trace& trace = Trace::current(parameter);
  const auto values_of = [&](const nb::iterable& objects) {
    std::vector<Value> values;
    for (const nb::handle object : objects) values.push_back(trace.value_of(object, parameter));
    return values;
  };
  nb::list found;
  for (const Value& value : gradients(values_of(results), values_of(cotangents), values_of(wanted)))
    found.append(trace.wrap(value));
  return found;
}

/// From a dtype, a shape, strides in elements, and the index of a GPU or None.
Layout layout_from(nb::handle parts) {
  constexpr Parameter parameter{"torch", "a tensor"};
  Layout layout{dtype_from(parts[0], parameter)};
  const nb::object shape = parts[1];
  parameter.check_rank(static_cast<int>(nb::len(shape)));
  for (const nb::handle extent : shape) layout.shape.push_back(nb::cast<std::int64_t>(extent));
  for (const nb::handle stride : nb::object(parts[2]))
    layout.byte_strides.push_back(nb::cast<std::int64_t>(stride) * size_of(layout.dtype));
  if (!parts[3].is_none()) layout.device = Device::cuda(nb::cast<int>(parts[3]));
  return layout;
}

nb::list result_layouts(nb::handle function, const nb::iterable& layouts) {
  Trace trace;
  nb::list inputs;
  for (const nb::handle parts : layouts) inputs.append(trace.wrap(trace.add_input(layout_from(parts))));
  nb::list described;
  for (const nb::object results = function(inputs); const nb::handle result : results) {
    const Layout layout = result_layout(trace.value_of(result, {"torch", "a result"}));
    described.append(nb::make_tuple(name_of(layout.dtype), tuple_of(layout.shape),
                                    tuple_of(layout.byte_strides, size_of(layout.dtype))));
  }
  return described;
}

}  // namespace

void bind_custom_ops(nb::module_& module) {
  module.def("gradients", traced_gradients);
  module.def("result_layouts", result_layouts,
             "The dtype, shape and strides of each result of a function of a list of traced values.");
  module.def(
      "refuse_gradients",
      [](nb::handle object, const char* operation, const char* name) {
        refuse_gradients(object, {operation, name});
      },
      nb::arg().none(), nb::arg(), nb::arg());
  module.attr("NeedsCustomOp") = needs_custom_op();
  nb::list names;
  for (const elementwise::Traits& traits : elementwise::all_traits) names.append(traits.name);
  module.attr("elementwise_operations") = nb::tuple(names);
}

}  // namespace tilewave::python
