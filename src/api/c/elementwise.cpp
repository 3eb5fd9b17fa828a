#include <array>

#include "api/c/options.hpp"
#include "plan/elementwise/traits.hpp"

using namespace tilewave;
using namespace tilewave::c;

Operation c::operation_of(const Call& call, tilewave_operation code) {
  static_assert(TILEWAVE_GELU + 1 == elementwise::operation_count, "tilewave.h lacks an operation");
  return call.choice(code, static_cast<Operation>(TILEWAVE_GELU), "the operation");
}

std::span<const tilewave_operand> c::operands_of(const Call& call, const tilewave_operand* operands,
                                                 std::int32_t count) {
  if (count > 3) call.refuse("no operation takes ", count, " operands");
  return call.list(operands, count, "operands");
}

elementwise::Scalar c::number_of(const Call& call, const tilewave_operand& operand) {
  using elementwise::Scalar;
  switch (operand.kind) {
    case TILEWAVE_BOOL_NUMBER:
      return Scalar(operand.integer != 0);
    case TILEWAVE_INTEGER_NUMBER:
      return Scalar(operand.integer);
    case TILEWAVE_UNSIGNED_NUMBER:
      return Scalar(static_cast<std::uint64_t>(operand.integer));
    case TILEWAVE_REAL_NUMBER:
      return Scalar(operand.real);
    case TILEWAVE_COMPLEX_NUMBER:
      return Scalar(std::complex(operand.real, operand.imag));
    default:
      call.refuse("an operand is of the kind ", operand.kind, ", which is no number's");
  }
}

namespace {

/// An operation with its operands, and the views that those point to.
class Arguments {
 public:
  Arguments(Call& call, tilewave_operation code, const tilewave_operand* given, std::int32_t count)
      : operation_(operation_of(call, code)) {
    static constexpr std::array names{"operands[0]", "operands[1]", "operands[2]"};
    for (const tilewave_operand& operand : operands_of(call, given, count)) {
      if (operand.kind == TILEWAVE_ARRAY) {
        views_[count_] = call.input(operand.tensor, names[count_]);
        operands_[count_] = views_[count_];
      } else {
        operands_[count_] = number_of(call, operand);
      }
      ++count_;
    }
  }
  Arguments(const Arguments&) = delete;
  Arguments& operator=(const Arguments&) = delete;

  Operation operation() const { return operation_; }
  elementwise::Operands operands() const { return {operands_.data(), count_}; }

 private:
  Operation operation_;
  std::size_t count_ = 0;
  std::array<ConstView, 3> views_;
  std::array<elementwise::Operand, 3> operands_{0, 0, 0};
};

void hand_over(Call& call, const elementwise::Plan& made, tilewave_plan** plan) {
  const auto run = [made](auto inputs, auto outputs, const Context& context) {
    made({inputs.data(), inputs.size()}, outputs[0], context);
  };
  call.hand_over(made.describe(), run, plan);
}

}  // namespace

tilewave_status tilewave_elementwise_layout(tilewave_operation operation, const tilewave_operand* operands,
                                            int32_t count, tilewave_tensor* out) {
  return guarded("elementwise", Purpose::describe, [&](Call& call) {
    const Arguments read(call, operation, operands, count);
    call.describe(elementwise::result_layout(read.operation(), read.operands()), out, "out");
  });
}

tilewave_status tilewave_elementwise(tilewave_operation operation, const tilewave_operand* operands,
                                     int32_t count, const tilewave_tensor* out,
                                     const tilewave_context* context) {
  return guarded("elementwise", Purpose::run, [&](Call& call) {
    const Arguments read(call, operation, operands, count);
    elementwise::apply(read.operation(), read.operands(), call.output(out, "out"), call.context(context));
  });
}

tilewave_status tilewave_elementwise_plan(tilewave_operation operation, const tilewave_operand* operands,
                                          int32_t count, const tilewave_tensor* out, tilewave_plan** plan) {
  return guarded("elementwise", Purpose::plan, [&](Call& call) {
    const Arguments read(call, operation, operands, count);
    hand_over(call, {read.operation(), read.operands(), call.output(out, "out")}, plan);
  });
}

tilewave_status tilewave_astype_layout(const tilewave_tensor* x, tilewave_dtype dtype, tilewave_tensor* out) {
  return guarded("astype", Purpose::describe, [&](Call& call) {
    call.describe(elementwise::cast_layout(call.input(x, "x"), call.dtype(dtype, "out")), out, "out");
  });
}

tilewave_status tilewave_astype(const tilewave_tensor* x, const tilewave_tensor* out,
                                const tilewave_context* context) {
  return guarded("astype", Purpose::run, [&](Call& call) {
    astype(call.input(x, "x"), call.output(out, "out"), call.context(context));
  });
}

tilewave_status tilewave_astype_plan(const tilewave_tensor* x, const tilewave_tensor* out,
                                     tilewave_plan** plan) {
  return guarded("astype", Purpose::plan,
                 [&](Call& call) { hand_over(call, {call.input(x, "x"), call.output(out, "out")}, plan); });
}
