// The elementwise kernel: every expression on every layout.
#pragma once

#include "cuda/device/elementwise/stage.hpp"
#include "cuda/device/expression.hpp"

namespace tilewave::elementwise {

/// All that a thread reads of one input.
template <Walk W, int K, bool Staged = W.operands[K].access == Access::staged>
class Source {
  static constexpr int count = W.operands[K].repeats ? 1 : W.runs;

 public:
  TW_INLINE Source(const Arguments<W>& arguments, const Tile<W>& tile) {
    TW_UNROLL
    for (int run = 0; run < count; ++run) {
      const Place<W> place = place_of(arguments, tile, run);
      // A later run can exist where the first does not.
      if (place.active || W.operands[K].repeats) readers_[run].fetch(arguments, place);
    }
  }

  TW_INLINE RunOf<W, K> values(int run, const Place<W>& /*place*/) const {
    return readers_[run % count].values();
  }

 private:
  Reader<W, K> readers_[count];
};

template <Walk W, int K>
class Source<W, K, true> : StagedBox<W, K> {
 public:
  TW_INLINE Source(const Arguments<W>& arguments, const Tile<W>& tile) : StagedBox<W, K>(arguments, tile) {}

  TW_INLINE RunOf<W, K> values(int /*run*/, const Place<W>& place) const {
    return StagedBox<W, K>::values(place);
  }
};

/// Left to itself, the compiler packs booleans with a chain of selects and masks that outlasts their store.
template <Walk W>
TW_INLINE auto packed(const RunOf<W, 0>& run) {
#ifdef __CUDACC__
  if constexpr (W.operands[0].type == DType::boolean && W.run >= word_bytes) {
    Run<unsigned, W.run / word_bytes> words{};
    TW_UNROLL
    for (int i = 0; i < W.run; ++i) {
      unsigned& word = words.items[i / word_bytes];
      asm("mad.lo.u32 %0, %1, %2, %0;"
          : "+r"(word)
          : "r"(unsigned{run.items[i]}), "r"(1U << i % word_bytes * 8));
    }
    return words;
  } else
#endif
  {
    return run;
  }
}

template <Walk W, class Expression, class... Runs>
TW_INLINE void compute_and_store(const Arguments<W>& arguments, const Place<W>& place,
                                 const Runs&... inputs) {
  RunOf<W, 0> result;
  TW_UNROLL
  for (int i = 0; i < W.run; ++i) result.items[i] = Expression::evaluate(inputs.items[i]...);

  constexpr unsigned size = sizeof(Element<W, 0>);
  const auto step = static_cast<Index<W>>(W.run == 1 ? arguments.steps[0].step : size);
  // A realigned run can begin before the result does.
  unsigned char* address = arguments.operands[0].base + static_cast<SignedOfSize<sizeof(Index<W>)>>(
                                                            place.line.of[0] + place.position * step);
  const auto length = static_cast<Index<W>>(arguments.geometry.length);
  if (W.run == 1 || (place.position < length && place.position + W.run <= length)) {
    store<W.operands[0].alignment>(address, packed<W>(result));
  } else if constexpr (W.run > 1) {
    TW_UNROLL
    for (unsigned i = 0; i < W.run; ++i) {
      if (place.position + i < length) store<size>(address + i * size, result.items[i]);
    }
  }
}

template <Walk W, class Expression, class... Sources>
TW_INLINE void finish(const Arguments<W>& arguments, const Tile<W>& tile, const Sources&... sources) {
  TW_UNROLL
  for (int run = 0; run < W.runs; ++run) {
    const Place<W> place = place_of(arguments, tile, run);
    if (place.active) compute_and_store<W, Expression>(arguments, place, sources.values(run, place)...);
  }
}

/// K counts the inputs from 1.
template <Walk W, class Expression, int... K>
TW_INLINE void walk(const Arguments<W>& arguments) {
  const Tile<W> tile(arguments);
  [&](const auto&... sources) TW_LAMBDA {
    if constexpr (((W.operands[K].access == Access::staged) || ...)) await_chunks();
    finish<W, Expression>(arguments, tile, sources...);
  }(Source<W, K>(arguments, tile)...);
}

}  // namespace tilewave::elementwise
