// The overlap-add kernel. A thread sums the terms of a run of neighbouring elements of the result.
#pragma once

#include "cuda/device/fusion/overlap_add_arguments.hpp"
#include "cuda/device/memory.hpp"

namespace tilewave::overlap_kernel {

template <class Real, int Count>
struct Parts {
  Real parts[Count];
};

/// A run has `Count` real numbers, and both arrays hold it at a multiple of `Alignment`. `Index` holds every
/// count of runs and of samples.
template <class Real, int Count, int Alignment, int Rank, class Index>
TW_INLINE void overlap_add(const Arguments& arguments) {
  using Run = Parts<Real, Count>;
  Index index = Index{blockIdx.x} * block_threads + threadIdx.x;
  if (index >= static_cast<Index>(arguments.runs)) return;
  const unsigned char* frames = arguments.frames;
  unsigned char* result = arguments.result;
  long long time = -arguments.start;
  TW_UNROLL
  for (int i = 0; i < Rank; ++i) {
    const Axis& axis = arguments.axes[i];
    const auto coordinate = static_cast<long long>(i + 1 < Rank ? axis.extent.split(index) : index);
    frames += coordinate * axis.frames_stride;
    result += coordinate * axis.result_stride;
    time += coordinate * axis.time_step;
  }

  Run divisors{};
  if (arguments.divisors != nullptr) {
    const Real* first = static_cast<const Real*>(arguments.divisors) + time + arguments.start;
    const int step = arguments.axes[0].time_step != 0 ? 1 : 0;
    TW_UNROLL
    for (int part = 0; part < Count; ++part) divisors.parts[part] = load<Real>(first + part * step);
  }

  Run sum{};
  if (time >= 0 && time < arguments.covered) {
    const auto now = static_cast<Index>(time);
    const auto length = static_cast<Index>(arguments.frame_length);
    const Index first = now < length ? 0 : arguments.hop.divide(now - length) + 1;
    const Index started = arguments.hop.divide(now) + 1;
    const auto frame_count = static_cast<Index>(arguments.frame_count);
    const Index end = started < frame_count ? started : frame_count;
    frames += time * arguments.sample_stride + static_cast<long long>(first) * arguments.term_stride;

    // Few elements have more terms, so that all of a thread's loads are in flight at once.
    constexpr int batch = 4;
    TW_ROLLED
    for (Index frame = first; frame < end; frame += batch, frames += batch * arguments.term_stride) {
      Run terms[batch]{};
      TW_UNROLL
      for (int i = 0; i < batch; ++i) {
        if (frame + i < end) terms[i] = load<Run, Alignment>(frames + i * arguments.term_stride);
      }
      TW_UNROLL
      for (const Run& term : terms) {
        TW_UNROLL
        for (int part = 0; part < Count; ++part) sum.parts[part] += term.parts[part];
      }
    }
  }
  if (arguments.divisors != nullptr) {
    TW_UNROLL
    for (int part = 0; part < Count; ++part) sum.parts[part] /= divisors.parts[part];
  }
  store<Alignment>(result, sum);
}

}  // namespace tilewave::overlap_kernel
