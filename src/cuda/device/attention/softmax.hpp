// The softmax of rows whose scores arrive a step at a time.
#pragma once

#include "cuda/device/attention/arrays.hpp"

namespace tilewave::attention_kernel {

inline constexpr float log2_of_e = 1.44269504F;

TW_INLINE float exponential(float x) { return tile::ptx::exp2(x * log2_of_e); }

/// That of no scores. Its peak is finite, so that taking it from -infinity gives no NaN.
TW_INLINE Denominator empty_denominator() { return {lowest_float, 0}; }

/// What the terms of two denominators are multiplied by as they become one.
struct Factors {
  float own, other;
};

TW_INLINE Factors join(Denominator& own, Denominator other) {
  const float peak = fmaxf(own.peak, other.peak);
  const Factors factors{exponential(own.peak - peak), exponential(other.peak - peak)};
  own = {peak, own.total * factors.own + other.total * factors.other};
  return factors;
}

template <Config C>
class Softmax {
 public:
  using Values = tile::RowValues<float, C.tiling.warp_rows()>;

  /// What the sums of earlier steps must be multiplied by before this step's are added.
  struct Rescaling {
    Values factors;
    bool is_needed;

    TW_INLINE void apply(Sums<C>& sums) const {
      if (is_needed)
        sums = tile::map_rows([](float sum, float factor) { return sum * factor; }, sums, factors);
    }
  };

  TW_INLINE Softmax() {
    TW_UNROLL
    for (int index = 0; index < Values::count; ++index) {
      peaks_.values[index] = lowest_float;
      totals_.values[index] = 0;
    }
  }

  /// Raises the peaks to a step's scores.
  TW_INLINE Rescaling raise(const Scores<C>& scores, float scale) {
    const float folded = scale * log2_of_e;
    const Values highest = tile::row_reduce([](float a, float b) { return fmaxf(a, b); }, scores);
    Rescaling rescaling{};
    TW_UNROLL
    for (int index = 0; index < Values::count; ++index) {
      float& peak = peaks_.values[index];
      const float candidate = C.scales_first ? highest.values[index] : highest.values[index] * folded;
      const bool rises = candidate > peak + slack;
      const float drop = rises ? peak - candidate : 0;
      rescaling.factors.values[index] = C.scales_first ? exponential(drop) : tile::ptx::exp2(drop);
      totals_.values[index] *= rescaling.factors.values[index];
      rescaling.is_needed |= rises;
      peak = rises ? candidate : peak;
    }
    rescaling.is_needed = __any_sync(tile::all_lanes, rescaling.is_needed) != 0;
    return rescaling;
  }

  /// Makes the weights of a step, and adds them to the totals. Where the peaks have not been raised for it,
  /// it adds nothing and returns false if they need to be.
  TW_INLINE bool weigh(Weights<C>& weights, const Scores<C>& scores, float scale, bool is_raised) {
    const float folded = scale * log2_of_e;
    const Scores<C> exact = tile::map_rows(
        [&](float score, float peak) {
          return C.scales_first ? exponential(score - peak)
                                : tile::ptx::exp2(__fmaf_rn(score, folded, -peak));
        },
        scores, peaks_);
    weights = tile::cast<Element<C.type>>(exact);
    const Values added = tile::lane_reduce([](float a, float b) { return a + b; }, exact);
    bool is_large = false;
    TW_UNROLL
    for (const float sum : added.values) is_large |= sum > largest_sum;
    if (!is_raised && __any_sync(tile::all_lanes, is_large) != 0) return false;
    TW_UNROLL
    for (int index = 0; index < Values::count; ++index) totals_.values[index] += added.values[index];
    return true;
  }

  /// All lanes call it together. A total is NaN if its row cannot be trusted.
  TW_INLINE tile::RowValues<Denominator, C.tiling.warp_rows()> denominators() const {
    const Values totals = tile::join_lanes([](float a, float b) { return a + b; }, totals_);
    tile::RowValues<Denominator, C.tiling.warp_rows()> result;
    TW_UNROLL
    for (int index = 0; index < Values::count; ++index) {
      const float peak = peaks_.values[index];
      const float total = totals.values[index];
      // A folded scale leaves the rounding error of the peak in each exponent, which can overflow from here.
      constexpr float highest_peak = 0x1p20F;
      result.values[index] =
          C.scales_first || peak == lowest_float
              ? Denominator{peak, total}
              : Denominator{peak * (1 / log2_of_e), fabsf(peak) < highest_peak ? total : not_a_number};
    }
    return result;
  }

 private:
  /// A row keeps its peak until a score passes it by this much, so that few steps rescale the sums. Weights
  /// then reach 256, which every type holds. The highest score's is no longer exactly 1, which float32 minds.
  static constexpr float slack = C.type == DType::float32 ? 0 : C.scales_first ? 8 / log2_of_e : 8;
  /// Of a lane's weights in one row and step. Each of them then fits float16.
  static constexpr float largest_sum = 0x1p13F;

  Values peaks_;   ///< In powers of two unless it `scales_first`.
  Values totals_;  ///< Of this lane's columns.
};

}  // namespace tilewave::attention_kernel
