#include <array>
#include <utility>

#include "cpu/elementwise/loop.hpp"
#include "plan/elementwise/traits.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/elementwise/operation_loops.cpp"
#include <hwy/foreach_target.h>

#include "cpu/elementwise/loop_body.hpp"
#include "cpu/simd/pack_primitives.hpp"
#include "math/steps.hpp"

TW_TARGET_BEGIN
namespace {

using elementwise::Typing;

/// Null for a type in which the operation is never computed.
template <Operation Op, class Functor, DType Type, DType Second = Type>
constexpr cpu::Loop operation_loop() {
  constexpr elementwise::Traits traits = elementwise::traits_of(Op);
  constexpr DType result = traits.result_type(Type);
  constexpr int lanes = lanes_of_size(working_size(Type));
  // A function of 16-bit floats is a Shortcut over the casts around it.
  constexpr bool is_computed =
      traits.step_type(traits.operand_type(Type)) == Type ||
      (traits.arity == 1 && is_float(Type) && traits.cost == elementwise::Cost::costly);
  if constexpr (traits.typing == Typing::selection && size_of(Type) <= 8) {
    constexpr DType bits = unsigned_of_size(size_of(Type));
    return loop<Functor, lanes_of_size(size_of(bits)), bits, DType::boolean, bits, bits>();
  } else if constexpr (traits.typing == Typing::selection) {
    return loop<Functor, lanes, Type, DType::boolean, Type, Type>();
  } else if constexpr (!traits.accepts(Type) || !is_computed) {
    return {};
  } else if constexpr (traits.arity == 1) {
    return loop<OperationStep<Functor, result, Type>, lanes, result, Type>();
  } else {
    return loop<OperationStep<Functor, result, Type, Second>, lanes, result, Type, Second>();
  }
}

template <Operation Op, class Functor, int... Type>
cpu::Loop look_up_types(DType first, DType last, std::integer_sequence<int, Type...> /*types*/) {
  if constexpr (elementwise::traits_of(Op).typing == Typing::comparison) {
    if (first < last) return operation_loop<Op, Functor, DType::int64, DType::uint64>();
    if (first > last) return operation_loop<Op, Functor, DType::uint64, DType::int64>();
  }
  static constexpr cpu::Loop loops[] = {operation_loop<Op, Functor, static_cast<DType>(Type)>()...};
  return loops[static_cast<int>(last)];
}

}  // namespace

cpu::Loop look_up_operation(Operation operation, DType first, DType last) {
  constexpr auto types = std::make_integer_sequence<int, dtype_count>();
  switch (operation) {
#define TILEWAVE_ROW(name, Functor, ...) \
  case Operation::name:                  \
    return look_up_types<Operation::name, functors::Functor>(first, last, types);
    TILEWAVE_OPERATIONS(TILEWAVE_ROW)
#undef TILEWAVE_ROW
  }
  return {};
}

TW_TARGET_END

#if HWY_ONCE
namespace tilewave {

HWY_EXPORT(look_up_operation);

cpu::Loop cpu::find_operation_loop(Operation operation, DType first, DType last) {
  return HWY_DYNAMIC_DISPATCH(look_up_operation)(operation, first, last);
}

}  // namespace tilewave
#endif
