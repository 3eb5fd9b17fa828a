// The instructions of AVX-512 that each replace many steps of a function in math/, which asks `is_avx512`.
#if defined(TILEWAVE_CPU_SIMD_PACK_AVX512) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEWAVE_CPU_SIMD_PACK_AVX512
#undef TILEWAVE_CPU_SIMD_PACK_AVX512
#else
#define TILEWAVE_CPU_SIMD_PACK_AVX512
#endif

#include "cpu/simd/pack.hpp"
#include "math/primitives.hpp"

#if HWY_TARGET <= HWY_AVX3

TW_TARGET_BEGIN

template <Packed V>
inline constexpr bool is_avx512<V> = sizeof(V) == 64;

// The forms with a mask of all lanes are the same instructions. GCC 12 warns about the others' undefined
// input.

/// x * 2^exponent, rounded once.
TW_INLINE Pack<float, 16> times_two_to(Pack<float, 16> x, Pack<float, 16> exponent) {
  return _mm512_maskz_scalef_ps(0xFFFF, x, exponent);
}
TW_INLINE Pack<double, 8> times_two_to(Pack<double, 8> x, Pack<double, 8> exponent) {
  return _mm512_maskz_scalef_pd(0xFF, x, exponent);
}

/// The binary logarithm of the magnitude, rounded down. It is infinite for 0 and infinity.
TW_INLINE Pack<float, 16> exponent_of(Pack<float, 16> x) { return _mm512_maskz_getexp_ps(0xFFFF, x); }
TW_INLINE Pack<double, 8> exponent_of(Pack<double, 8> x) { return _mm512_maskz_getexp_pd(0xFF, x); }

inline constexpr auto positive_or_nan =
    static_cast<_MM_MANTISSA_SIGN_ENUM>(_MM_MANT_SIGN_zero | _MM_MANT_SIGN_nan);

/// From 1 up to 2. It is 1 for either zero and for infinity, and NaN below zero.
TW_INLINE Pack<float, 16> significand_of(Pack<float, 16> x) {
  return _mm512_maskz_getmant_ps(0xFFFF, x, _MM_MANT_NORM_1_2, positive_or_nan);
}
TW_INLINE Pack<double, 8> significand_of(Pack<double, 8> x) {
  return _mm512_maskz_getmant_pd(0xFF, x, _MM_MANT_NORM_1_2, positive_or_nan);
}

/// By the lowest five bits of each index.
TW_INLINE Pack<float, 16> look_up(const float (&table)[32], Pack<int, 16> index) {
  return _mm512_permutex2var_ps(_mm512_loadu_ps(table), bit_cast<__m512i>(index),
                                _mm512_loadu_ps(table + 16));
}

TW_TARGET_END

#endif

#endif
