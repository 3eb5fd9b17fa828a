// What a step does to an item's points while they are in registers.
#pragma once

#include "cuda/device/fft/elements.hpp"
#include "math/twiddled_butterfly.hpp"

namespace tilewave::fft_kernel {

template <class T>
TW_INLINE Complex<T>* shared_points() {
  return reinterpret_cast<Complex<T>*>(shared_memory());
}

template <class T>
TW_INLINE Complex<T> shift_of(const PassArguments& pass, const Line& line, int slot) {
  return entry<T>(pass.tables.shifts, {line.shift, slot * pass.shift_count});
}

/// A later pass of a four-step continues the stages of the earlier ones: the frequency they have reached is
/// the line's shift, and multiplies the few stored twiddle factors instead of every point.
template <class T, Block B, Step S>
TW_INLINE void forward_butterfly(const PassArguments& pass, const Line& line, int twiddle,
                                 Complex<T> (&x)[S.radix]) {
  constexpr bool twiddled = S.twiddle_entries() > 1;
  constexpr bool shifted = S.shift_slot >= 0;
  if constexpr (twiddled || shifted) {
    constexpr int slots = twiddle_slots(S.radix);
    Complex<T> powers[slots];
    TW_UNROLL
    for (int slot = 0; slot < slots; ++slot) {
      if constexpr (twiddled)
        powers[slot] =
            entry<T>(pass.tables.twiddles, {twiddle, S.twiddle_start + slot * S.twiddle_entries()});
      if constexpr (shifted) {
        const int kept = B.kept_offset + (S.shift_slot + slot - B.first_kept_slot) * B.lines + line.slot;
        const Complex<T> shift =
            S.loads ? shift_of<T>(pass, line, S.shift_slot + slot) : shared_points<T>()[kept];
        powers[slot] = twiddled ? powers[slot] * shift : shift;
      }
    }
    scalar::twiddled_dft(x, powers);
  } else {
    scalar::dft(x);
  }
}

template <class T, int Radix>
TW_INLINE void swap_parts(Complex<T> (&x)[Radix]) {
  TW_UNROLL
  for (int r = 0; r < Radix; ++r) x[r] = swapped(x[r]);
}

/// Without twiddle factors.
template <class T, int Radix>
TW_INLINE void inverse_butterfly(Complex<T> (&x)[Radix]) {
  swap_parts(x);
  scalar::dft(x);
  swap_parts(x);
}

/// A plain `Middle` multiplies by the table of the spectrum.
template <class T, Block B, Step S, class Middle>
class Butterflies {
  using Points = Complex<T>[S.radix];

 public:
  TW_INLINE Butterflies(const PassArguments& pass, const Line& line, const Item<B.threads>& item,
                        const Middle& middle)
      : pass_(pass), line_(line), item_(item), middle_(middle) {}

  TW_INLINE void apply(Points& x) const {
    if constexpr (S.work == Work::forward || S.work == Work::forward_real) {
      forward(x);
    } else if constexpr (S.work == Work::inverse) {
      swap_parts(x);
      forward(x);
      swap_parts(x);
    } else if constexpr (S.work == Work::convolve) {
      forward(x);
      filter(x);
      inverse_butterfly(x);
    }
  }

 private:
  TW_INLINE void forward(Points& x) const {
    forward_butterfly<T, B, S>(pass_, line_, evaluate<S.twiddle>(item_), x);
  }

  TW_INLINE void filter(Points& x) const {
    const int point = evaluate<S.point>(item_);
    const Complex<T> sum = x[0];
    TW_UNROLL
    for (int r = 0; r < S.radix; ++r) {
      if constexpr (Middle::is_plain) {
        x[r] = x[r] * entry<T>(pass_.tables.spectrum, {line_.source.index + point, r * S.point_step});
      } else {
        x[r] = middle_(line_, middle_.template bin<B>(line_, {point, r * S.point_step}), x[r]);
      }
    }
    if constexpr (B.zero_offset >= 0) {
      // Rader's algorithm: the point left out joins every output through bin 0, and gains the others' sum.
      if (point == 0) {
        Complex<T>& left_out = shared_points<T>()[evaluate<S.offset>(item_) + B.zero_offset];
        x[0] = x[0] + left_out;
        left_out = left_out + sum;
      }
    }
  }

  const PassArguments& pass_;
  const Line& line_;
  const Item<B.threads>& item_;
  const Middle& middle_;
};

}  // namespace tilewave::fft_kernel
