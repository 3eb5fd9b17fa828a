// An elementwise call that has been validated and planned.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "core/layout.hpp"
#include "plan/elementwise/problem.hpp"
#include "plan/elementwise/traits.hpp"

namespace tilewave::elementwise::detail {

inline constexpr Traits cast_traits{.name = "astype", .arity = 1};

/// The arguments that a plan depends on.
struct Request {
  std::optional<Operation> operation;  ///< None for a cast.
  Signature signature;
  Operands operands;
  const Layout* out;  ///< Null for the layout of a new result.
};

/// Where each input is: an array's data, or a number as its type in the signature.
using Inputs = std::array<const void*, most_arity>;

class Prepared {
 public:
  explicit Prepared(const Request& request);

  void run(const Inputs& inputs, void* out, const Context& context) const;

  const Layout& out() const { return out_; }
  std::string describe() const;

 private:
  /// For the result and each input. A small call cannot afford to clear a PerOperand.
  template <class T>
  using PerArray = std::array<T, most_arity + 1>;

  void run_on_copies(PerArray<std::byte*>& data, int operand, const Context& context) const;
  bool needs_copy(const PerArray<std::byte*>& data, int operand) const;

  Layout out_;
  int input_count_;
  Expression expression_;
  std::unique_ptr<const Executor> executor_;  // Null if the result is empty.
  PerArray<bool> is_like_out_{};
  PerArray<std::int64_t> starts_{};
  PerArray<ByteSpan> spans_;  // From the starts.
};

}  // namespace tilewave::elementwise::detail
