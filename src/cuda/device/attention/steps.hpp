// The steps of a piece of work: its tiles of keys, less those that no row sees.
#pragma once

#include "cuda/device/attention/work.hpp"

namespace tilewave::attention_kernel {

struct alignas(8) Step {
  enum Flag : unsigned {
    exists = 1,  ///< In the survey: the mask shows some score.
    masked = 2,  ///< The mask hides some score, and the survey's bits say which.
    biased = 4,  ///< The mask adds something other than 0 and -infinity, and has to be read.
    cut = 8,     ///< The window or the end of the keys hides some score.
    // The rest are for warpgroups, whose steps are one stream.
    first = 16,
    last = 32,
    overhangs = 64,  ///< Its tiles hold rows that are not the sequence's.
  };

  int key;
  unsigned flags;

  TW_INLINE bool is(unsigned any) const { return (flags & any) != 0; }
};

/// All the lanes of a warp use it together.
template <Config C>
class Steps {
 public:
  TW_INLINE Steps(const Arguments& arguments, const Work& work)
      : left_(work.keys),
        open_{window_of(arguments, work, row_of(arguments, work, C.tiling.rows - 1).query).begin,
              window_of(arguments, work, row_of(arguments, work, 0).query).end},
        is_surveyed_(C.has_mask && (!C.has_bias() || arguments.survey.flags != nullptr)),
        surveyed_(is_surveyed_ ? arguments.survey.flags + work.surveyed : nullptr) {}

  /// After the last, it gives steps that do not exist.
  TW_INLINE Step next() {
    const unsigned flags = peek();
    if (flags == 0) return {};
    const int key = left_.begin;
    left_.begin += width;
    return {key, key < open_.begin || key + width > open_.end ? flags | Step::cut : flags};
  }

  TW_INLINE bool has_more() { return peek() != 0; }

 private:
  static constexpr int width = C.tiling.keys;

  TW_INLINE unsigned peek() {
    if (is_surveyed_) return skip_hidden();
    return left_.begin < left_.end ? Step::exists | (C.has_mask ? Step::biased : 0U) : 0;
  }

  /// Each lane holds the flags of one step, so a read serves 32 of them.
  TW_INLINE unsigned skip_hidden() {
    TW_ROLLED
    while (left_.begin < left_.end) {
      const int step = left_.begin / width;
      if (step >= held_from_ + tile::warp_lanes) {
        held_from_ = step;
        const int own = step + tile::lane_index();
        held_ = own * width < left_.end ? surveyed_[own] : 0;
      }
      const unsigned shown =
          __ballot_sync(tile::all_lanes, (held_ & Step::exists) != 0) >> (step - held_from_);
      const int found = shown != 0 ? step + __ffs(shown) - 1 : held_from_ + tile::warp_lanes;
      left_.begin = found * width;
      if (shown != 0) return __shfl_sync(tile::all_lanes, held_, found - held_from_);
    }
    return 0;
  }

  KeyRange left_;
  KeyRange open_;  ///< What every row's window holds.
  bool is_surveyed_;
  const unsigned char* surveyed_;
  int held_from_ = -tile::warp_lanes;
  unsigned held_ = 0;
};

}  // namespace tilewave::attention_kernel
