// Ways to continue a signal. Kernels include this too, so it needs no standard header.
#pragma once

namespace tilewave {

/// What lies beyond the ends of 1 2 3.
enum class Padding : unsigned char {
  zeros,    ///< 0 0 | 1 2 3 | 0 0
  reflect,  ///< 3 2 | 1 2 3 | 2 1
  edge,     ///< 1 1 | 1 2 3 | 3 3
  wrap,     ///< 2 3 | 1 2 3 | 1 2
};

}  // namespace tilewave
