// Numbers as the elements that a kernel is given.
#pragma once

#include <cmath>
#include <limits>

#include "cpu/transfer.hpp"
#include "plan/elementwise/promotion.hpp"

namespace tilewave::elementwise {

inline detail::Number number_as(const Scalar& scalar, DType type) {
  detail::Number number{};
  const cpu::Transfer convert(scalar.held(), type);
  convert.read(static_cast<const std::byte*>(scalar.data()), size_of(scalar.held()), number.data(), 1);
  return number;
}

/// As the operand `input` of an operation.
inline detail::Number number_in(const Signature& signature, int input, const Scalar& scalar) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  return number_as(signature.saturates ? Scalar(std::copysign(infinity, approximate(scalar))) : scalar,
                   signature.operands[input]);
}

}  // namespace tilewave::elementwise
