// A block of k or v as rows of float32, where they lie if that is as fast.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "cpu/attention/head.hpp"
#include "cpu/attention/job.hpp"

namespace tilewave::cpu::attention {

/// Dense rows, `stride` floats apart.
struct KeyRows {
  const float* data;
  std::int64_t stride;
  Interval keys;
};

class KeyBlock {
 public:
  /// `buffer` has room for a block.
  KeyBlock(const Job& job, const Head& head, const void* array, const Strides& strides, int dim,
           float* buffer);

  void load(Interval keys, std::byte* staging);

  /// Calls `visit(KeyRows)` for the runs that hold `keys`, of those loaded.
  template <class Visit>
  void for_each_run(Interval keys, const Visit& visit) const {
    for (int index = 0; index < run_count_; ++index) {
      const Run& run = runs_[index];
      const Interval part = keys.within({run.begin, run.end});
      if (!part.empty()) visit(KeyRows{run.data + (part.begin - run.begin) * stride_, stride_, part});
    }
  }

  bool is_finite();
  /// The same block in `buffer`, with 0 in place of infinities and NaN.
  KeyBlock finite_copy(float* buffer) const;

 private:
  /// Smaller pages are copied, since each costs calls of its own.
  static constexpr std::int64_t least_page_in_place = 16;

  struct Run {
    const float* data;
    std::int64_t begin, end;
  };

  const Job& job_;
  const Head& head_;
  const void* array_;
  const Strides& strides_;
  std::int64_t dim_;
  float* buffer_;
  bool copies_;
  std::int64_t stride_;
  Interval loaded_;
  std::optional<bool> is_finite_;
  std::array<Run, attention_plan::most_block_keys / least_page_in_place + 1> runs_;
  int run_count_ = 0;
};

}  // namespace tilewave::cpu::attention
