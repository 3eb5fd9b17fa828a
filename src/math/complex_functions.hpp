// Elementwise functions of complex numbers. The algebraic ones fuse no multiply-add, so that they give the
// same bits on processors that cannot.
#if defined(TILEWAVE_MATH_COMPLEX_FUNCTIONS) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEWAVE_MATH_COMPLEX_FUNCTIONS
#undef TILEWAVE_MATH_COMPLEX_FUNCTIONS
#else
#define TILEWAVE_MATH_COMPLEX_FUNCTIONS
#endif

#include "math/activations.hpp"
#include "math/trigonometry.hpp"

TW_TARGET_BEGIN

template <class V>
TW_INLINE Complex<V> product(Complex<V> a, Complex<V> b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

/// Smith's method, which squares neither part of the divisor.
template <class V>
TW_INLINE Complex<V> ratio(Complex<V> a, Complex<V> b) {
  // Its sums overflow if both terms are near the largest number.
  const V huge = by_precision<V>(0x1p126, 0x1p1022);
  const V shrink_a = greater_of(abs(a.re), abs(a.im)) > huge ? splat<V>(0.5) : splat<V>(1);
  const V shrink_b = greater_of(abs(b.re), abs(b.im)) > huge ? splat<V>(0.5) : splat<V>(1);
  const auto steep = abs(b.im) > abs(b.re);
  const Complex<V> top = choose(steep, Complex<V>{a.im, -a.re}, a) * shrink_a;
  const Complex<V> bottom = choose(steep, Complex<V>{b.im, -b.re}, b) * shrink_b;
  const auto by_zero = b.re == 0 && b.im == 0;
  const V slope = bottom.im / bottom.re;
  const V divisor = by_zero ? V{} : bottom.re + bottom.im * slope;
  const Complex<V> turned =
      choose(by_zero, top, Complex<V>{top.re + top.im * slope, top.im - top.re * slope});
  const V correction = shrink_a == 1 ? shrink_b : shrink_b + shrink_b;
  return Complex<V>{turned.re / divisor, turned.im / divisor} * correction;
}

/// A number as `value * factor`, where the squares of `value` neither overflow nor underflow.
template <class V>
struct Balanced {
  Complex<V> value;
  V factor;    ///< An even power of two.
  V exponent;  ///< Of the factor.
};

template <class V>
TW_INLINE Balanced<V> balanced(Complex<V> z) {
  const V larger = greater_of(abs(z.re), abs(z.im));
  const auto huge = larger > by_precision<V>(0x1p40, 0x1p400);
  const auto tiny = larger < by_precision<V>(0x1p-40, 0x1p-400);
  const V up = by_precision<V>(0x1p90, 0x1p700);
  const V down = by_precision<V>(0x1p-90, 0x1p-700);
  const V steps = by_precision<V>(90, 700);
  return {z * (huge   ? down
               : tiny ? up
                      : splat<V>(1)),
          huge   ? up
          : tiny ? down
                 : splat<V>(1),
          huge   ? steps
          : tiny ? -steps
                 : V{}};
}

template <class V>
TW_INLINE V squared_magnitude(Complex<V> z) {
  return z.re * z.re + z.im * z.im;
}

/// Even if the other part is NaN.
template <class V>
TW_INLINE auto is_infinite(Complex<V> z) {
  return abs(z.re) == infinity<V>() || abs(z.im) == infinity<V>();
}

template <class V>
TW_INLINE V abs(Complex<V> z) {
  if constexpr (Packed<V>) {
    // Balancing changes nothing in this range.
    const V square = squared_magnitude(z);
    if (!any(!(square > by_precision<V>(0x1p-78, 0x1p-798) && square < by_precision<V>(0x1p79, 0x1p799))))
      return sqrt(square);
  }
  const Balanced<V> parts = balanced(z);
  return is_infinite(z) ? infinity<V>() : sqrt(squared_magnitude(parts.value)) * parts.factor;
}

template <class V>
TW_INLINE Complex<V> sqrt(Complex<V> z) {
  const Balanced<V> parts = balanced(z);
  const V half_sum = (abs(parts.value.re) + sqrt(squared_magnitude(parts.value))) * splat<V>(0.5);
  const V larger = is_infinite(z) ? infinity<V>() : sqrt(half_sum) * sqrt(parts.factor);
  const V height = abs(z.im);
  const V smaller = height == infinity<V>() || larger == 0 ? height : height / (larger + larger);
  const Complex<V> root = choose(z.re < 0, Complex<V>{smaller, larger}, Complex<V>{larger, smaller});
  return {root.re, times_sign_of(root.im, z.im)};
}

template <class V>
TW_INLINE Complex<V> exp(Complex<V> z) {
  // The parts can be finite where the magnitude is not, so a large one is applied as its root, twice.
  const auto large = z.re > by_precision<V>(88, 709);
  const V first = exp(large ? z.re / 2 : z.re);
  const V second = large ? first : splat<V>(1);
  const Complex<V> result = phasor(z.im) * first * second;
  const auto lost_angle = abs(z.re) == infinity<V>() && is_nan(result.re);
  return {lost_angle ? first : result.re, z.im == 0 ? z.im : lost_angle && z.re < 0 ? V{} : result.im};
}

template <class V>
TW_INLINE Complex<V> log(Complex<V> z) {
  const Balanced<V> parts = balanced(z);
  const V square = squared_magnitude(parts.value);
  const Factored<V> general = factored(square);
  const V exponent = general.exponent + parts.exponent + parts.exponent;
  // Near the unit circle, the rounded square has lost the digits that matter.
  const V larger = greater_of(abs(z.re), abs(z.im));
  const V smaller = lesser(abs(z.re), abs(z.im));
  const V fraction = exponent == 0 ? mul_add(larger - 1, larger + 1, smaller * smaller) : general.fraction;
  const V real = with_log_edges(square, log(Factored<V>{fraction, exponent}) / 2);
  return {is_infinite(z) ? infinity<V>() : real, angle_of(z)};
}

template <class V>
TW_INLINE Complex<V> log10(Complex<V> z) {
  return log(z) * splat<V>(log10_of_e);
}

template <class V>
TW_INLINE Complex<V> tanh(Complex<V> z) {
  const V t = tanh(z.re);
  const V decay = exp(-2 * abs(z.re));
  const V squared_secant = 4 * decay / ((decay + 1) * (decay + 1));
  const Complex<V> turn = phasor(z.im);
  const V divisor = squared_magnitude(Complex<V>{turn.re, t * turn.im});
  const Complex<V> result{t / divisor, turn.re * turn.im * squared_secant / divisor};
  return choose(z.im == 0 || abs(z.re) == infinity<V>(), Complex<V>{t, times_sign_of(V{}, z.im)}, result);
}

template <class V>
TW_INLINE Complex<V> sigmoid(Complex<V> z) {
  const auto left = z.re < 0;
  const Complex<V> decay = exp(choose(left, z, Complex<V>{-z.re, -z.im}));
  return ratio(choose(left, decay, Complex<V>{splat<V>(1), V{}}), Complex<V>{decay.re + 1, decay.im});
}

/// For an exponent that is a small positive integer.
template <class V>
TW_INLINE Complex<V> repeated_product(Complex<V> base, SignedLike<V> exponent) {
  // The first factor is not multiplied by one, which would turn an infinite part into NaN.
  Complex<V> result = base;
  for (exponent = greater_of(exponent - 1, SignedLike<V>{}); any(exponent != 0); exponent >>= 1) {
    result = choose((exponent & 1) != 0, product(result, base), result);
    base = product(base, base);
  }
  return result;
}

/// Small integer powers are products, so that they are exact where those are.
template <class V>
TW_INLINE Complex<V> pow(Complex<V> z, Complex<V> w) {
  const Complex<V> one{splat<V>(1), V{}};
  const auto integer = w.im == 0 && trunc(w.re) == w.re && abs(w.re) < 100;
  const auto inverse = integer && w.re < 0;
  const Complex<V> base = any(inverse) ? choose(inverse, ratio(one, z), z) : z;
  Complex<V> result = repeated_product(base, nearest_to_product(integer ? abs(w.re) : V{}, 1).integer);
  if (any(!integer)) result = choose(integer, result, exp(product(w, log(z))));
  const V of_zero = w.re > 0 ? V{} : not_a_number<V>();
  result = choose(z.re == 0 && z.im == 0, Complex<V>{of_zero, of_zero}, result);
  return choose(w.re == 0 && w.im == 0, one, result);
}

TW_TARGET_END

#endif
