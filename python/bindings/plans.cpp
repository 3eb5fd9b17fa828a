// For `tilewave explain`: the plan for dense arrays of given shapes, which need not fit in memory.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "arrays/gil.hpp"
#include "arrays/numpy.hpp"
#include "bindings/families.hpp"
#include "bindings/fft_forms.hpp"
#include "plan/elementwise/traits.hpp"
#include "tilewave/attention.hpp"
#include "tilewave/elementwise.hpp"
#include "tilewave/matmul.hpp"

namespace tilewave::python {
namespace {

using Integers = std::vector<std::int64_t>;

Dims dims_of(const Integers& values) { return {values.data(), values.data() + values.size()}; }

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  fail(ErrorKind::value, "explain", parts...);
}

std::string transform_plan(FftForm form, const Layout& x, const std::optional<Integers>& axes) {
  fft::OptionsN options;
  if (form.axes != Axes::any) options.axes = form.axes == Axes::one ? Dims{-1} : Dims{-2, -1};
  if (axes) options.axes = dims_of(*axes);
  if (form.axes != Axes::one)
    return fft::Plan::over_axes(form.kind, x, fft::result_layout_n(form.kind, x, options), options)
        .describe();
  if (options.axes.value().size() != 1)
    refuse(form.name(), " takes one axis; ", form.name(), "n takes several");
  const fft::Options one{.axis = options.axes.value()[0]};
  return fft::Plan(form.kind, x, fft::result_layout(form.kind, x, one), one).describe();
}

std::string attention_plan(const std::vector<Layout>& arrays, bool causal) {
  const AttentionInputs inputs{{arrays[0]}, {arrays[1]}, {arrays[2]}};
  const AttentionOptions options{.causal = causal ? Causal::bottom_right : Causal::none};
  return AttentionPlan(inputs, {{attention_layouts(inputs, options).out}}, options).describe();
}

std::string elementwise_plan(Operation operation, const std::vector<Layout>& arrays) {
  const std::vector<elementwise::Operand> operands(arrays.begin(), arrays.end());
  return elementwise::Plan(operation, operands, elementwise::result_layout(operation, operands)).describe();
}

std::string describe_plan(const std::string& name, const std::vector<Integers>& shapes, nb::handle dtype,
                          std::optional<int> gpu, const std::optional<Integers>& axes, bool causal) {
  const DType type = dtype_from(dtype, {"explain", "dtype"});
  const WithoutGil released;
  std::vector<Layout> arrays;
  arrays.reserve(shapes.size());
  for (const Integers& shape : shapes)
    arrays.push_back(Layout::contiguous(type, dims_of(shape), gpu ? Device::cuda(*gpu) : Device::cpu()));
  const auto expect = [&](std::size_t count) {
    if (arrays.size() != count)
      refuse(name, " takes ", count, count == 1 ? " shape" : " shapes", ", not ", arrays.size());
  };

  if (causal && name != "attention") refuse("only attention can be causal");
  if (const auto* form = std::ranges::find(fft_forms, name, &FftForm::name); form != fft_forms.end()) {
    expect(1);
    return transform_plan(*form, arrays[0], axes);
  }
  if (axes) refuse("only a transform takes axes");
  if (name == "matmul") {
    expect(2);
    return MatmulPlan(arrays[0], arrays[1], matmul_layout(arrays[0], arrays[1])).describe();
  }
  if (name == "attention") {
    expect(3);
    return attention_plan(arrays, causal);
  }
  const auto* traits = std::ranges::find(elementwise::all_traits, name, &elementwise::Traits::name);
  if (traits == std::end(elementwise::all_traits))
    refuse("'", name, "' is not a transform, an elementwise operation, matmul or attention");
  expect(traits->arity);
  return elementwise_plan(static_cast<Operation>(traits - elementwise::all_traits), arrays);
}

}  // namespace

void bind_plans(nb::module_& module) {
  module.def("describe_plan", describe_plan, nb::arg("operation"), nb::arg("shapes"), nb::arg("dtype"),
             nb::arg("gpu").none(), nb::arg("axes").none(), nb::arg("causal"),
             "The plan for row-major arrays of the given shapes, as text.");
}

}  // namespace tilewave::python
