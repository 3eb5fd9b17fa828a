// Bringing what comes next into the L2 cache a few lines at a time, while the products leave the memory idle.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <limits>

#include "cpu/elementwise/move.hpp"
#include "math/integers.hpp"

namespace tilewave::cpu::matmul {

class Lookahead {
 public:
  /// Forgets the arrays added so far.
  void clear() {
    count_ = bursts_ = credit_ = 0;
    price_ = never;
  }

  /// An array that is dense in neither direction is left to the hardware, as are any beyond the room for
  /// them.
  void add(Strided array, std::int64_t element_size, std::int64_t columns, std::int64_t rows) {
    if (array.row_stride == element_size && (array.column_stride != element_size || columns == 1)) {
      std::swap(array.column_stride, array.row_stride);
      std::swap(columns, rows);
    }
    if (array.column_stride != element_size || count_ == std::ssize(regions_) || columns * rows == 0) return;
    const auto first = reinterpret_cast<std::intptr_t>(array.data);
    Region region{first, first + columns * element_size, array.row_stride, rows};
    if (region.stride >= 0 && region.stride < columns * element_size + line)
      region = {first, region.end + (rows - 1) * region.stride, 0, 1};
    regions_[count_++] = region;
    const bool is_aligned = (first | region.stride) % line == 0;
    bursts_ += region.rows * ceil_div(region.end - first + (is_aligned ? 0 : line - 1), burst * line);
  }

  /// The arrays are to be fetched during so many multiply-adds.
  void spread_over(std::int64_t work) {
    if (count_ == 0) return;
    price_ = std::max<std::int64_t>(work / bursts_, 1);
    next_ = 0;
    region_ = regions_[next_++];
    at_ = region_.begin & -line;
  }

  bool is_busy() const { return price_ != never; }

  /// Fetches the share of `work` multiply-adds. It calls nothing, so a kernel's sums stay in their registers.
  [[gnu::always_inline]] void advance(std::int64_t work) {
    std::int64_t credit = credit_ + work;
    std::intptr_t at = at_;
    for (; credit >= price_; credit -= price_) {
      for (int index = 0; index < burst; ++index, at += line) {
        const std::intptr_t address = std::min(at, region_.end - 1);
        __builtin_prefetch(reinterpret_cast<const void*>(address), 0,
                           2);  // NOLINT(performance-no-int-to-ptr)
      }
      if (at < region_.end) [[likely]]
        continue;
      if (--region_.rows > 0) {
        region_.begin += region_.stride;
        region_.end += region_.stride;
      } else if (next_ < count_) {
        region_ = regions_[next_++];
      } else {
        price_ = never;
        break;
      }
      at = region_.begin & -line;
    }
    credit_ = credit;
    at_ = at;
  }

 private:
  static constexpr std::int64_t line = 64;
  /// The lines that share the cost of keeping count.
  static constexpr int burst = 4;
  static constexpr std::int64_t never = std::numeric_limits<std::int64_t>::max();

  struct Region {
    std::intptr_t begin, end;  ///< Of the first row.
    std::int64_t stride;
    std::int64_t rows;
  };

  std::int64_t price_ = never;  ///< The multiply-adds for each burst.
  std::int64_t credit_ = 0;
  std::intptr_t at_ = 0;
  Region region_{};
  std::int64_t next_ = 0;
  std::int64_t count_ = 0;
  std::int64_t bursts_ = 0;
  /// Enough for attention's block of k and v in pages of one key, and for some runs of rows.
  std::array<Region, 512> regions_;
};

}  // namespace tilewave::cpu::matmul
