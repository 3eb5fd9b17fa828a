// Casts between element types. Each rounds once, to nearest even; floats saturate into integers, with NaN
// giving 0; integers wrap; a complex number loses its imaginary part, except to bool.
#if defined(TILEWAVE_MATH_CAST) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEWAVE_MATH_CAST
#undef TILEWAVE_MATH_CAST
#else
#define TILEWAVE_MATH_CAST
#endif

#include "math/small_floats.hpp"

TW_TARGET_BEGIN

/// Booleans as they lie in memory, from a comparison's result.
template <class Mask>
TW_INLINE Like<unsigned char, Mask> to_boolean(Mask mask) {
  return convert<unsigned char>(mask) & 1;
}

/// Clears the lowest bits, and sets the next one if any of them was set. A value rounded in this way, to odd,
/// can be rounded again to at least two bits fewer as if for the first time.
template <int Cleared, class V>
TW_INLINE V rounded_to_odd(V bits) {
  constexpr Lane<V> mask = (Lane<V>{1} << Cleared) - 1;
  return (bits | ((bits & mask) + mask)) & ~mask;
}

/// A float32 that rounds to the same small float as `x` does.
template <DType To, class V>
TW_INLINE Like<float, V> before_narrowing(V x) {
  if constexpr (Floating<V> && sizeof(Lane<V>) == 8) {
    // The 13 fraction bits left are enough for float16, and exact in float32 all through bfloat16's
    // subnormals.
    return convert<float>(bit_cast<V>(rounded_to_odd<52 - 13>(bit_cast<UnsignedLike<V>>(x))));
  } else if constexpr (Floating<V> || sizeof(Lane<V>) < 4 || To != DType::bfloat16) {
    // Integers that float32 must round are beyond the range of every small float but bfloat16.
    return convert<float>(x);
  } else {
    // An integer with more digits than the float of its size is first rounded to odd.
    using Bits = UnsignedLike<V>;
    using Real = SelectType<sizeof(Lane<V>) == 4, float, double>;
    constexpr int digits = sizeof(Real) == 4 ? 24 : 53;
    const Bits bits = bit_cast<Bits>(x);
    const auto exact = bits + (Signed<V> ? Lane<Bits>{1} << (digits - 1) : 0) < Lane<Bits>{1} << digits;
    const V rounded = bit_cast<V>(rounded_to_odd<8 * sizeof(Real) - digits>(bits));
    return before_narrowing<To>(convert<Real>(exact ? x : rounded));
  }
}

template <class T, class V>
TW_INLINE Like<T, V> saturate(V x) {
  using Real = Lane<V>;
  constexpr auto low = static_cast<Real>(lowest<T>);
  const V number = is_nan(x) ? V{} : x;
  if constexpr (sizeof(T) < sizeof(Real)) {
    using Truncated = SelectType<sizeof(T) < 4, int, T>;
    return convert<T>(convert<Truncated>(clamp(number, low, static_cast<Real>(highest<T>))));
  } else {
    // The highest integer is no Real, so the test is against the power of two after it.
    constexpr auto limit = static_cast<Real>(two_to(8 * sizeof(T) - (Signed<T> ? 1 : 0)));
    const auto beyond = number >= limit;
    const Like<T, V> truncated = convert<T>(beyond ? V{} : greater_of(splat<V>(low), number));
    return convert<SignedOfSize<sizeof(T)>>(beyond) != 0 ? splat<Like<T, V>>(highest<T>) : truncated;
  }
}

#ifdef __CUDACC__
/// The hardware saturates to 32 bits, and gives 0 for NaN.
template <class T>
  requires(sizeof(T) <= 4)
TW_INLINE T saturate(float x) {
  if constexpr (Signed<T>) {
    return clamp(__float2int_rz(x), lowest<T>, highest<T>);
  } else {
    return lesser<unsigned>(__float2uint_rz(x), highest<T>);
  }
}
#endif

/// `x` is a Stored<From>, of any number of lanes.
template <DType To, DType From, class V>
TW_INLINE Stored<To, lane_count<V>> cast(V x) {
  if constexpr (To == From) {
    return x;
  } else if constexpr (is_complex(From) && is_complex(To)) {
    return {convert<LaneOf<To>>(x.re), convert<LaneOf<To>>(x.im)};
  } else if constexpr (is_complex(From) && To == DType::boolean) {
    return to_boolean(x.re != 0 || x.im != 0);
  } else if constexpr (is_complex(From)) {
    return cast<To, real_of(From)>(x.re);
  } else if constexpr (is_complex(To)) {
    return {cast<real_of(To), From>(x), Like<LaneOf<To>, V>{}};
  } else if constexpr (From == DType::boolean) {
    return cast<To, DType::uint8>(to_boolean(x != 0));
  } else if constexpr (is_small_float(From)) {
    return cast<To, DType::float32>(widen<From>(x));
  } else if constexpr (To == DType::boolean) {
    return to_boolean(x != 0);
  } else if constexpr (is_small_float(To)) {
    return narrow<To>(before_narrowing<To>(x));
  } else if constexpr (is_float(From) && is_integer(To)) {
    return saturate<LaneOf<To>>(x);
  } else {
    return convert<LaneOf<To>>(x);
  }
}

/// A cast as a step of an expression.
template <DType To, DType From>
struct CastStep {
  template <class V>
  static TW_INLINE auto apply(V x) {
    return cast<To, From>(x);
  }
};

TW_TARGET_END

#endif
