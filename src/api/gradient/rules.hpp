// How the gradient at a node passes to its arguments, and what the rules for that share.
#pragma once

#include <optional>
#include <vector>

#include "plan/fusion/nodes.hpp"

namespace tilewave::gradient {

/// What a rule is asked. Its answer may have any float or complex type, and a shape to which the argument
/// broadcasts.
struct Step {
  Value cotangent;  ///< The gradient at `result`.
  Value result;
  std::vector<Value> arguments;
  int which;  ///< The argument whose gradient is wanted.

  const Value& argument() const { return arguments[which]; }
};

/// Nothing if the operation is flat in that argument.
std::optional<Value> pull_back(const fusion::Apply& apply, const Step& step);
Value pull_back(const fusion::Reindex& reindex, const Step& step);
Value pull_back(const fusion::Pad& padding, const Step& step);
Value pull_back(const fusion::OverlapAdd& overlap, const Step& step);
Value pull_back(const fusion::Transform& transform, const Step& step);
Value pull_back(const fusion::Product& product, const Step& step);

inline Value as_type(const Value& x, DType dtype) { return x.dtype() == dtype ? x : astype(x, dtype); }

/// x in at least 32 bits, so that a rule of several steps rounds to a half type only once.
inline Value widened(const Value& x) {
  return is_complex(x.dtype()) ? x : as_type(x, working_float_of(x.dtype()));
}

/// The sums along `axis`, which is kept with extent 1, in at least 32 bits.
Value sum(const Value& x, int axis);

/// The sums over the axes along which `shape` broadcasts to x's.
Value sum_to(const Value& x, const Dims& shape);

/// `extent` zeros along `axis`, with x laid over them from `offset` on. What falls outside is dropped.
Value place(const Value& x, int axis, std::int64_t offset, std::int64_t extent);

}  // namespace tilewave::gradient
