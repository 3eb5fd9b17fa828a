// What the CPU's kernels can do, for both the planner and the back end.
#pragma once

#include <algorithm>
#include <cstdint>

#include "math/integers.hpp"

namespace tilewave {

/// A CPU has a butterfly for every radix up to this.
inline constexpr int largest_cpu_radix = 16;

/// Whether the matrix of a four-step has a twiddle for each point. For a larger one, they cost more cache
/// than making them from two factors costs time.
inline bool is_small_matrix(std::int64_t points, std::int64_t point_bytes) {
  return points * point_bytes <= (128 << 10);
}

/// Whether the first pass over a small matrix can be one kernel with the transposition.
constexpr bool fuses_first_pass(std::int64_t length, int lanes) {
  return lanes > 1 && length >= lanes && length >= 4 && length <= largest_cpu_radix &&
         is_power_of_two(length);
}

/// Rows of fewer bytes stay in the cache, and take less time than sharing them between threads would.
inline constexpr std::int64_t long_row_bytes = 256 << 10;

/// Larger batches come from further away than a core's own caches.
inline constexpr std::int64_t cached_batch_bytes = 2 << 20;

/// A thread's room for dense copies of columns and of their results. Longer ones are transformed where they
/// lie.
inline constexpr std::int64_t most_gathered_bytes = 32 << 20;

/// The longest row that can be a single butterfly, which sums its terms one after another.
inline constexpr int longest_whole_butterfly = 127;

inline constexpr int longest_whole_four_step = 128;

/// Whether a four-step over such a matrix is a single kernel: the squarest matrix of a power of two, if few
/// of its points would leave the registers.
constexpr bool is_whole_four_step(std::int64_t rows, std::int64_t columns, int lanes) {
  return is_power_of_two(columns) && (rows == columns || rows == 2 * columns) && lanes >= 4 &&
         2 * columns >= lanes && rows * columns <= std::clamp(8 * lanes, 64, longest_whole_four_step);
}

inline constexpr int longest_row_stage = 32;

/// Whether one butterfly transforms rows of so many points. Only AVX-512 has the registers for the longest.
constexpr bool has_row_stage(std::int64_t points, bool is_real, std::int64_t vector_bytes) {
  return points <= largest_cpu_radix ||
         (points <= longest_row_stage && !is_real && vector_bytes == 64 && largest_prime_factor(points) <= 7);
}

/// Real columns of up to so many pairs of samples are one butterfly, which packs and untangles them too.
inline constexpr int longest_real_column_stage = 8;

/// The most vectors of one row that a kernel keeps sums for.
inline constexpr int most_summed_vectors = 4;

}  // namespace tilewave
