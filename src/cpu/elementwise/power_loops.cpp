#include "cpu/elementwise/power_loops.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/elementwise/power_loops.cpp"
#include <hwy/foreach_target.h>

#include "cpu/elementwise/loop_body.hpp"
#include "cpu/simd/pack_primitives.hpp"
#include "math/complex_functions.hpp"

TW_TARGET_BEGIN
namespace {

struct Power {
  template <class V>
  static TW_INLINE V apply(Complex<V> z) {
    return squared_magnitude(z);
  }
};

}  // namespace

cpu::Loop look_up_power(DType type) {
  if (type == DType::complex64) return loop<Power, lanes_of_size(4), DType::float32, DType::complex64>();
  return loop<Power, lanes_of_size(8), DType::float64, DType::complex128>();
}

TW_TARGET_END

#if HWY_ONCE
namespace tilewave {

HWY_EXPORT(look_up_power);

cpu::Loop cpu::find_power_loop(DType type) { return HWY_DYNAMIC_DISPATCH(look_up_power)(type); }

}  // namespace tilewave
#endif
