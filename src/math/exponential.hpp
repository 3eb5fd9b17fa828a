// Real exponentials, logarithms and powers. The polynomials are Chebyshev fits over the ranges named.
#if defined(TILEWAVE_MATH_EXPONENTIAL) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEWAVE_MATH_EXPONENTIAL
#undef TILEWAVE_MATH_EXPONENTIAL
#else
#define TILEWAVE_MATH_EXPONENTIAL
#endif

#include "math/floats.hpp"
#include "math/piecewise_tables.hpp"

TW_TARGET_BEGIN

/// log 2, with a high part short enough to be multiplied exactly by any exponent.
template <class V>
TW_INLINE Doubled<V> log_of_two() {
  return {by_precision<V>(0x1.62e4p-1, 0x1.62e42fefa3p-1),
          by_precision<V>(0x1.7f7d1cp-20, 0x1.3de6af278ece6p-42)};
}

/// Beyond this magnitude, exp is zero or infinite.
template <class V>
inline constexpr double exp_limit = is_single<V> ? 105 : 747;

/// (exp(r) - 1 - r) / r^2, for |r| up to log(2) / 2.
template <class V>
TW_INLINE V exp_tail(V r) {
  if constexpr (is_single<V>) {
    return polynomial(r, 0.5, 0.16666667, 0.041666463, 0.0083333105, 0.0013933881, 0.00019891247);
  } else {
    return polynomial(r, 0.5, 0.1666666666666667, 0.04166666666666667, 0.008333333333325985,
                      0.0013888888888883642, 0.00019841269875342141, 2.4801587325920163e-05,
                      2.7557254740405416e-06, 2.7557273171941026e-07, 2.5105490906986696e-08,
                      2.091488256348507e-09);
  }
}

/// The exponent is rounded to a step of the table. Its fraction picks a factor, and scaling ignores it.
/// `tail` has the coefficients from the second power on.
template <class V, class Table, class... Tail>
TW_INLINE V exp_by_table(V x, V low, const Table& powers, Tail... tail) {
  const V shifted = mul_add(x, splat<V>(1.4426950408889634), rounder<V>() / Table::count);
  const V exponent = shifted - rounder<V>() / Table::count;
  const V r = mul_add(exponent, -log_of_two<V>().low, mul_add(exponent, -log_of_two<V>().high, x)) + low;
  const auto step = bit_cast<SignedLike<V>>(shifted);
  const V factor = look_up(powers.high, step);
  const V rest = mul_add(polynomial(r, 1, tail...), r, look_up(powers.low, step));
  return times_two_to(mul_add(factor, rest, factor), exponent);
}

/// exp(x + low), for an x within `exp_limit` and a `low` far below 1.
template <class V>
TW_INLINE V exp_of_sum(V x, V low) {
  if constexpr (is_avx512<V> && is_single<V>) {
    return exp_by_table(x, low, float_powers_of_two, 0.5, 0.16666764);
  } else if constexpr (is_avx512<V>) {
    return exp_by_table(x, low, double_powers_of_two, 0.5000000000000006, 0.1666666666440885,
                        0.041666666659628045, 0.008333472200811624, 0.001388912947784272);
  } else {
    const Rounded<V> exponent = nearest_to_product(x, 1.4426950408889634);
    const V exact = mul_add(exponent.value, -log_of_two<V>().high, x);
    const V small = mul_add(exponent.value, -log_of_two<V>().low, low);
    const V r = exact + small;
    return scaled(exact + mul_add(r * r, exp_tail(r), small) + 1, exponent);
  }
}

/// For an x within `exp_limit`.
template <class V>
TW_INLINE V bounded_exp(V x) {
  return exp_of_sum(x, -V{});  // Adding this zero takes no instruction.
}

template <Floating V>
TW_INLINE V exp(V x) {
  x = clamp(x, -exp_limit<V>, exp_limit<V>);
  if constexpr (is_single<V> && fuses<V>) {
    // A twentieth of an ulp worse, in three quarters of the instructions.
    const Rounded<V> exponent = nearest_to_product(x, 1.4426950408889634);
    const V r =
        mul_add(exponent.value, -log_of_two<V>().low, mul_add(exponent.value, -log_of_two<V>().high, x));
    return scaled(polynomial(r, 1, 1, 0.49999994, 0.16666521, 0.04166839, 0.00836871, 0.0013814613),
                  exponent);
  } else {
    return bounded_exp(x);
  }
}
#ifdef __CUDACC__
// The hardware's exponential keeps 16-bit arrays bound by memory.
TW_INLINE float bounded_exp(float x) { return ::expf(x); }
TW_INLINE float exp(float x) { return ::expf(x); }
#endif

