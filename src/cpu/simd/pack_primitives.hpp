// The forms for packs of the instructions in math/primitives.hpp. Include it before the rest of math/.
#if defined(TILEWAVE_CPU_SIMD_PACK_PRIMITIVES) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEWAVE_CPU_SIMD_PACK_PRIMITIVES
#undef TILEWAVE_CPU_SIMD_PACK_PRIMITIVES
#else
#define TILEWAVE_CPU_SIMD_PACK_PRIMITIVES
#endif

#include "cpu/processor.hpp"
#include "cpu/simd/pack.hpp"
#include "cpu/simd/pack_avx512.hpp"
#include "math/primitives.hpp"

TW_TARGET_BEGIN

template <Packed V>
inline constexpr bool fuses<V> = HWY_NATIVE_FMA != 0;

template <Packed V>
TW_INLINE V mul_add(V a, V b, V c) {
  return from_highway<V>(hn::MulAdd(to_highway(a), to_highway(b), to_highway(c)));
}

/// Intel's AVX-512 instruction takes up to three times as long as these steps, and AMD's half as long. They
/// come within an ulp or two, and correct that by a little too much and by a little too little. If both round
/// alike, so does the root, and this returns true.
template <Packed V>
TW_INLINE bool iterate_sqrt(V x, V& under) {
  constexpr bool is_float32 = sizeof(Lane<V>) == 4;
  const V inverse = rough_inverse_root(x);
  const V rough = x * inverse;
  const V error = mul_add(-rough, inverse, splat<V>(1));
  V series = splat<V>(0.5);
  if constexpr (!is_float32)
    series = mul_add(mul_add(splat<V>(0.3125), error, splat<V>(0.375)), error, series);
  const V root = mul_add(rough * error, series, rough);
  const V correction = mul_add(-root, root, x) * inverse;
  under = mul_add(correction, splat<V>(0.5 - 0x1p-14), root);
  const V over = mul_add(correction, splat<V>(0.5 + 0x1p-14), root);
  // For a smaller x the correction could underflow.
  return all_equal_and_less(under, over, inverse, splat<V>(is_float32 ? 0x1p45 : 0x1p450));
}

template <Packed V>
TW_INLINE V sqrt(V x) {
  if constexpr (is_avx512<V>) {
    if (V root; cpu::is_intel && iterate_sqrt(x, root)) return root;
  }
  return from_highway<V>(hn::Sqrt(to_highway(x)));
}

template <Packed V>
TW_INLINE V floor(V x) {
  return from_highway<V>(hn::Floor(to_highway(x)));
}

template <Packed V>
TW_INLINE V trunc(V x) {
  return from_highway<V>(hn::Trunc(to_highway(x)));
}

/// No instruction set divides integers in vectors, but float64 is exact for those of 32 bits.
template <Packed V>
  requires(sizeof(Lane<V>) == 4)
TW_INLINE V quotient(V a, V b) {
  using Wide = Like<double, V>;
  return __builtin_convertvector(__builtin_convertvector(a, Wide) / __builtin_convertvector(b, Wide), V);
}

TW_TARGET_END

#endif
