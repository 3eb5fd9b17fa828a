// Broadcast elementwise operations and casts.
//
// Each row of tilewave/operations.hpp is a function here, of one of these forms:
//
//   void exp(x, out, context = {});
//   void add(x1, x2, out, context = {});
//   void where(condition, x1, x2, out, context = {});
//
// An operand is a view or a number. `out` must have the result's shape, type and device, may have any
// strides, and may overlap the operands. Plans are cached.
#pragma once

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "tilewave/device.hpp"
#include "tilewave/operations.hpp"
#include "tilewave/view.hpp"

namespace tilewave {
namespace elementwise {

/// A number with no type of its own, like Python's: it takes the type of the arrays it meets.
class Scalar {
 public:
  enum class Kind : std::uint8_t { boolean, integer, real, complex };

  template <class T>
    requires std::is_arithmetic_v<T>
  explicit Scalar(T value) {
    if constexpr (std::is_integral_v<T>) {
      kind_ = std::is_same_v<T, bool> ? Kind::boolean : Kind::integer;
      held_ = std::is_signed_v<T> ? DType::int64 : DType::uint64;
      value_.bits = static_cast<std::uint64_t>(value);
    } else {
      value_.parts[0] = static_cast<double>(value);
    }
  }
  explicit Scalar(std::complex<double> value)
      : kind_(Kind::complex), held_(DType::complex128), value_{{value.real(), value.imag()}} {}

  /// An integer of more than 64 bits, given by its nearest float.
  static Scalar huge_integer(double nearest) {
    Scalar scalar(nearest);
    scalar.kind_ = Kind::integer;
    return scalar;
  }

  Kind kind() const { return kind_; }
  /// The value is one element of this type, at `data`.
  DType held() const { return held_; }
  const void* data() const { return &value_; }

 private:
  Kind kind_ = Kind::real;
  DType held_ = DType::float64;
  union {
    double parts[2];
    std::uint64_t bits;
  } value_{};
};

/// An argument of an operation. Like std::string_view, it must not outlive the view it is made from.
struct Operand {
  // NOLINTBEGIN(google-explicit-constructor)
  Operand(const ConstView& view) : array(&view), data(view.data) {}
  Operand(const View& view) : array(&view), data(view.data) {}
  template <class Number>
    requires std::is_constructible_v<Scalar, Number>
  Operand(Number number) : scalar(number) {}
  // NOLINTEND(google-explicit-constructor)
  /// For planning, which needs no data.
  explicit Operand(const Layout& layout) : array(&layout) {}

  const Layout* array = nullptr;  ///< Null for a number.
  const void* data = nullptr;
  Scalar scalar{0};
};

/// A parameter that takes a braced list, or anything that std::span does.
template <class T>
struct List : std::span<const T> {
  using std::span<const T>::span;
  List(std::initializer_list<T> items) : std::span<const T>(items.begin(), items.size()) {}
};

using Operands = List<Operand>;

/// The shape, type and device that `out` must have, with dense strides in the order of the operands' own.
/// Throws what the operation would.
TILEWAVE_EXPORT Layout result_layout(Operation operation, Operands operands);

TILEWAVE_EXPORT void apply(Operation operation, Operands operands, const View& out,
                           const Context& context = {});

/// NumPy's "K", "C" and "F".
enum class Order : std::uint8_t { keep, row_major, column_major };

/// A dense layout for `x` cast to `dtype`.
TILEWAVE_EXPORT Layout cast_layout(const Layout& x, DType dtype, Order order = Order::keep);

namespace detail {
class Prepared;
using Number = std::array<std::byte, size_of(DType::complex128)>;
}  // namespace detail

/// An operation or a cast that is validated and planned once, for any arrays of the given layouts. It may run
/// on several threads at once.
class TILEWAVE_EXPORT Plan {
 public:
  /// Numbers among the operands become part of the plan.
  Plan(Operation operation, Operands operands, const Layout& out);
  /// A cast to `out`'s type.
  Plan(const Layout& x, const Layout& out);

  /// `arrays` holds the data of the operands that are arrays, in their order.
  void operator()(List<const void*> arrays, void* out, const Context& context = {}) const;

  /// The steps and the walk through memory, as text for people.
  std::string describe() const;

 private:
  std::shared_ptr<const detail::Prepared> prepared_;
  std::vector<std::optional<detail::Number>> numbers_;  // For each operand.
};

}  // namespace elementwise

/// Casts `x` to the type of `out`, which has the same shape. Between equal types it is a copy of the bits.
TILEWAVE_EXPORT void astype(const ConstView& x, const View& out, const Context& context = {});

#define TILEWAVE_FUNCTION_1(name)                                                                 \
  inline void name(const elementwise::Operand& x, const View& out, const Context& context = {}) { \
    elementwise::apply(Operation::name, {x}, out, context);                                       \
  }
#define TILEWAVE_FUNCTION_2(name)                                                                   \
  inline void name(const elementwise::Operand& x1, const elementwise::Operand& x2, const View& out, \
                   const Context& context = {}) {                                                   \
    elementwise::apply(Operation::name, {x1, x2}, out, context);                                    \
  }
#define TILEWAVE_FUNCTION_3(name)                                                                  \
  inline void name(const elementwise::Operand& condition, const elementwise::Operand& x1,          \
                   const elementwise::Operand& x2, const View& out, const Context& context = {}) { \
    elementwise::apply(Operation::name, {condition, x1, x2}, out, context);                        \
  }
#define TILEWAVE_ROW(name, Functor, arity, ...) TILEWAVE_FUNCTION_##arity(name)
TILEWAVE_OPERATIONS(TILEWAVE_ROW)
#undef TILEWAVE_ROW
#undef TILEWAVE_FUNCTION_1
#undef TILEWAVE_FUNCTION_2
#undef TILEWAVE_FUNCTION_3

}  // namespace tilewave
