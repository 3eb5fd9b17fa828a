// The pass before attention. It reads the mask once for all the heads that share it, and resets the count of
// work.
#pragma once

#include "cuda/device/attention/steps.hpp"
#include "cuda/device/sequence.hpp"

namespace tilewave::attention_kernel {

inline constexpr int survey_run = 16;

struct Finding {
  unsigned shown = 0;  ///< A bit for each entry.
  bool biased = false;

  TW_INLINE void add(int index, float bias) {
    shown |= bias != minus_infinity ? 1U << index : 0;
    biased |= bias != minus_infinity && bias != 0;
  }
};

/// Looks at `count` entries of one row of the mask, up to `survey_run`.
template <Config C>
TW_INLINE Finding survey_entries(const Array& mask, const char* first, int count) {
  using T = Element<C.mask_type>;
  Finding finding;
  if (count == survey_run && mask.column == sizeof(T) &&
      reinterpret_cast<unsigned long long>(first) % 16 == 0) {
    const auto run = load<Run<T, survey_run>, 16>(first);
    TW_UNROLL
    for (int i = 0; i < survey_run; ++i) finding.add(i, bias_of(run.values[i]));
  } else {
    TW_UNROLL
    for (int i = 0; i < survey_run; ++i)
      finding.add(i, i < count ? read_bias<C>(mask, first, i) : minus_infinity);
  }
  return finding;
}

/// A block for each step of each tile that has a mask of its own.
template <Config C>
TW_INLINE void survey_step(const Arguments& arguments, long long index) {
  const Survey& survey = arguments.survey;
  long long rest = index;
  const auto take = [&](long long stride) {
    const long long position = stride == 0 ? 0 : rest / stride;
    rest -= position * stride;
    return static_cast<int>(position);
  };
  const auto heads = static_cast<int>(arguments.schedule.tile_heads.value());
  Work work{};
  work.batch = take(survey.batch);
  work.head = take(survey.unit) * heads;
  work.row = take(survey.row_tile) * C.tiling.rows;
  work.rows = arguments.queries * heads;
  const int key = static_cast<int>(rest) * C.tiling.keys;
  const int keys = min(arguments.keys - key, C.tiling.keys);

  constexpr int row_runs = 2 * C.tiling.mask_words();
  constexpr int runs = C.tiling.rows * row_runs;
  auto* bits = reinterpret_cast<unsigned short*>(survey.bits) + index * runs;
  unsigned flags = 0;
  TW_ROLLED
  for (int run = threadIdx.x; run < runs; run += survey_threads) {
    const int column = run % row_runs * survey_run;
    const int count = max(min(keys - column, int{survey_run}), 0);
    const char* row = row_address(arguments.mask, work, row_of(arguments, work, run / row_runs));
    const Finding found =
        survey_entries<C>(arguments.mask, row + (key + column) * arguments.mask.column, count);
    bits[run] = found.shown;
    if (found.shown != 0) flags |= Step::exists;
    if (found.shown != (1U << count) - 1) flags |= Step::masked;
    if (found.biased) {
      flags |= Step::biased;
      break;  // The bits will not be used.
    }
  }
  const bool biased = C.has_bias() && __syncthreads_or(flags & Step::biased) != 0;
  const bool masked = __syncthreads_or(flags & Step::masked) != 0;
  const bool shown = __syncthreads_or(flags & Step::exists) != 0;
  if (threadIdx.x == 0 && !shown) survey.flags[index] = 0;
  if (threadIdx.x == 0 && shown)
    survey.flags[index] = Step::exists | (biased ? Step::biased : masked ? Step::masked : 0U);
}

template <Config C>
TW_INLINE void survey(const Arguments& arguments) {
  take_turn_in_stream();
  if (blockIdx.x == 0 && threadIdx.x == 0 && arguments.schedule.taken != nullptr)
    *arguments.schedule.taken = 0;
  if constexpr (C.has_mask) {
    TW_ROLLED
    for (long long index = blockIdx.x; index < arguments.survey.steps; index += gridDim.x)
      survey_step<C>(arguments, index);
  }
}

}  // namespace tilewave::attention_kernel
