// Cheaper operations for values that a transform has already rounded. They are within a few units in the last
// place of the exact functors, at any magnitude.
#pragma once

#include "math/complex.hpp"
#include "math/primitives.hpp"

namespace tilewave::fft_kernel::rounded {

struct Multiply {
  template <class T>
  static TW_INLINE scalar::Complex<T> apply(scalar::Complex<T> a, scalar::Complex<T> b) {
    return a * b;
  }
};

struct Abs {
  static TW_INLINE float apply(scalar::Complex<float> z) {
    // A power of two near the larger part, chosen so that it and its reciprocal are normal numbers.
    const float larger = TW_LIBM(fmaxf)(TW_LIBM(fabsf)(z.re), TW_LIBM(fabsf)(z.im));
    const unsigned unit = (__builtin_bit_cast(unsigned, larger) & 0x7E000000) | 0x00800000;
    const scalar::Complex<float> near_one = z * __builtin_bit_cast(float, 0x7F000000 - unit);
    float size = scalar::mul_add(near_one.re, near_one.re, near_one.im * near_one.im);
#ifdef __CUDACC__
    asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(size));
#else
    size = scalar::sqrt(size);
#endif
    return size * __builtin_bit_cast(float, unit);
  }
};

}  // namespace tilewave::fft_kernel::rounded
