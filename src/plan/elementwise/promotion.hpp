// The types in which an operation takes its operands and gives its result.
#pragma once

#include <array>
#include <optional>

#include "tilewave/elementwise.hpp"

namespace tilewave::elementwise {

/// The most operands of one operation.
inline constexpr int most_arity = 3;

/// The type that holds the values of both, or the float that an integer meets. There is none for uint64 with
/// a signed integer, nor for float8.
std::optional<DType> common_type(DType a, DType b);

struct Signature {
  std::array<DType, most_arity> operands{};  ///< What each is rounded to before the operation.
  DType result{};
  /// Whether an integer number lies outside the type of the array it is compared with. It then counts as
  /// infinite.
  bool saturates = false;

  bool operator==(const Signature&) const = default;
};

/// Throws if the types do not go together, or a number does not fit.
Signature signature_of(Operation operation, Operands operands);

/// The value of a number that is not complex, to the nearest float.
double approximate(const Scalar& scalar);

}  // namespace tilewave::elementwise
