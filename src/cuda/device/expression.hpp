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
  return values;
}

template <int Index, DType Type, class Functor, int... Arguments>
struct Apply : Input<Index, Type> {
  template <class Values>
  TW_INLINE void compute(const Values& values) {
    apply(value_at<Arguments>(values)...);
  }

  template <int... Indices, DType... Types>
  TW_INLINE void apply(const Input<Indices, Types>&... arguments) {
    this->stored = scalar::OperationStep<Functor, Type, Types...>::apply(arguments.stored...);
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
