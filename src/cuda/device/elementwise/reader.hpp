// Reading an input's runs from global memory. `fetch` only starts the loads and `values` first looks at them,
// so that a thread has all its loads in flight at once.
#pragma once

#include "cuda/device/elementwise/place.hpp"
#include "cuda/device/memory.hpp"
#include "math/lanes.hpp"

namespace tilewave::elementwise {

template <class T, int Count>
struct Run {
  T items[Count];
};

template <Walk W, int K>
using Element = scalar::Stored<W.operands[K].type>;

template <Walk W, int K>
using RunOf = Run<Element<W, K>, W.run>;

/// Element by element. Those outside the line are wanted by nobody, so any of the input's elements will do.
template <Walk W, int K, int Alignment>
TW_INLINE RunOf<W, K> gather(const Arguments<W>& arguments,
                             Stepper<W, W.operands[K].wraps, Index<W>> stepper) {
  const auto last = static_cast<Index<W>>(arguments.steps[K].last);
  RunOf<W, K> run;
  TW_UNROLL
  for (Element<W, K>& item : run.items) {
    item = load<Element<W, K>, Alignment>(arguments.operands[K].base + scalar::lesser(stepper.next(), last));
  }
  return run;
}

template <Walk W, int K, Access = W.operands[K].access>
class Reader {
  static constexpr Access access = W.operands[K].access;

 public:
  TW_INLINE void fetch(const Arguments<W>& arguments, const Place<W>& place) {
    constexpr int alignment = W.operands[K].alignment;
    if constexpr (access == Access::gathered) {
      const OperandSteps& operand = arguments.steps[K];
      run_ = gather<W, K, alignment>(
          arguments, {arguments.geometry.period, place.position, place.line.of[K],
                      static_cast<Index<W>>(operand.step), static_cast<Index<W>>(operand.wrap_step)});
    } else {
      const auto value = access == Access::number
                             ? load<Element<W, K>>(arguments.operands[K].number)
                             : load<Element<W, K>, alignment>(arguments.operands[K].base + place.line.of[K]);
      TW_UNROLL
      for (Element<W, K>& item : run_.items) item = value;
    }
  }

  TW_INLINE RunOf<W, K> values() const { return run_; }

 private:
  RunOf<W, K> run_;
};

/// Reads a run as words, even where it reaches past its line, as long as it stays within the input. A run
/// that is not aligned to a word is cut out of the words around it.
template <Walk W, int K, Access Direction>
  requires(Direction == Access::dense || Direction == Access::reversed)
class Reader<W, K, Direction> {
  static constexpr unsigned size = sizeof(Element<W, K>);
  static constexpr int alignment = W.operands[K].alignment;
  static constexpr int word_count = W.run * size / word_bytes;
  static constexpr unsigned margin = word_margin(W.operands[K]);
  static constexpr bool shifts = margin > 0;
  using Words = Run<unsigned, word_count>;

 public:
  TW_INLINE void fetch(const Arguments<W>& arguments, const Place<W>& place) {
    const Index<W> lowest = Direction == Access::dense ? place.position : -(place.position + (W.run - 1));
    const Index<W> offset = place.line.of[K] + lowest * size;
    if (offset - margin < static_cast<Index<W>>(arguments.operands[K].word_starts)) {
      const unsigned char* address = arguments.operands[K].base + offset;
      if constexpr (shifts) {
        shift_ = reinterpret_cast<unsigned long long>(address) % word_bytes;
        address -= shift_;
        next_word_ = load<unsigned>(address + sizeof(Words));
      }
      words_ = load<Words, shifts ? word_bytes : alignment>(address);
    } else {
      words_ = scalar::bit_cast<Words>(
          gather<W, K, alignment>(arguments, {arguments.geometry.period, 0, offset, size, 0}));
    }
  }

  TW_INLINE RunOf<W, K> values() const {
    Words words = words_;
    if constexpr (shifts) {
      TW_UNROLL
      for (int i = 0; i < word_count; ++i) {
        words.items[i] = __funnelshift_r(words_.items[i],
                                         i + 1 < word_count ? words_.items[i + 1] : next_word_, 8 * shift_);
      }
    }
    const auto stored = scalar::bit_cast<RunOf<W, K>>(words);
    RunOf<W, K> run;
    TW_UNROLL
    for (int i = 0; i < W.run; ++i)
      run.items[i] = stored.items[Direction == Access::dense ? i : W.run - 1 - i];
    return run;
  }

 private:
  Words words_;
  unsigned next_word_ = 0;
  unsigned shift_ = 0;
};

}  // namespace tilewave::elementwise
