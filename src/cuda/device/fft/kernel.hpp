// The FFT kernel: Stockham, Rader, Bluestein and the passes of a four-step are all lists of steps.
#pragma once

#include "cuda/device/fft/caches.hpp"
#include "cuda/device/fft/loader.hpp"
#include "cuda/device/fft/rounded.hpp"
#include "cuda/device/fft/step.hpp"
#include "cuda/device/fft/storer.hpp"
#include "cuda/device/sequence.hpp"

namespace tilewave::fft_kernel {

/// The shifts that the later steps need, on their way to shared memory while the first step runs.
template <class T, Block B>
class KeptShifts {
  static constexpr int count = B.kept_slots * B.lines;
  static constexpr int rounds = ceil_div(count, B.threads);

 public:
  TW_INLINE KeptShifts(const PassArguments& pass, const LineAxis* axes) {
    TW_UNROLL
    for (int round = 0; round < rounds; ++round) {
      const int index = min(index_in(round), count - 1);
      values_[round] =
          shift_of<T>(pass, locate<B>(pass, axes, index % B.lines), B.first_kept_slot + index / B.lines);
    }
  }

  TW_INLINE void keep() const {
    TW_UNROLL
    for (int round = 0; round < rounds; ++round) {
      const int index = index_in(round);
      if (index < count) shared_points<T>()[B.kept_offset + index] = values_[round];
    }
  }

 private:
  static TW_INLINE int index_in(int round) { return round * B.threads + static_cast<int>(threadIdx.x); }

  Complex<T> values_[rounds + 1];
};

template <class T, Block B, Step First, Step... Rest, class Loader, class Middle, class Storer>
TW_INLINE void run_steps(const PassArguments& pass, const LineAxis* axes, const Loader& loader,
                         const Middle& middle, const Storer& storer) {
  const KeptShifts<T, B> shifts(pass, axes);
  if constexpr (Loader::reads_tile && B.cluster > 1) {
    cluster_arrive_after_writes();
    cluster_wait();
  } else if constexpr (Loader::reads_tile) {
    __syncthreads();
  }
  StepRunner<T, B, First, Loader, Middle, Storer>(pass, axes, loader, middle, storer).run();
  shifts.keep();
  if constexpr (B.reads_ahead) read_ahead<B>(pass.ahead, loader.data());
  ((__syncthreads(),
    StepRunner<T, B, Rest, Loader, Middle, Storer>(pass, axes, loader, middle, storer).run()),
   ...);
}

/// `Before`, `Between` and `After` are its fused work, or Plain.
template <DType Precision, Block B, Port Source, Port Target, class Before, class Between, class After,
          Step... Steps>
struct Pass {
  static TW_INLINE void warm(TableWarmer& warmer, const PassArguments& pass) {
    (warmer.touch<scalar::Stored<Precision>, B, Source, Target, Between, Steps>(pass), ...);
  }

  static TW_INLINE void run(const PassArguments& pass, const LineAxis* axes, const long long* words,
                            char* source, char* target) {
    const SideArguments given{pass, axes, words};
    run_steps<scalar::Stored<Precision>, B, Steps...>(
        pass, axes, SignalLoader<Precision, Source, B.cluster, Before>(pass, source, Before(given)),
        Between(given), SignalStorer<Precision, Target, B.cluster, After>(pass, target, After(given)));
  }
};

/// Transforms lines from one array to another.
template <Start S, class... Passes, int Rank, int Words>
TW_INLINE void transform(const Arguments<sizeof...(Passes), Rank, Words>& arguments) {
  TableWarmer warmer;
  const auto* next = arguments.passes;
  if constexpr (S.warms_tables) (Passes::warm(warmer, next++->pass), ...);
  if constexpr (S.takes_turn) take_turn_in_stream();
  next = arguments.passes;
  ((Passes::run(next->pass, next->axes, arguments.words, arguments.source, arguments.target), ++next), ...);
  if constexpr (S.warms_tables) warmer.finish();
}

}  // namespace tilewave::fft_kernel
