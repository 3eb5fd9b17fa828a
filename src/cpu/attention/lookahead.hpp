// Bringing what comes next into the L2 cache a few lines at a time, while the products leave the memory idle.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "cpu/elementwise/move.hpp"
#include "math/integers.hpp"
#include "plan/attention/cpu_plan.hpp"

namespace tilewave::cpu::attention {

class Lookahead {
 public:
  /// Forgets the arrays before. Those added next are spread over `work` multiply-adds.
  void begin(float work) {
    work_ = work;
    count_ = next_ = 0;
    lines_ = credit_ = 0;
  }

  /// Rows that are not dense are left to the hardware, as are any beyond the room for them.
  void add(Strided array, std::int64_t element_size, std::int64_t columns, std::int64_t rows) {
    if (array.column_stride != element_size || count_ == std::ssize(regions_) || columns * rows == 0) return;
    Region region{array.data, array.row_stride, columns * element_size, array.row_stride == 0 ? 1 : rows};
    if (region.stride == region.bytes) region = {region.row, 0, region.bytes * rows, 1};
    regions_[count_++] = region;
    lines_ += static_cast<float>(region.rows * ceil_div(region.bytes, line));
  }

  /// Fetches the share of the next few of `tiles` tiles, of `work` multiply-adds each. Returns how many.
  std::int64_t advance(std::int64_t work, std::int64_t tiles) {
    if (is_done()) return tiles;
    const float share = static_cast<float>(work) * (lines_ / work_);
    std::int64_t covered = 0;
    do {
      credit_ += share;
    } while (++covered < tiles && credit_ < burst);
    fetch();
    return covered;
  }

 private:
  bool is_done() const { return next_ == count_; }

  void fetch() {
    auto lines = static_cast<std::int64_t>(credit_);
    credit_ -= static_cast<float>(lines);
    while (lines > 0 && !is_done()) {
      Region& region = regions_[next_];
      const std::int64_t count = std::min(lines, ceil_div(region.bytes - region.done, line));
      const std::byte* first = region.row + region.done;
#pragma GCC unroll 4
      for (std::int64_t index = 0; index < count; ++index) __builtin_prefetch(first + index * line, 0, 2);
      lines -= count;
      region.done += count * line;
      if (region.done < region.bytes) return;
      region.done = 0;
      region.row += region.stride;
      if (--region.rows == 0) ++next_;
    }
  }

  static constexpr std::int64_t line = 64;
  /// Lines asked for at once. More stall the core, and fewer cost more calls of the kernels.
  static constexpr float burst = 32;

  struct Region {
    const std::byte* row;
    std::int64_t stride;
    std::int64_t bytes;
    std::int64_t rows;
    std::int64_t done;
  };

  /// Enough for a block of k and v in pages of one key, and for some runs of rows.
  std::array<Region, 2 * attention_plan::most_block_keys + 128> regions_;
  int count_ = 0;
  int next_ = 0;
  float work_ = 1;
  float lines_ = 0;
  float credit_ = 0;
};

}  // namespace tilewave::cpu::attention
