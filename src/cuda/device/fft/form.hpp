// Turning an item's number into its coordinates.
#pragma once

#include "cuda/device/fft/config.hpp"
#include "math/integers.hpp"
#include "math/target.hpp"

namespace tilewave::fft_kernel {

/// An index with limits that are constants once loops are unrolled. Most of its quotients then are too.
struct Bounded {
  unsigned value;
  unsigned low = 0;
  unsigned high = 0xFFFF;
};

/// An index in two parts: one that an item's points share, and a distance from it that is the same in every
/// thread. Kept apart, the first costs one address for all of the points and the second is a constant in each
/// access.
struct Index {
  int base;
  int distance = 0;
  int base_limit = 0;  ///< If positive, `base` is known to be from 0 to below this.

  TW_INLINE unsigned value() const { return static_cast<unsigned>(base) + distance; }
  TW_INLINE bool is_zero() const { return distance == 0 && base == 0; }
  TW_INLINE bool is_below(int limit) const { return distance < limit - base; }
  TW_INLINE Index plus(int more) const { return {base, distance + more}; }
  TW_INLINE Index taken_from(int total) const { return {total - base, -distance}; }
  TW_INLINE Index sample_of_pair(int which) const { return {2 * base, 2 * distance + which}; }
  TW_INLINE Bounded bounded() const {
    const auto low = static_cast<unsigned>(distance);
    return base_limit > 0 ? Bounded{value(), low, low + base_limit - 1} : Bounded{value()};
  }
};

template <unsigned Divisor>
TW_INLINE int quotient(const Bounded& index) {
  if (index.low / Divisor == index.high / Divisor) return static_cast<int>(index.low / Divisor);
  // One instruction, exact for 16-bit operands. The compiler's own division takes four or five.
  return static_cast<int>(is_power_of_two(Divisor) ? index.value / Divisor
                                                   : __umulhi(index.value, 0xFFFFFFFF / Divisor + 1));
}

/// The item that a thread takes in one round.
template <unsigned Threads>
struct Item {
  Bounded round;
  unsigned thread;

  TW_INLINE Bounded number() const {
    return {round.value * Threads + thread, round.low * Threads, (round.high + 1) * Threads - 1};
  }
};

template <Form F, int Term = 0>
TW_INLINE int evaluate(const Bounded& index) {
  if constexpr (constexpr Form::Term term = F.term(Term); term.coefficient == 0) {
    return 0;
  } else {
    return quotient<term.divisor>(index) * term.coefficient + evaluate<F, Term + 1>(index);
  }
}

/// Terms whose divisors divide the number of threads split into a part for the thread and one for the round.
/// A thread then visibly keeps its line from round to round, and finds it only once.
template <Form F, int Term = 0, int PerRound = 0, unsigned Threads>
TW_INLINE int evaluate(const Item<Threads>& item) {
  if constexpr (constexpr Form::Term term = F.term(Term); term.coefficient == 0) {
    return static_cast<int>(item.round.value) * PerRound;
  } else if constexpr (Threads % term.divisor == 0) {
    constexpr int per_round = PerRound + static_cast<int>(Threads / term.divisor) * term.coefficient;
    return quotient<term.divisor>({item.thread, 0, Threads - 1}) * term.coefficient +
           evaluate<F, Term + 1, per_round>(item);
  } else {
    return quotient<term.divisor>(item.number()) * term.coefficient + evaluate<F, Term + 1, PerRound>(item);
  }
}

}  // namespace tilewave::fft_kernel
