#include "tilewave/matmul.hpp"

#include "api/c/call.hpp"

using namespace tilewave;
using namespace tilewave::c;

tilewave_status tilewave_matmul_layout(const tilewave_tensor* a, const tilewave_tensor* b,
                                       tilewave_tensor* out) {
  return guarded("matmul", Purpose::describe, [&](Call& call) {
    call.describe(matmul_layout(call.input(a, "a"), call.input(b, "b")), out, "out");
  });
}

tilewave_status tilewave_matmul(const tilewave_tensor* a, const tilewave_tensor* b,
                                const tilewave_tensor* out, const tilewave_context* context) {
  return guarded("matmul", Purpose::run, [&](Call& call) {
    const View result = call.output(out, "out");
    matmul(call.input(a, "a"), call.input(b, "b"), result, {result.dtype}, call.context(context));
  });
}

tilewave_status tilewave_matmul_plan(const tilewave_tensor* a, const tilewave_tensor* b,
                                     const tilewave_tensor* out, tilewave_plan** plan) {
  return guarded("matmul", Purpose::plan, [&](Call& call) {
    const View result = call.output(out, "out");
    // Braces read the factors in order.
    const MatmulPlan made{call.input(a, "a"), call.input(b, "b"), result, {result.dtype}};
    const auto run = [made](auto inputs, auto outputs, const Context& context) {
      made(inputs[0], inputs[1], outputs[0], context);
    };
    call.hand_over(made.describe(), run, plan);
  });
}