/// (1 + fraction) * 2^exponent, with the first factor between the roots of 1/2 and 2.
template <class V>
struct Factored {
  V fraction;
  V exponent;
};

/// For a positive, finite x.
template <class V>
TW_INLINE Factored<V> factored(V x) {
  if constexpr (is_avx512<V>) {
    const V significand = significand_of(x);
    const auto is_high = significand > splat<V>(1.4142135623730951);
    const V exponent = exponent_of(x);
    return {(is_high ? significand / 2 : significand) - 1, is_high ? exponent + 1 : exponent};
  } else {
    using Bits = UnsignedLike<V>;
    const auto subnormal = x < by_precision<V>(0x1p-126, 0x1p-1022);
    const Bits bits = bit_cast<Bits>(subnormal ? x * splat<V>(0x1p64) : x);
    const Bits one = bit_cast<Bits>(splat<V>(1));
    const Bits biased = (bits + (one - bit_cast<Bits>(splat<V>(0.7071067811865476)))) >> fraction_bits<V>;
    const V bias = subnormal ? rounder<V>() + (exponent_bias<V> + 64) : rounder<V>() + exponent_bias<V>;
    return {bit_cast<V>(bits - (biased << fraction_bits<V>)+one) - 1,
            bit_cast<V>(biased + bit_cast<Bits>(rounder<V>())) - bias};
  }
}

/// With s = f / (2 + f), log(1 + f) is 2s + 2/3 s^3 + s^5 log_tail(s^2).
template <class V>
TW_INLINE V log_tail(V square) {
  if constexpr (is_single<V>) {
    return polynomial(square, 0.40000015, 0.28562197, 0.23049964);
  } else {
    return polynomial(square, 0.4, 0.2857142857142938, 0.2222222222164882, 0.18181818336992625,
                      0.15384594791757641, 0.13334813971501155, 0.11705988151771822, 0.11725771264579428);
  }
}

/// log(1 + f) for the fraction of a Factored.
template <class V>
TW_INLINE V log_of_fraction(V f) {
  if constexpr (is_avx512<V> && is_single<V>) {
    // Dividing so many lanes takes longer than the further terms do.
    const V tail = polynomial(f, -0.49999988, 0.33333325, -0.250016, 0.20002, -0.16608763, 0.14181219,
                              -0.13244689, 0.12908499, -0.07622862);
    return mul_add(f * f, tail, f);
  } else {
    // As 2s = f - sf, the rounded s enters only a small correction.
    const V s = rough_quotient(f, f + 2);
    const V square = s * s;
    return mul_add(s, mul_add(square, mul_add(square, log_tail(square), splat<V>(2.0 / 3)), -f), f);
  }
}

template <class V>
TW_INLINE V log(Factored<V> x) {
  return mul_add(x.exponent, log_of_two<V>().high,
                 mul_add(x.exponent, log_of_two<V>().low, log_of_fraction(x.fraction)));
}

inline constexpr double log10_of_e = 0.4342944819032518;

/// `logarithm` where x is positive and finite, and any logarithm's value elsewhere.
template <class V>
TW_INLINE V with_log_edges(V x, V logarithm) {
  // There the parts of a Factored are infinite or NaN just where they have to be.
  if constexpr (is_avx512<V>) return logarithm;
  const V of_positive = x < infinity<V>() ? logarithm : x;
  return x > 0 ? of_positive : x == 0 ? -infinity<V>() : not_a_number<V>();
}

template <Floating V>
TW_INLINE V log(V x) {
  return with_log_edges(x, log(factored(x)));
}

template <Floating V>
TW_INLINE V log10(V x) {
  const Factored<V> parts = factored(x);
  const V small = mul_add(log_of_fraction(parts.fraction), splat<V>(log10_of_e),
                          parts.exponent * by_precision<V>(0x1.3509f8p-18, 0x1.9fef311f12b36p-42));
  return with_log_edges(x, mul_add(parts.exponent, by_precision<V>(0x1.344p-2, 0x1.34413509f6p-2), small));
}

