// The derivatives of the elementwise operations. At a kink or a pole they are PyTorch's.
#include <numbers>

#include "api/gradient/rules.hpp"

namespace tilewave::gradient {
namespace {

Value conjugate(const Value& x) { return is_complex(x.dtype()) ? conj(x) : x; }

Value abs_gradient(const Value& g, const Value& x) {
  if (!is_complex(x.dtype())) return where(x > 0, g, where(x < 0, -g, 0));
  const Value magnitude = abs(x);
  return where(magnitude == 0, 0, g / where(magnitude == 0, 1, magnitude)) * x;
}

// The inner selections keep infinities out of the branch that is not taken, where a second derivative would
// multiply them by zero.

Value slope_in_base(const Value& base, const Value& exponent) {
  return exponent * pow(where(logical_and(base == 0, exponent == 0), 1, base), exponent - 1);
}

Value slope_in_exponent(const Value& base, const Value& exponent) {
  const Value is_flat = logical_and(base == 0, abs(exponent) == exponent);
  const Value safe_base = where(is_flat, 1, base);
  return pow(safe_base, exponent) * log(safe_base);
}

/// The normal distribution function plus x times its density.
Value gelu_slope(const Value& unbounded) {
  constexpr double peak = std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  // Beyond 40 the slope is 0 or 1 in every precision.
  const Value x = minimum(maximum(unbounded, -40), 40);
  const Value square = x * x;
  // gelu's relative error is small everywhere, so dividing it by x gives the distribution without an erf.
  const Value is_near_zero = square < 1e-6;
  const Value distribution =
      where(is_near_zero, 0.5 + x * (peak - square * (peak / 6)), gelu(x) / where(is_near_zero, 1, x));
  return distribution + x * peak * exp(square * -0.5);
}

/// Equal operands share the gradient.
Value unless_beaten(const Value& g, const Value& own, const Value& other, const Value& is_beaten) {
  return where(own == other, g * 0.5, where(is_beaten, 0, g));
}

}  // namespace

std::optional<Value> pull_back(const fusion::Apply& apply, const Step& step) {
  const Value& g = step.cotangent;
  const bool is_first = step.which == 0;
  const Value& own = step.argument();
  const Value& other = is_first ? step.arguments.back() : step.arguments.front();
  const auto times = [&](const Value& slope) { return g * conjugate(slope); };
  const auto over = [&](const Value& divisor) { return g / conjugate(divisor); };

  switch (apply.operation) {
    case Operation::add:
    case Operation::real:
      return g;
    case Operation::subtract:
      return is_first ? g : -g;
    case Operation::multiply:
      return times(other);
    case Operation::divide:
      return is_first ? over(other) : times(-(widened(other) / own) / own);
    case Operation::remainder:
      return is_first ? g : times(-floor_divide(widened(other), own));
    case Operation::pow:
      return times(is_first ? slope_in_base(widened(own), widened(other))
                            : slope_in_exponent(widened(other), widened(own)));
    case Operation::maximum:
      return unless_beaten(g, own, other, own < other);
    case Operation::minimum:
      return unless_beaten(g, own, other, own > other);
    case Operation::where:
      return step.which == 1 ? where(step.arguments[0], g, 0) : where(step.arguments[0], 0, g);
    case Operation::negative:
      return -g;
    case Operation::abs:
      return abs_gradient(g, own);
    case Operation::conj:
      return conjugate(g);
    case Operation::imag:
      return is_complex(own.dtype()) ? std::optional(g * std::complex<double>(0, 1)) : std::nullopt;
    case Operation::sqrt:
      return over(2 * sqrt(widened(own)));
    case Operation::exp:
      return times(exp(widened(own)));
    case Operation::log:
      return over(own);
    case Operation::log10:
      return over(widened(own) * std::numbers::ln10);
    case Operation::tanh: {
      const Value y = tanh(widened(own));
      return times(1 - y * y);
    }
    case Operation::sigmoid: {
      const Value y = sigmoid(widened(own));
      return times(y * (1 - y));
    }
    case Operation::gelu:
      return times(gelu_slope(widened(own)));
    case Operation::floor_divide:
    case Operation::trunc_divide:
    case Operation::equal:
    case Operation::not_equal:
    case Operation::less:
    case Operation::less_equal:
    case Operation::greater:
    case Operation::greater_equal:
    case Operation::logical_and:
    case Operation::logical_or:
    case Operation::logical_xor:
    case Operation::logical_not:
      break;
  }
  return std::nullopt;
}

}  // namespace tilewave::gradient
