// GELU for a result that is rounded to 16 bits, in half the instructions. In an epilogue each of them
// competes with the tensor cores.
#pragma once

#include "math/floats.hpp"
#include "tilewave/tile/tile.hpp"

namespace tilewave::matmul_kernel {

/// Its relative error is at most 2e-5 from -5.8 on, and 2e-4 down to where the result is below 2e-37.
struct NarrowGelu {
  static TW_INLINE float apply(float x) {
    const float a = scalar::lesser(scalar::abs(x), 14.5F);
    // A minimax fit to the binary logarithm of the normal distribution's upper tail.
    const float logarithm =
        scalar::polynomial(a, -1.00002252, -1.15106887, -0.458635806, -0.0540559338, 0.00869437426,
                           -0.00102383638, 8.35510366e-05, -4.41837613e-06, 1.3510834e-07, -1.80445682e-09);
    return __fmaf_rn(-a, tile::ptx::exp2(logarithm), x < 0 ? -0.0F : x);
  }
};

}  // namespace tilewave::matmul_kernel