/// A logarithm with about 12 more bits, which a power's exponent would otherwise magnify into an error.
template <class V>
TW_INLINE Doubled<V> precise_log(Factored<V> x) {
  const V f = x.fraction;
  const Doubled<V> divisor = exact_sum(splat<V>(2), f);
  const V reciprocal = rough_quotient(splat<V>(1), divisor.high);
  const V s = f * reciprocal;
  const V s_low = mul_add(-s, divisor.low, residual(f, s, divisor.high)) * reciprocal;

  const Doubled<V> square = exact_product(s, s);
  const Doubled<V> cube = exact_product(square.high, s);
  const V two_thirds = splat<V>(2.0 / 3);
  const Doubled<V> cubic = exact_product(cube.high, two_thirds);
  V low =
      mul_add(square.high, log_tail(square.high), by_precision<V>(-0x1.555556p-26, 0x1.5555555555555p-55));
  low = mul_add(cube.high, low, mul_add(mul_add(square.low, s, cube.low), two_thirds, cubic.low));
  low = mul_add(s_low + s_low, mul_add(square.high, square.high + 1, splat<V>(1)), low);

  const Doubled<V> series = exact_sum(s + s, cubic.high);
  const Doubled<V> sum = exact_sum(x.exponent * log_of_two<V>().high, series.high);
  return exact_sum(sum.high, mul_add(x.exponent, log_of_two<V>().low, low + series.low + sum.low));
}

/// The same for float32 without a division. The significand is multiplied by its inverse in 64ths, which
/// leaves an exact 1 + r.
template <class V>
TW_INLINE Doubled<V> precise_log_by_table(V x) {
  const V significand = significand_of(x);
  const V shifted = rough_inverse(significand) + rounder<V>() / 64;
  const V inverse = shifted - rounder<V>() / 64;
  const V r = mul_add(significand, inverse, splat<V>(-1));
  const V exponent = exponent_of(x) - exponent_of(inverse);
  const auto step = bit_cast<SignedLike<V>>(shifted);
  const V whole = mul_add(exponent, log_of_two<V>().high, -look_up(logarithms.high, step));
  V low = mul_add(exponent, log_of_two<V>().low, -look_up(logarithms.low, step));

  const V half = r * -0.5F;
  const V quadratic = mul_add(half, r, r);
  low = mul_add(half * r * r, polynomial(r, -2.0 / 3, 0.5, -0.4), low) + mul_add(half, r, r - quadratic);
  const Doubled<V> sum = exact_sum(whole, quadratic);
  return exact_sum(sum.high, low + sum.low);
}

template <class V>
TW_INLINE Doubled<V> precise_log(V x) {
  if constexpr (is_avx512<V> && is_single<V>) {
    return precise_log_by_table(x);
  } else {
    return precise_log(factored(x));
  }
}

/// With C's special cases.
template <Floating V>
TW_INLINE V pow(V x, V y) {
  if (!any(y != 2)) return x * x;
  const V base = abs(x);
  const Doubled<V> logarithm = precise_log(base);
  // An exponent this large overflows or underflows with any base but 1, and its product cannot.
  const V exponent = clamp(y, is_single<V> ? -0x1p40 : -0x1p70, is_single<V> ? 0x1p40 : 0x1p70);
  const Doubled<V> product = exact_product(logarithm.high, exponent);
  const V low = mul_add(logarithm.low, exponent, product.low);
  const auto ordinary = abs(product.high) < splat<V>(exp_limit<V>) && base > 0 && base < infinity<V>();
  const V power = exp_of_sum(product.high, low);
  if (!any(!ordinary || x < 0 || y == 2)) return power;

  const V magnitude = ordinary ? power : (base > 1) == (y > 0) ? infinity<V>() : V{};
  const auto integer = trunc(y) == y;
  const V half = y / 2;
  V result = integer && trunc(half) != half ? times_sign_of(magnitude, x) : magnitude;
  result = (!integer && x < 0 && base < infinity<V>()) || is_nan(x) || is_nan(y) ? not_a_number<V>() : result;
  return y == 0 || x == 1 ? splat<V>(1) : y == 2 ? x * x : result;
}

TW_TARGET_END

#endif
