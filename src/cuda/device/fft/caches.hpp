// Filling the caches before a step needs them.
#pragma once

#include "cuda/device/fft/butterflies.hpp"

namespace tilewave::fft_kernel {

/// A kernel of few blocks would wait for memory once in each step, at its first look into a table. This
/// brings the tables into L1 while the source is on its way. It takes real loads: prefetches stop at L2.
class TableWarmer {
 public:
  template <class T, Block B, Port Source, Port Target, class Middle, Step S>
  TW_INLINE void touch(const PassArguments& pass) {
    constexpr int slots = twiddle_slots(S.radix);
    const Tables& tables = pass.tables;
    if constexpr (S.twiddle_entries() > 1)
      touch_run<B, Complex<T>, slots * S.twiddle_entries()>(tables.twiddles, S.twiddle_start);
    if constexpr (S.permutation >= 0) touch_run<B, unsigned short, B.length>(tables.positions, S.permutation);
    if constexpr (S.stores && Target.format == Format::tangled_bins)
      touch_run<B, Complex<T>, (S.pairs < B.length ? S.pairs : B.length)>(pass.target.point_roots);
    if constexpr (S.work == Work::convolve_pairs) touch_run<B, Complex<T>, S.point_step>(tables.spectrum);
    if constexpr (S.work == Work::convolve && Middle::is_plain && !B.split)
      touch_run<B, Complex<T>, S.radix * S.point_step>(tables.spectrum);
    if constexpr (S.loads && S.shift_slot >= 0 && Source.tile_pitch > 0)
      touch_run<B, Complex<T>, (slots + B.kept_slots) * B.tile_lines>(tables.shifts);
  }

  /// Loads that nothing depends on would be removed. Starting from the clock keeps the assembler from working
  /// on them, and so waiting for them, any earlier than this.
  TW_INLINE void finish() const {
#ifdef __CUDACC__
    unsigned digest;
    asm volatile("mov.u32 %0, %%clock;" : "=r"(digest)::"memory");
    TW_UNROLL
    for (int i = 0; i < most_loads; ++i) {
      if (i < count_) digest = digest * digest + words_[i];
    }
    asm volatile(
        "{ .reg .pred rare; setp.eq.u32 rare, %0, 0x7FEDCBA9; @rare nanosleep.u32 0; }" ::"r"(digest));
#endif
  }

 private:
  /// Each holds a register.
  static constexpr int most_loads = 8;

  template <Block B, class Entry, int Count>
  TW_INLINE void touch_run(const void* table, int first = 0) {
    constexpr int per_sector = 32 / sizeof(Entry);
    TW_UNROLL
    for (int start = 0; start < Count; start += B.threads * per_sector) {
      const int index = min(start + static_cast<int>(threadIdx.x) * per_sector, Count - 1);
      if (count_ < most_loads) words_[count_++] = load_now(static_cast<const Entry*>(table) + first + index);
    }
  }

  static TW_INLINE unsigned load_now(const void* address) {
#ifdef __CUDACC__
    unsigned word;
    asm volatile("ld.global.nc.u16 %0, [%1];" : "=r"(word) : "l"(address));
    return word;
#else
    return *static_cast<const volatile unsigned short*>(address);
#endif
  }

  unsigned words_[most_loads]{};
  int count_ = 0;
};

/// Keeps memory busy while a multiprocessor that holds few blocks computes. It comes after the first step, or
/// the block's own reads would queue behind it.
template <Block B>
TW_INLINE void read_ahead([[maybe_unused]] const ReadAhead& ahead, [[maybe_unused]] const char* source) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  const long long start = ahead.start + static_cast<long long>(block_number<B>()) * ahead.share;
  if (threadIdx.x != 0 || start < 16 || start >= ahead.limit) return;
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(
                   reinterpret_cast<unsigned long long>(source + start) & ~15ULL),
               "r"(round_up(ahead.share, 16)));
#endif
}

}  // namespace tilewave::fft_kernel
