// Signs, exponents, polynomials and exact products, for float32 and float64.
#if defined(TILEWAVE_MATH_FLOATS) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEWAVE_MATH_FLOATS
#undef TILEWAVE_MATH_FLOATS
#else
#define TILEWAVE_MATH_FLOATS
#endif

#include "math/primitives.hpp"

TW_TARGET_BEGIN

template <class V>
inline constexpr bool is_single = sizeof(Lane<V>) == 4;
template <class V>
inline constexpr int fraction_bits = is_single<V> ? 23 : 52;
template <class V>
inline constexpr int exponent_bias = is_single<V> ? 127 : 1023;

/// A constant that depends on the precision.
template <class V>
TW_INLINE V by_precision(double in_float32, double in_float64) {
  return splat<V>(is_single<V> ? in_float32 : in_float64);
}

template <class V>
TW_INLINE V infinity() {
  return bit_cast<V>(splat<SignedLike<V>>(2 * exponent_bias<V> + 1) << fraction_bits<V>);
}

template <class V>
TW_INLINE V not_a_number() {
  return bit_cast<V>(splat<SignedLike<V>>(4 * exponent_bias<V> + 3) << (fraction_bits<V> - 1));
}

template <Floating V>
TW_INLINE V abs(V x) {
  using Bits = SignedLike<V>;
  return bit_cast<V>(bit_cast<Bits>(x) & highest<Lane<Bits>>);
}
#ifdef __CUDACC__
// In this form they cost no instruction.
TW_INLINE float abs(float x) { return ::fabsf(x); }
TW_INLINE double abs(double x) { return ::fabs(x); }
#endif

template <class V>
TW_INLINE auto sign_bit(V x) {
  return bit_cast<SignedLike<V>>(x) < 0;
}

/// `x`, negated where `sign` has its sign bit set.
template <class V>
TW_INLINE V times_sign_of(V x, V sign) {
  using Bits = SignedLike<V>;
  return bit_cast<V>(bit_cast<Bits>(x) ^ (bit_cast<Bits>(sign) & lowest<Lane<Bits>>));
}

/// An integer, in both forms.
template <class V>
struct Rounded {
  V value;
  SignedLike<V> integer;
};

/// Adding this pushes the fraction out of a number far below it, and leaves the integer in the lowest bits.
template <class V>
TW_INLINE V rounder() {
  return by_precision<V>(0x1.8p23, 0x1.8p52);
}

/// The integer nearest to x * factor, which must be below 2^22 in float32 and 2^51 in float64.
template <class V>
TW_INLINE Rounded<V> nearest_to_product(V x, double factor) {
  using Bits = UnsignedLike<V>;
  const V shifted = mul_add(x, splat<V>(factor), rounder<V>());
  return {shifted - rounder<V>(),
          bit_cast<SignedLike<V>>(bit_cast<Bits>(shifted) - bit_cast<Bits>(rounder<V>()))};
}

/// x * 2^exponent for an x near 1, in two steps so that the result may be subnormal or infinite.
template <class V>
TW_INLINE V scaled(V x, Rounded<V> exponent) {
  if constexpr (is_avx512<V>) {
    return times_two_to(x, exponent.value);
  } else {
    using Bits = UnsignedLike<V>;
    const Bits both = bit_cast<Bits>(exponent.integer) + 2 * exponent_bias<V>;
    const Bits half = both >> 1;
    return x * bit_cast<V>(half << fraction_bits<V>) * bit_cast<V>((both - half) << fraction_bits<V>);
  }
}

/// The coefficients come lowest power first.
template <class V, class... Higher>
TW_INLINE V polynomial(V x, double constant, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return splat<V>(constant);
  } else {
    return mul_add(polynomial(x, higher...), x, splat<V>(constant));
  }
}

/// A number of twice the precision, as an unevaluated sum.
template <class V>
struct Doubled {
  V high;
  V low;
};

/// For |a| >= |b|, or a = 0.
template <class V>
TW_INLINE Doubled<V> exact_sum(V a, V b) {
  const V sum = a + b;
  return {sum, b - (sum - a)};
}

/// Two halves whose products are exact (Veltkamp).
template <class V>
TW_INLINE Doubled<V> halves_of(V x) {
  const V spread = x * by_precision<V>(0x1p12 + 1, 0x1p27 + 1);
  const V high = spread - (spread - x);
  return {high, x - high};
}

/// For factors that are far from overflow.
template <class V>
TW_INLINE Doubled<V> exact_product(V a, V b) {
  const V product = a * b;
  if constexpr (fuses<V>) {
    return {product, mul_add(a, b, -product)};
  } else {
    const Doubled<V> x = halves_of(a);
    const Doubled<V> y = halves_of(b);
    return {product, x.high * y.high - product + x.high * y.low + x.low * y.high + x.low * y.low};
  }
}

/// c - a * b, accurate even where the two nearly cancel.
template <class V>
TW_INLINE V residual(V c, V a, V b) {
  if constexpr (fuses<V>) {
    return mul_add(-a, b, c);
  } else {
    const Doubled<V> product = exact_product(a, b);
    return c - product.high - product.low;
  }
}

TW_TARGET_END

#endif
