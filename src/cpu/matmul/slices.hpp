// Factors as sums of bfloat16 slices, in the layout that AMX multiplies.
//
// A float32 is the exact sum of three slices, and a float16 of two. A factor is cut into squares of 32 lines
// by 32 of the depth, padded with zeros. The squares of the same lines follow each other, and so do the
// slices of a square.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "cpu/transfer.hpp"
#include "math/integers.hpp"

namespace tilewave::cpu::matmul {

inline constexpr std::int64_t square_side = 32;

/// Two neighbours along the depth.
using Pair = std::uint32_t;

/// Two tiles of 16 lines each. A tile of a has a row for each line, and a tile of b one for each pair.
struct Slice {
  alignas(64) Pair tiles[2][16][16];
};

/// The bits of the least and the largest magnitude that a factor has, as float32 and without its zeros.
struct alignas(8) Magnitudes {
  std::uint32_t least = std::bit_cast<std::uint32_t>(1.0F);
  std::uint32_t largest = 0;

  Magnitudes joined(Magnitudes other) const {
    return {std::min(least, other.least), std::max(largest, other.largest)};
  }
};

/// AMX takes subnormals for zero, and an infinity has no slices. Factors near either are left to the vectors.
inline bool can_slice(Magnitudes a, Magnitudes b) {
  return std::bit_cast<float>(a.joined(b).largest) < 0x1p60F &&
         1.0 * std::bit_cast<float>(a.least) * std::bit_cast<float>(b.least) >= 0x1p-100;
}

class Slicer {
 public:
  /// With too few slices for `type`, their sum is the rounded value.
  Slicer(DType type, int slices);

  int slices() const { return slices_; }

  /// The slices that a factor takes.
  std::int64_t room_for(std::int64_t lines, std::int64_t depth) const {
    return ceil_div(lines, square_side) * ceil_div(depth, square_side) * slices_;
  }

  /// In both, `source` has a row for each line.
  Magnitudes cut_a(Slice* target, Strided source, std::int64_t depth, std::int64_t lines) const {
    return cut(target, source, depth, lines, false);
  }
  Magnitudes cut_b(Slice* target, Strided source, std::int64_t depth, std::int64_t lines) const {
    return cut(target, source, depth, lines, true);
  }

  /// Cuts `count` whole squares of dense rows, each `source_step` bytes and `target_step` slices after the
  /// last.
  using Kernel = Magnitudes (*)(Slice* target, std::int64_t target_step, const std::byte* source,
                                std::int64_t row_stride, std::int64_t source_step, std::int64_t count);

 private:
  Magnitudes cut(Slice* target, Strided source, std::int64_t depth, std::int64_t lines, bool is_b) const;

  int slices_;
  DType stored_;
  DType staged_;  ///< What the kernels read.
  Transfer stage_;
  Kernel kernels_[2];  ///< For a and for b.
  Kernel turning_kernel_;
};

}  // namespace tilewave::cpu::matmul
