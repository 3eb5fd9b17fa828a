// The forms for packs of the instructions in math/primitives.hpp. Include it before the rest of math/.
#if defined(TILEWAVE_CPU_SIMD_PACK_PRIMITIVES) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEWAVE_CPU_SIMD_PACK_PRIMITIVES
#undef TILEWAVE_CPU_SIMD_PACK_PRIMITIVES
#else
#define TILEWAVE_CPU_SIMD_PACK_PRIMITIVES
#endif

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

template <Packed V>
TW_INLINE V sqrt(V x) {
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
