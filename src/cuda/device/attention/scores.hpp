// From the products of queries and keys to scores: the scale, the softcap, the mask and the window.
#pragma once

#include "cuda/device/attention/steps.hpp"
#include "math/activations.hpp"

namespace tilewave::attention_kernel {

template <Config C>
TW_INLINE float scaled(const Arguments& arguments, float product) {
  if constexpr (!C.has_softcap) {
    return product * arguments.scale;
  } else if constexpr (C.type == DType::float32) {
    return scalar::tanh(product * arguments.scale_over_softcap) * arguments.softcap;
  } else {
    return tile::ptx::tanh(product * arguments.scale_over_softcap) * arguments.softcap;
  }
}

/// A bias of -infinity leaves a NaN as it is, and its row to the repair.
template <Config C>
TW_INLINE float biased(const Arguments& arguments, float product, float bias) {
  return C.has_softcap ? scaled<C>(arguments, product) + bias : __fmaf_rn(product, arguments.scale, bias);
}

/// Each lane of a warp's rows asks for a quarter of its biases in the step at `key`.
template <Config C>
TW_INLINE void prefetch_biases(const Arguments& arguments, const Work& work, int first_row, int key) {
  using Rows = tile::RowValues<float, C.tiling.warp_rows()>;
  const int own = min(key + tile::lane_index() % 4 * (C.tiling.keys / 4), arguments.keys - 1);
  TW_UNROLL
  for (int index = 0; index < Rows::count; ++index) {
    const Row row = row_of(arguments, work, first_row + Rows::row(index));
    tile::ptx::prefetch(row_address(arguments.mask, work, row) + own * arguments.mask.column);
  }
}

/// Makes the scores of a warp's rows for one step. It is made before their products are ready, so that it can
/// find the hidden ones meanwhile.
template <Config C>
class Scorer {
 public:
  /// `first_row` is the warp's in the tile.
  TW_INLINE Scorer(const Arguments& arguments, const Work& work, int first_row, Step step)
      : arguments_(arguments), work_(work), first_row_(first_row), step_(step) {
    TW_UNROLL
    for (int i = 0; i < Words::count * ceil_div(words, 4); ++i)
      shown_[i / Words::count].values[i % Words::count] = ~0U;
    if (!C.has_mask || !step.is(Step::masked) || quad_lane() >= words) return;
    const long long first = (work.surveyed + step.key / C.tiling.keys) * C.tiling.rows + first_row;
    TW_UNROLL
    for (int index = 0; index < Words::count; ++index)
      shown_[0].values[index] = arguments.survey.bits[(first + Words::row(index)) * words + quad_lane()];
  }

  /// Each of a row's four lanes works out one word of its bits, and then picks its own bits from all four.
  TW_INLINE void find_hidden() {
    if (!step_.is(Step::masked | Step::cut)) return;
    TW_UNROLL
    for (int index = 0; index < Words::count; ++index) {
      const KeyRange window = window_of(arguments_, work_, row(index).query);
      TW_UNROLL
      for (int first = 0; first < words; first += 4) {
        const int key = step_.key + 32 * (first + quad_lane());
        unsigned& own = shown_[first / 4].values[index];
        const unsigned bits = own & lowest_bits(max(window.end, 0) - key) & ~lowest_bits(window.begin - key);
        own = 0;
        TW_UNROLL
        for (int word = 0; word < min(words - first, 4); ++word)
          own |= (__shfl_sync(tile::all_lanes, bits, word, 4) >> 2 * quad_lane() & 0x03030303) << 2 * word;
      }
    }
  }

  /// Follows `find_hidden`. Hidden scores become -infinity, whatever they were. `add_biases()` takes the
  /// place of scaling in a step that has them.
  template <class AddBiases>
  TW_INLINE void apply(Scores<C>& scores, const AddBiases& add_biases) const {
    if (C.has_bias() && step_.is(Step::biased)) {
      add_biases();
    } else if constexpr (C.scales_first) {
      scores = tile::map([&](float x) { return scaled<C>(arguments_, x); }, scores);
    }
    if (step_.is(Step::masked | Step::cut)) hide(scores);
  }

  /// With biases from global memory.
  TW_INLINE void apply(Scores<C>& scores) const {
    apply(scores, [&] { read_biases(scores); });
  }

 private:
  using Words = tile::RowValues<unsigned, C.tiling.warp_rows()>;
  static constexpr int words = C.tiling.mask_words();
  static constexpr int eighths = C.tiling.keys / 8;
  static_assert(!C.has_mask || words <= 4, "each of the four lanes of a row holds one word of its mask");

  static TW_INLINE int quad_lane() { return tile::lane_index() % 4; }
  static TW_INLINE unsigned lowest_bits(int count) { return __funnelshift_lc(~0U, 0, max(count, 0)); }

  TW_INLINE Row row(int index) const { return row_of(arguments_, work_, first_row_ + Words::row(index)); }

  TW_INLINE void hide(Scores<C>& scores) const {
    TW_UNROLL
    for (int index = 0; index < Words::count; ++index) {
      TW_UNROLL
      for (int i = 0; i < 32 * ceil_div(words, 4); ++i) {
        const int eighth = i / 32 * 16 + i % 8 / 2 * 4 + i % 32 / 8;
        if (eighth < eighths && (shown_[i / 32].values[index] >> i % 32 & 1) == 0)
          tile::pair_in_row(scores, index, eighth).values[i % 2] = minus_infinity;
      }
    }
  }

  TW_INLINE void read_biases(Scores<C>& scores) const {
    using Pair = tile::Pair<Element<C.mask_type>>;
    const Array& mask = arguments_.mask;
    const int last = arguments_.keys - 1;
    const auto add = [&](const auto& read_pair) {
      TW_UNROLL
      for (int index = 0; index < Words::count; ++index) {
        const char* entries = row_address(mask, work_, row(index));
        TW_UNROLL
        for (int eighth = 0; eighth < eighths; ++eighth) {
          const tile::Pair<float> biases = read_pair(entries, step_.key + 2 * quad_lane(), 8 * eighth);
          TW_UNROLL
          for (int side = 0; side < 2; ++side) {
            float& score = tile::pair_in_row(scores, index, eighth).values[side];
            score = biased<C>(arguments_, score, biases[side]);
          }
        }
      }
    };
    prefetch_biases<C>(arguments_, work_, first_row_, step_.key + C.tiling.keys);
    const long long bits = reinterpret_cast<long long>(mask.data) | mask.batch | mask.head | mask.row;
    if (mask.column == sizeof(Pair) / 2 && bits % sizeof(Pair) == 0 &&
        step_.key + C.tiling.keys - 1 <= last) {
      add([](const char* entries, int key, int ahead) {
        return tile::convert<float>(load<Pair>(entries + key * sizeof(Pair) / 2 + ahead * sizeof(Pair) / 2));
      });
    } else {
      add([&](const char* entries, int key, int ahead) {
        return tile::Pair<float>::of(read_bias<C>(mask, entries, min(key + ahead, last)),
                                     read_bias<C>(mask, entries, min(key + ahead + 1, last)));
      });
    }
  }

  const Arguments& arguments_;
  const Work& work_;
  int first_row_;
  Step step_;
  Words shown_[ceil_div(words, 4)];
};

}  // namespace tilewave::attention_kernel
