// A block of k or v as dense rows: where they lie if that is as fast, and otherwise copied as float32.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "cpu/attention/head.hpp"
#include "cpu/attention/job.hpp"

namespace tilewave::cpu::attention {

/// Dense rows, `stride` elements apart.
struct KeyRows {
  const std::byte* data;
  std::int64_t stride;
  Interval keys;

  const float* floats() const { return reinterpret_cast<const float*>(data); }
};

class KeyBlock {
 public:
  /// `buffer` has room for a block.
  KeyBlock(const Job& job, const Head& head, const void* array, const Strides& strides, int dim,
           float* buffer);

  void load(Interval keys) { load(keys, copies_); }

  /// Those that read its rows. Dot products may leave them as 16-bit floats.
  const matmul::Microkernels<float>& kernels() const {
    return is_copy_ ? job_.tools.products : job_.tools.stored_products;
  }

  /// Calls `visit(KeyRows)` for the runs that hold `keys`, of those loaded.
  template <class Visit>
  void for_each_run(Interval keys, const Visit& visit) const {
    for (int index = 0; index < run_count_; ++index) {
      const Run& run = runs_[index];
      const Interval part = keys.within({run.begin, run.end});
      if (!part.empty())
        visit(KeyRows{run.data + (part.begin - run.begin) * stride_ * kernels().b_size, stride_, part});
    }
  }

  /// Leaves the rows as float32.
  bool is_finite();
  /// The same block in `buffer`, with 0 in place of infinities and NaN.
  KeyBlock finite_copy(float* buffer) const;

 private:
  /// Smaller pages are copied, since each costs calls of its own.
  static constexpr std::int64_t least_page_in_place = 16;

  struct Run {
    const std::byte* data;
    std::int64_t begin, end;
  };

  void load(Interval keys, bool copies);

  const Job& job_;
  const Head& head_;
  const void* array_;
  const Strides& strides_;
  std::int64_t dim_;
  float* buffer_;
  bool copies_;
  bool is_copy_ = false;  ///< Of the block that is loaded.
  std::int64_t stride_ = 0;
  Interval loaded_;
  std::optional<bool> is_finite_;
  std::array<Run, attention_plan::most_block_keys / least_page_in_place + 1> runs_;
  int run_count_ = 0;
};

}  // namespace tilewave::cpu::attention
