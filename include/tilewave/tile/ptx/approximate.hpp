// Functions that take one instruction of the special function unit.
#pragma once

#include "tilewave/tile/base.hpp"

#ifdef __CUDACC__
namespace tilewave::tile::ptx {

/// Within two ulps, and zero where the result would be subnormal.
TW_TILE_INLINE float exp2(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

/// With a relative error of 2^-11.
TW_TILE_INLINE float tanh(float x) {
  asm("tanh.approx.f32 %0, %0;" : "+f"(x));
  return x;
}

}  // namespace tilewave::tile::ptx
#endif
