// Products of sliced factors on Intel's matrix units.
#pragma once

#include <cstdint>

#include "cpu/matmul/lookahead.hpp"
#include "cpu/matmul/slices.hpp"

namespace tilewave::cpu::matmul {

/// c (+)= a b. Nothing outside c's dense rows is touched.
struct SlicedProduct {
  const Slice* a;
  const Slice* b;
  float* c;
  std::int64_t c_row;
  std::int64_t rows, columns, depth;
  int slices;
  bool adds;
  Lookahead* lookahead;
  std::int64_t b_depth = depth;  ///< What b was cut with, if the product takes only a part of that.
};

using SlicedKernel = void (*)(const SlicedProduct&);

/// Null unless the processor has AMX and the operating system lets this process use it.
SlicedKernel find_sliced_kernel();

}  // namespace tilewave::cpu::matmul
