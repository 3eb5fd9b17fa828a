// What the overlap-add kernel is told when it is launched. Strides are in bytes.
#pragma once

#include "math/divisor.hpp"

namespace tilewave::overlap_kernel {

inline constexpr int block_threads = 256;
inline constexpr int most_axes = 16;

/// An axis of the result. The first is counted in runs.
struct Axis {
  Divisor extent;
  long long result_stride;
  long long frames_stride;
  long long time_step;
};

struct Arguments {
  const unsigned char* frames;
  const void* divisors;  ///< By the result's time, or null.
  unsigned char* result;
  long long runs;
  long long start;
  long long covered;  ///< The samples from the first frame's start to the last one's end.
  long long frame_count;
  long long frame_length;
  long long sample_stride;
  long long term_stride;  ///< From a sample to the next frame's of the same time.
  Divisor hop;
  Axis axes[most_axes];
};

}  // namespace tilewave::overlap_kernel
