#include "cpu/attention/kernels.hpp"

#include <bit>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/attention/kernels.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/pack_primitives.hpp"
#include "math/activations.hpp"

TW_TARGET_BEGIN
namespace {

using cpu::Strided;
using cpu::attention::Interval;
using cpu::attention::Strip;
using cpu::attention::Survey;

constexpr int lanes = lanes_of_size(sizeof(float));
using Floats = Pack<float, lanes>;
using Integers = Pack<int, lanes>;
static_assert(lanes <= cpu::attention::most_lanes);

template <class V = Floats>
TW_INLINE V load(const void* address) {
  return load_pack<V>(static_cast<const std::byte*>(address));
}

template <class V>
TW_INLINE void store(void* address, V x) {
  store_pack(static_cast<std::byte*>(address), x);
}

void scale_lines(float* data, std::int64_t pitch, std::int64_t lines, std::int64_t width, float scale) {
  const TagOf<Floats> d;
  const std::int64_t last = (width - 1) / lanes * lanes;
  const auto is_inside = hn::FirstN(d, width - last);
  for (; lines > 0; --lines, data += pitch) {
    for (std::int64_t at = 0; at < last; at += lanes) store(data + at, load(data + at) * scale);
    store(data + last,
          from_highway<Floats>(hn::IfThenElseZero(is_inside, hn::LoadU(d, data + last))) * scale);
  }
}

/// A row ends with a vector that overlaps the one before.
template <class V>
TW_INLINE void scale_rows_by(std::byte* target, std::int64_t target_stride, const float* source,
                             std::int64_t columns, std::int64_t rows, const float* factors) {
  const std::int64_t last = columns - lane_count<V>;
  for (std::int64_t row = 0; row < rows; ++row, target += target_stride, source += columns) {
    const float factor = factors[row];
    const V end = load<V>(source + last);
    for (std::int64_t at = 0; at < last; at += lane_count<V>)
      store(target + at * sizeof(float), load<V>(source + at) * factor);
    store(target + last * sizeof(float), end * factor);
  }
}

void scale_rows(std::byte* target, std::int64_t target_stride, const float* source, std::int64_t columns,
                std::int64_t rows, const float* factors) {
  if (columns < lanes) return scale_rows_by<float>(target, target_stride, source, columns, rows, factors);
  scale_rows_by<Floats>(target, target_stride, source, columns, rows, factors);
}

template <class V>
TW_INLINE bool are_finite_by(const float* data, std::int64_t stride, std::int64_t columns,
                             std::int64_t rows) {
  using Bits = SignedLike<V>;
  const auto magnitude = [&](std::int64_t at) TW_LAMBDA { return bit_cast<Bits>(abs(load<V>(data + at))); };
  const std::int64_t last = columns - lane_count<V>;
  Bits largest{};
  for (; rows > 0; --rows, data += stride) {
    for (std::int64_t at = 0; at < last; at += lane_count<V>) largest = greater_of(largest, magnitude(at));
    largest = greater_of(largest, magnitude(last));
  }
  return !any(largest >= bit_cast<Bits>(infinity<V>()));
}

bool are_finite(const float* data, std::int64_t stride, std::int64_t columns, std::int64_t rows) {
  return columns < lanes ? are_finite_by<float>(data, stride, columns, rows)
                         : are_finite_by<Floats>(data, stride, columns, rows);
}

/// Replaces each vector by `change(vector, its offset)`.
template <class Change>
TW_INLINE void update(Strip strip, const Change& change) {
  for (std::int64_t at = 0; at < strip.count * strip.step; at += strip.step)
    store(strip.data + at, change(load(strip.data + at), at));
}

void clear(Strip scores) {
  update(scores, [](Floats /*score*/, std::int64_t /*at*/) TW_LAMBDA { return Floats{}; });
}

void cap(Strip scores, float limit) {
  const float reciprocal = 1 / limit;
  update(scores,
         [&](Floats score, std::int64_t /*at*/) TW_LAMBDA { return tanh(score * reciprocal) * limit; });
}

// Hidden scores are replaced and not added to, since they may be NaN.
void apply_mask(Strip scores, const float* mask, bool was_boolean) {
  const Floats hidden = -infinity<Floats>();
  if (was_boolean) {
    update(scores,
           [&](Floats score, std::int64_t at) TW_LAMBDA { return load(mask + at) == 0 ? hidden : score; });
  } else {
    update(scores, [&](Floats score, std::int64_t at) TW_LAMBDA {
      const Floats bias = load(mask + at);
      return bias == hidden ? hidden : score + bias;
    });
  }
}

void apply_window(Strip scores, int first_key, const int* begins, const int* ends) {
  using Unsigned = Pack<unsigned, lanes>;
  // A key before a row's first wraps round to a large distance.
  const auto count = bit_cast<Unsigned>(load<Integers>(ends) - load<Integers>(begins));
  auto distance = bit_cast<Unsigned>(first_key - 1 - load<Integers>(begins));
  update(scores, [&](Floats score, std::int64_t /*at*/) TW_LAMBDA {
    distance += 1;
    return distance < count ? score : -infinity<Floats>();
  });
}

void keep(Strip scores, Interval seen) {
  const auto places = from_highway<Integers>(hn::Iota(TagOf<Integers>(), 0));
  update(scores, [&](Floats score, std::int64_t at) TW_LAMBDA {
    const Floats opened = places < static_cast<int>(seen.begin - at) ? -infinity<Floats>() : score;
    return places < static_cast<int>(seen.end - at) ? opened : -infinity<Floats>();
  });
}

/// exp(x) for x <= 0, within 1e-7 and in half the instructions of exp. Its argument's rounding errors are
/// those of a score. Weights that would make subnormal products, which are slow, become 0.
TW_INLINE Floats weight_of(Floats x) {
  constexpr float least = -76;
  // The short way relies on products that are not rounded.
  if constexpr (HWY_NATIVE_FMA == 0) return x < least ? Floats{} : exp(x < least ? Floats{} : x);
  const auto log2_of_e = splat<Floats>(1.4426950408889634);
  const Floats biased_rounder = rounder<Floats>() + exponent_bias<Floats>;
  const Floats shifted = mul_add(x, log2_of_e, biased_rounder);
  const Floats fraction = mul_add(x, log2_of_e, biased_rounder - shifted);
  const auto power = bit_cast<Floats>(bit_cast<UnsignedLike<Floats>>(shifted) << fraction_bits<Floats>);
  const Floats rest =
      polynomial(fraction, 1, 0.693147004, 0.240222424, 0.0555073358, 0.00967151299, 0.00132647273);
  return x < least ? Floats{} : rest * power;
}

/// Folds the vectors' addresses into four results in turn, so that no step waits for the one before.
template <class Step>
TW_INLINE void fold(Strip strip, Floats (&results)[4], const Step& step) {
  float* address = strip.data;
  for (std::int64_t left = strip.count / 4; left > 0; --left) {
    TW_UNROLL
    for (int i = 0; i < 4; ++i, address += strip.step) results[i] = step(results[i], address);
  }
  for (std::int64_t left = strip.count % 4; left > 0; --left, address += strip.step)
    results[0] = step(results[0], address);
}

template <bool IsOneRow>
void absorb(Strip scores, float* maximum, float* total, float* factor) {
  const TagOf<Floats> d;
  const auto read = [](const float* state)
                        TW_LAMBDA { return IsOneRow ? splat<Floats>(*state) : load(state); };
  const auto write = [](float* state, Floats x)
                         TW_LAMBDA { IsOneRow ? store(state, hn::GetLane(to_highway(x))) : store(state, x); };

  const Floats before = read(maximum);
  Floats peaks[4] = {before, before, before, before};
  fold(scores, peaks,
       [](Floats peak, const float* score) TW_LAMBDA { return greater_of(load(score), peak); });
  Floats peak = greater_of(greater_of(peaks[0], peaks[1]), greater_of(peaks[2], peaks[3]));
  if constexpr (IsOneRow) peak = from_highway<Floats>(hn::MaxOfLanes(d, to_highway(peak)));
  write(maximum, peak);

  const Floats origin = peak == -infinity<Floats>() ? Floats{} : peak;
  Floats sums[4] = {};
  fold(scores, sums, [&](Floats sum, float* score) TW_LAMBDA {
    const Floats weight = weight_of(load(score) - origin);
    store(score, weight);
    return sum + weight;
  });
  Floats sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
  if constexpr (IsOneRow) sum = from_highway<Floats>(hn::SumOfLanes(d, to_highway(sum)));
  const Floats shrinking = weight_of(before - origin);
  write(factor, shrinking);
  write(total, mul_add(read(total), shrinking, sum));
}

/// The lanes in which `bits` is not zero, as columns from `first`.
template <class V>
TW_INLINE Interval nonzero_columns(V bits, std::int64_t first) {
  const TagOf<V> d;
  std::uint64_t set = 0;
  hn::StoreMaskBits(d, hn::Not(hn::Eq(to_highway(bits), hn::Zero(d))), reinterpret_cast<std::uint8_t*>(&set));
  return {first + std::countr_zero(set), first + 64 - std::countl_zero(set)};
}

/// `hidden` is the bits of false or of -infinity.
template <class T, int Lanes = lanes_of_size(sizeof(T))>
Survey survey_bits(Strided mask, std::int64_t columns, std::int64_t rows, T hidden) {
  if constexpr (Lanes > 1) {
    if (columns < Lanes)
      return survey_bits<T, (Lanes * sizeof(T) > 16 ? Lanes / 2 : 1)>(mask, columns, rows, hidden);
  }
  using V = Pack<T, Lanes>;
  Survey found;
  for (std::int64_t next = 0; next < columns; next += Lanes) {
    const std::int64_t first = std::min(next, columns - Lanes);
    V visible{};
    V altered{};
    for (std::int64_t row = 0; row < rows; ++row) {
      const V bits = load<V>(mask.data + row * mask.row_stride + first * sizeof(T));
      visible |= bits ^ hidden;
      altered = sizeof(T) > 1 ? altered | bits : bits == 0 ? splat<V>(1) : altered;
      // One row of a bias is usually enough to tell.
      if (sizeof(T) > 1 && row == 0 && !any(visible == 0 || altered == 0)) break;
    }
    found = {found.visible.joined(nonzero_columns(visible, first)),
             found.altered.joined(nonzero_columns(altered, first))};
  }
  return found;
}

Survey survey(DType type, Strided mask, std::int64_t columns, std::int64_t rows) {
  if (type == DType::boolean) return survey_bits<unsigned char>(mask, columns, rows, 0);
  if (type == DType::float32) return survey_bits<unsigned>(mask, columns, rows, 0xFF800000);
  return survey_bits<unsigned short>(mask, columns, rows, type == DType::float16 ? 0xFC00 : 0xFF80);
}

}  // namespace

const cpu::attention::Kernels* attention_kernels() {
  static constexpr cpu::attention::Kernels kernels{.lanes = lanes,
                                                   .fuses = HWY_NATIVE_FMA != 0,
                                                   .scale_lines = scale_lines,
                                                   .scale_rows = scale_rows,
                                                   .are_finite = are_finite,
                                                   .clear = clear,
                                                   .cap = cap,
                                                   .apply_mask = apply_mask,
                                                   .apply_window = apply_window,
                                                   .keep = keep,
                                                   .absorb_lanes = absorb<false>,
                                                   .absorb_row = absorb<true>,
                                                   .survey = survey};
  return &kernels;
}

TW_TARGET_END

#if HWY_ONCE
namespace tilewave {

HWY_EXPORT(attention_kernels);

const cpu::attention::Kernels& cpu::attention::find_kernels() {
  return *HWY_DYNAMIC_DISPATCH(attention_kernels)();
}

}  // namespace tilewave
#endif
