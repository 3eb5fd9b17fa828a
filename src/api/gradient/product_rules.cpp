// The adjoint of matmul, and sums, which are products with ones.
#include "api/gradient/rules.hpp"

namespace tilewave::gradient {
namespace {

/// Longer sums are taken in blocks, which keeps their error small and gives every core or GPU block a share.
constexpr std::int64_t longest_plain_sum = 4096;
constexpr std::int64_t sum_block = 512;

}  // namespace

Value sum(const Value& x, int axis) {
  if (is_complex(x.dtype())) return sum(real(x), axis) + sum(imag(x), axis) * std::complex<double>(0, 1);
  const std::int64_t count = x.shape()[axis];
  if (count > longest_plain_sum && x.rank() < max_rank) {
    const Value blocks = select(sum(frames(x, axis, sum_block, sum_block), axis + 1), axis + 1, 0);
    const std::int64_t rest = count % sum_block;
    return rest == 0 ? sum(blocks, axis) : sum(blocks, axis) + sum(slice(x, axis, {count - rest}), axis);
  }
  const Value ones = Graph(x).full({count, 1}, elementwise::Scalar(1), x.dtype());
  return swap_axes(matmul(swap_axes(x, axis, -1), ones, {working_float_of(x.dtype())}), axis, -1);
}

Value sum_to(const Value& x, const Dims& shape) {
  const int added = x.rank() - shape.size();
  Value total = x;
  // The longest axis goes first, as that leaves the least to store.
  for (;;) {
    int longest = -1;
    for (int axis = 0; axis < x.rank(); ++axis) {
      const bool is_repeated = total.shape()[axis] > 1 && (axis < added || shape[axis - added] == 1);
      if (is_repeated && (longest < 0 || total.shape()[axis] > total.shape()[longest])) longest = axis;
    }
    if (longest < 0) break;
    total = sum(total, longest);
  }
  for (int axis = 0; axis < added; ++axis) total = select(total, 0, 0);
  return total;
}

Value pull_back(const fusion::Product& /*product*/, const Step& step) {
  Value a = step.arguments[0];
  Value b = step.arguments[1];
  Value g = step.cotangent;
  const bool is_vector = step.argument().rank() == 1;
  if (b.rank() == 1) {
    b = expand_dims(b, 1);
    g = expand_dims(g, g.rank());
  }
  if (a.rank() == 1) {
    a = expand_dims(a, 0);
    g = expand_dims(g, g.rank() - 1);
  }
  const bool is_first = step.which == 0;
  const Value other = swap_axes(is_first ? b : a, -1, -2);
  Value product = is_first ? matmul(g, other) : matmul(other, g);
  if (!is_vector) return product;
  return select(product, is_first ? -2 : -1, 0);
}

}  // namespace tilewave::gradient
