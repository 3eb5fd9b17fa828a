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
/// By the lowest four.
TW_INLINE Pack<double, 8> look_up(const double (&table)[16], Pack<long long, 8> index) {
  return _mm512_permutex2var_pd(_mm512_loadu_pd(table), bit_cast<__m512i>(index), _mm512_loadu_pd(table + 8));
}

/// To 14 bits.
TW_INLINE Pack<float, 16> rough_inverse(Pack<float, 16> x) { return _mm512_maskz_rcp14_ps(0xFFFF, x); }

/// 1 / sqrt(x) to 14 bits, but 0 for 0.
TW_INLINE Pack<float, 16> rough_inverse_root(Pack<float, 16> x) {
  return _mm512_maskz_rsqrt14_ps(_mm512_cmp_ps_mask(x, __m512{}, _CMP_NEQ_UQ), x);
}
TW_INLINE Pack<double, 8> rough_inverse_root(Pack<double, 8> x) {
  return _mm512_maskz_rsqrt14_pd(_mm512_cmp_pd_mask(x, __m512d{}, _CMP_NEQ_UQ), x);
}

/// Whether in every lane a == b and c < d. GCC 12 would take each mask through a vector.
TW_INLINE bool all_equal_and_less(Pack<float, 16> a, Pack<float, 16> b, Pack<float, 16> c,
                                  Pack<float, 16> d) {
  return _mm512_mask_cmp_ps_mask(_mm512_cmp_ps_mask(c, d, _CMP_LT_OQ), a, b, _CMP_EQ_OQ) == 0xFFFF;
}
TW_INLINE bool all_equal_and_less(Pack<double, 8> a, Pack<double, 8> b, Pack<double, 8> c,
                                  Pack<double, 8> d) {
  return _mm512_mask_cmp_pd_mask(_mm512_cmp_pd_mask(c, d, _CMP_LT_OQ), a, b, _CMP_EQ_OQ) == 0xFF;
}

TW_TARGET_END

#endif

#endif
