#include "tilewave/matmul.hpp"

#include "arrays/call.hpp"
#include "arrays/numpy.hpp"
#include "bindings/families.hpp"
#include "bindings/traced.hpp"

namespace tilewave::python {
namespace {

nb::object multiply(const Arguments& arguments) {
  enum : std::uint8_t { a, b, out_dtype, out };
  MatmulOptions options;
  if (arguments.has(out_dtype))
    options.out_dtype = dtype_from(arguments[out_dtype], arguments.parameter(out_dtype));
  if (arguments.are_traced()) {
    const TracedCall call(arguments, out);
    const Value first = call.input(a);
    return call.result(matmul(first, call.input(b), options));
  }
  Call call(arguments.operation());
  const ConstView first = call.input(arguments[a], "a");
  const ConstView second = call.input(arguments[b], "b");
  const View& result = arguments.has(out) ? call.write_to(arguments[out])
                                          : call.allocate(matmul_layout(first, second, options));
  return call.run([&](const Context& context) { matmul(first, second, result, options, context); });
}

constexpr const char* doc = R"(The matrix product, with numpy.matmul's shapes.

Parameters
----------
a, b : array
    Matrices in the last two axes, with any strides; the other axes broadcast. A vector is a row as a and
    a column as b. Their common type must be float16, bfloat16, float32 or float64.
out_dtype : dtype or str, optional
    One of those four, to which each sum is rounded once. By default the common type.
out : array, optional
    Receives the result, whose shape, dtype and device it must have. It may overlap a and b.

Returns
-------
array
    Of the inputs' framework and device. Sums are kept in float32, or in float64 for float64, and
    float32 keeps its full accuracy on tensor cores.)";

}  // namespace

void bind_matmul(nb::module_& module) {
  define<multiply>(module, "matmul(a, b, *, out_dtype=None, out=None)", doc);
}

}  // namespace tilewave::python
