// A warp's products of tiles, with float32's accuracy where the operands have it.
#pragma once

#include "cuda/device/attention/arrays.hpp"

namespace tilewave::attention_kernel {

/// Floats as the sums of two terms that tensor cores can read. What is huge or not finite gets a NaN.
struct Terms {
  tile::Fragment<tile::Tf32> high, low;

  static TW_INLINE Terms of(const tile::Fragment<float>& fragment) {
    Terms terms;
    TW_UNROLL
    for (int i = 0; i < 8; ++i) {
      const float value = fragment.pairs[i / 2][i % 2];
      // Adding a multiple of the value, and taking it away again, rounds off 13 bits.
      const float high = __fmaf_rn(value, -0x1p13F, __fmaf_rn(value, 0x1p13F, value));
      terms.high.pairs[i / 2].values[i % 2] = {__float_as_uint(high)};
      terms.low.pairs[i / 2].values[i % 2] = {__float_as_uint(value - high)};
    }
    return terms;
  }
};

/// sums += a b, for floats. The product of the two low terms lies below their last place. Tensor cores round
/// toward zero, an error that would grow with the depth: so each fragment's products start from nothing, the
/// smallest first, and join the sums by an ordinary addition.
template <class Result, class A, class B>
TW_INLINE void multiply_add_floats(Result& sums, const A& a, const B& b) {
  constexpr int strips = Result::rows / tile::fragment_side;
  TW_UNROLL
  for (int k = 0; k < A::columns / tile::fragment_side; ++k) {
    Terms left[strips];
    TW_UNROLL
    for (int i = 0; i < strips; ++i) left[i] = Terms::of(fragment_of(a, i, k));
    TW_UNROLL
    for (int j = 0; j < Result::columns / tile::fragment_side; ++j) {
      const Terms right = Terms::of(fragment_of(tile::transposed(b), j, k));
      TW_UNROLL
      for (int i = 0; i < strips; ++i) {
        tile::Fragment<float> part{};
        tile::multiply_fragments(part, left[i].low, right.high);
        tile::multiply_fragments(part, left[i].high, right.low);
        tile::multiply_fragments(part, left[i].high, right.high);
        TW_UNROLL
        for (int e = 0; e < 8; ++e)
          sums.strips[i].fragments[j].pairs[e / 2].values[e % 2] += part.pairs[e / 2][e % 2];
      }
    }
  }
}

template <class Result, class A, class B>
TW_INLINE void add_product(Result& sums, const A& a, const B& b) {
  if constexpr (tile::Narrow<typename A::Element>) {
    tile::multiply_add(sums, a, b);
  } else {
    multiply_add_floats(sums, a, b);
  }
}

}  // namespace tilewave::attention_kernel
