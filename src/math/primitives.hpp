// The scalar forms of the instructions that elementwise operations need and that have no operator.
// cpu/simd/pack_primitives.hpp adds the forms for packs.
#if defined(TILEWAVE_MATH_PRIMITIVES) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEWAVE_MATH_PRIMITIVES
#undef TILEWAVE_MATH_PRIMITIVES
#else
#define TILEWAVE_MATH_PRIMITIVES
#endif

#include "math/lanes.hpp"

#undef TW_LIBM
#undef TW_RARE
#ifdef __CUDACC__
#define TW_LIBM(name) ::name
#define TW_RARE __device__ __noinline__
#else
#define TW_LIBM(name) __builtin_##name
#define TW_RARE inline
#endif

TW_TARGET_BEGIN

/// Whether `mul_add` rounds once.
#ifdef __CUDACC__
template <class V>
inline constexpr bool fuses = true;
#else
template <class V>
inline constexpr bool fuses = false;
#endif

/// Whether V has the instructions of cpu/simd/pack_avx512.hpp.
template <class V>
inline constexpr bool is_avx512 = false;

TW_INLINE float sqrt(float x) { return TW_LIBM(sqrtf)(x); }
TW_INLINE double sqrt(double x) { return TW_LIBM(sqrt)(x); }
TW_INLINE float floor(float x) { return TW_LIBM(floorf)(x); }
TW_INLINE double floor(double x) { return TW_LIBM(floor)(x); }
TW_INLINE float trunc(float x) { return TW_LIBM(truncf)(x); }
TW_INLINE double trunc(double x) { return TW_LIBM(trunc)(x); }

/// Truncating division of integers whose quotient exists and fits.
template <class V>
TW_INLINE V quotient(V a, V b) {
  return a / b;
}

/// A quotient that may be two ulps off, for a divisor of moderate size.
template <class V>
TW_INLINE V rough_quotient(V a, V b) {
  return a / b;
}
#ifdef __CUDACC__
TW_INLINE float rough_quotient(float a, float b) {
  float reciprocal;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"(b));
  return a * reciprocal;
}
#endif

// The C library's functions, for arguments so large that they take a loop to reduce.
struct LibraryRemainder {
  static TW_RARE float apply(float a, float b) { return TW_LIBM(fmodf)(a, b); }
  static TW_RARE double apply(double a, double b) { return TW_LIBM(fmod)(a, b); }
};
struct LibrarySine {
  static TW_RARE float apply(float x) { return TW_LIBM(sinf)(x); }
  static TW_RARE double apply(double x) { return TW_LIBM(sin)(x); }
};
struct LibraryCosine {
  static TW_RARE float apply(float x) { return TW_LIBM(cosf)(x); }
  static TW_RARE double apply(double x) { return TW_LIBM(cos)(x); }
};

/// `result`, but with `Function::apply(arguments...)` in the lanes that `mask` picks, computed one by one.
template <class Function, class Mask, class V, class... Arguments>
TW_INLINE V patched(Mask mask, V result, Arguments... arguments) {
  if constexpr (Packed<V>) {
    for (int lane = 0; lane < lane_count<V>; ++lane) {
      if (mask[lane]) result[lane] = Function::apply(arguments[lane]...);
    }
    return result;
  } else {
    return mask ? Function::apply(arguments...) : result;
  }
}

TW_TARGET_END

#endif
