// Real tanh, sigmoid and GELU, with a small relative error in their tails too.
#if defined(TILEWAVE_MATH_ACTIVATIONS) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEWAVE_MATH_ACTIVATIONS
#undef TILEWAVE_MATH_ACTIVATIONS
#else
#define TILEWAVE_MATH_ACTIVATIONS
#endif

#include "math/exponential.hpp"
#include "math/piecewise_tables.hpp"

TW_TARGET_BEGIN

/// Whether a table of Pieces fits in registers, so that looking a coefficient up is one instruction.
template <class V>
inline constexpr bool has_pieces = is_avx512<V> && is_single<V>;

/// For an x from the table's start on.
template <class V, int Degree>
TW_INLINE V piecewise(const Pieces<Degree>& table, V x) {
  x = lesser(splat<V>(table.end()), x);
  const auto piece =
      bit_cast<SignedLike<V>>(mul_add(x, splat<V>(table.density), rounder<V>() - splat<V>(table.first)));
  const V distance = x - look_up(table.centres, piece);
  V sum = look_up(table.coefficients[Degree], piece);
  TW_UNROLL
  for (int power = Degree - 1; power >= 0; --power)
    sum = mul_add(sum, distance, look_up(table.coefficients[power], piece));
  return sum;
}

/// (tanh(x) / x - 1) / x^2, for |x| up to 5/8.
template <class V>
TW_INLINE V tanh_tail(V square) {
  if constexpr (is_single<V>) {
    return polynomial(square, -0.33333328, 0.1333277, -0.053850908, 0.02099718, -0.006096714);
  } else {
    return polynomial(square, -0.3333333333333333, 0.13333333333333042, -0.05396825396789699,
                      0.021869488519008305, -0.008863235103240856, 0.003592121751154739,
                      -0.0014557754120463136, 0.0005896606577691733, -0.00023759064958691012,
                      9.257116126213532e-05, -3.1201101391622794e-05, 6.4851634676022395e-06);
  }
}

template <Floating V>
TW_INLINE V tanh(V x) {
  if constexpr (has_pieces<V>) return times_sign_of(piecewise(tanh_pieces, abs(x)), x);
  // By 20 the result is 1 in either precision.
  const V magnitude = lesser(splat<V>(20), abs(x));
  const V square = magnitude * magnitude;
  const V near_zero = mul_add(magnitude * square, tanh_tail(square), magnitude);
  const V elsewhere = 1 - rough_quotient(splat<V>(2), bounded_exp(magnitude + magnitude) + 1);
  return times_sign_of(magnitude < splat<V>(0.625) ? near_zero : elsewhere, x);
}

template <Floating V>
TW_INLINE V sigmoid(V x) {
  const V decay = exp(-abs(x));
  return rough_quotient(x < 0 ? decay : splat<V>(1), decay + 1);
}

/// The normal distribution's upper tail at a >= 0, over exp(-a^2 / 2). It falls like 1 / a, so that times
/// (a + centre) it is a smooth function of (a - centre) / (a + centre).
template <class V>
TW_INLINE V scaled_normal_tail(V a) {
  const V centre = by_precision<V>(3, 5);
  const V reciprocal = rough_quotient(splat<V>(1), a + centre);
  const V u = mul_add(a + a, reciprocal, splat<V>(-1));
  if constexpr (is_single<V>) {
    return reciprocal * polynomial(u, 0.72908366, -0.50933194, 0.23001982, -0.047262155, -0.010484648,
                                   0.006948344, 0.0010948019, -0.000931665, -0.0002910221);
  } else {
    return reciprocal * polynomial(u, 0.769193049750063, -0.6653825028900567, 0.49530561596997413,
                                   -0.3135331566712971, 0.1650203661705007, -0.06911863870647982,
                                   0.020795066797569855, -0.002993376769094473, -0.0007978693748911934,
                                   0.000544899062695852, -5.937586616736071e-05, -4.9762853165030135e-05,
                                   1.668170360977268e-05, 3.981182741532577e-06, -2.7703209441469523e-06,
                                   -3.374965203524632e-07, 4.3443907263764586e-07, 4.375841598285575e-08,
                                   -6.667529339227571e-08, -1.0618274174239376e-08, 7.630410417873182e-09,
                                   2.224938767716443e-09);
  }
}

template <class V>
TW_INLINE V gelu_from_tail(V x) {
  // Beyond this the tail underflows.
  const V limit = by_precision<V>(14.5, 39);
  V a = abs(x);
  if constexpr (Packed<V>) {
    // That takes Intel's cores hundreds of cycles, so a tail that changes nothing is left out.
    a = (x > -limit && x < 9) ? a : V{};
  } else {
    a = lesser(a, limit);
  }
  const Doubled<V> exponent = exact_product(a, a * splat<V>(-0.5));
  const V factor = a * scaled_normal_tail(a);
  return mul_add(-mul_add(factor, exponent.low, factor), bounded_exp(exponent.high), x < 0 ? -V{} : x);
}

/// x times the normal distribution function of x.
template <Floating V>
TW_INLINE V gelu(V x) {
  if constexpr (has_pieces<V>) {
    const V result = x * piecewise(normal_pieces, x);
    const auto is_before = x < normal_pieces.start();
    if (any(is_before)) [[unlikely]]
      return is_before ? gelu_from_tail(x) : result;
    return result;
  } else {
    return gelu_from_tail(x);
  }
}

TW_TARGET_END

#endif
