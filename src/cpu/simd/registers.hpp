// Keeping values where a kernel wants them, against the compiler's judgement.
#if defined(TILEWAVE_CPU_SIMD_REGISTERS) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEWAVE_CPU_SIMD_REGISTERS
#undef TILEWAVE_CPU_SIMD_REGISTERS
#else
#define TILEWAVE_CPU_SIMD_REGISTERS
#endif

#include "cpu/simd/vector.hpp"
#include "math/lane_types.hpp"

TW_TARGET_BEGIN

/// Hides where an address or a count came from. A compiler that knows keeps every offset that it can derive
/// in a register of its own, and runs out of them.
template <class Value>
TW_INLINE Value opaque(Value value) {
  asm("" : "+r"(value));
  return value;
}

/// For any kind of vector, or a complex number of them. GCC would otherwise load it again in each instruction
/// that uses it, and loads become the limit.
template <class V>
TW_INLINE V in_register(V vector) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSSE3
  if constexpr (ComplexValued<V>) {
    vector = {in_register(vector.re), in_register(vector.im)};
  } else if constexpr (requires { vector.raw; }) {
    vector.raw = in_register(vector.raw);
  } else if constexpr (sizeof vector >= 16) {
    asm("" : "+v"(vector));
  }
#endif
  return vector;
}

TW_TARGET_END

#endif
