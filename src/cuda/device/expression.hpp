// An elementwise expression as a type: the list of its values, each made from earlier ones. A value that is
// used twice is named twice, but compiled and computed once.
#pragma once

#include "math/steps.hpp"

namespace tilewave::formula {

template <int Index, DType Type>
struct Input {
  scalar::Stored<Type> stored;

  template <class Values>
  TW_INLINE void compute(const Values& /*values*/) {}
};

/// Picks one of the bases of `values` by its index.
template <int Index, DType Type>
TW_INLINE const Input<Index, Type>& value_at(const Input<Index, Type>& values) {
  return values;  // NOLINT(bugprone-return-const-ref-from-parameter)
}

template <class Functor, DType... Types>
struct Step : scalar::OperationStep<Functor, Types...> {};

#ifdef __CUDACC__
/// A GPU computes with 16-bit floats as they are. Rounding once gives the same bits as rounding to float32
/// first, which has more than twice their digits.
template <DType Type>
struct NarrowArithmetic {
  using Code = unsigned short;
  static constexpr Code one = Type == DType::float16 ? 0x3C00 : 0x3F80;
  static constexpr Code sign = 0x8000;

  static TW_INLINE Code mul_add(Code a, Code b, Code c) {
    Code result;
    if constexpr (Type == DType::float16) {
      asm("fma.rn.f16 %0, %1, %2, %3;" : "=h"(result) : "h"(a), "h"(b), "h"(c));
    } else {
      asm("fma.rn.bf16 %0, %1, %2, %3;" : "=h"(result) : "h"(a), "h"(b), "h"(c));
    }
    return result;
  }
  static TW_INLINE Code of(scalar::functors::Add, Code a, Code b) { return mul_add(a, one, b); }
  static TW_INLINE Code of(scalar::functors::Subtract, Code a, Code b) { return mul_add(b, sign | one, a); }
  static TW_INLINE Code of(scalar::functors::Multiply, Code a, Code b) { return mul_add(a, b, sign); }
};

template <class Functor, DType Type>
  requires((Type == DType::float16 || Type == DType::bfloat16) &&
           requires { NarrowArithmetic<Type>::of(Functor{}, 0, 0); })
struct Step<Functor, Type, Type, Type> {
  static TW_INLINE unsigned short apply(unsigned short a, unsigned short b) {
    return NarrowArithmetic<Type>::of(Functor{}, a, b);
  }
};
#endif

template <int Index, DType Type, class Functor, int... Arguments>
struct Apply : Input<Index, Type> {
  template <class Values>
  TW_INLINE void compute(const Values& values) {
    apply(value_at<Arguments>(values)...);
  }

  template <int... Indices, DType... Types>
  TW_INLINE void apply(const Input<Indices, Types>&... arguments) {
    this->stored = Step<Functor, Type, Types...>::apply(arguments.stored...);
  }
};

template <int Index, DType Type, int Argument>
struct Cast : Input<Index, Type> {
  template <DType From>
  TW_INLINE void compute(const Input<Argument, From>& values) {
    this->stored = scalar::cast<Type, From>(values.stored);
  }
};

/// `Values` are the inputs and then the steps, with indices that count from 0.
template <class... Values>
struct Formula : Values... {
  /// Takes and gives elements as they are stored.
  template <class... Inputs>
  static TW_INLINE auto evaluate(Inputs... inputs) {
    Formula all{{inputs}...};
    (static_cast<Values&>(all).compute(all), ...);
    return value_at<sizeof...(Values) - 1>(all).stored;
  }
};

}  // namespace tilewave::formula
