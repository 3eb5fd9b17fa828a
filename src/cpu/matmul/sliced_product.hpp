// Products of sliced factors, on the units that multiply bfloat16.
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
  /// With pairs, this may take the place of c, as bfloat16 rows that are `c_row` apart and not added to.
  std::uint16_t* rounded = nullptr;
};

using SlicedKernel = void (*)(const SlicedProduct&);

/// Null unless the processor has AMX and the operating system lets this process use it.
SlicedKernel find_amx_kernel();
/// For factors of one slice. Null unless the processor has the bfloat16 instructions of AVX-512.
SlicedKernel find_pairs_kernel();

}  // namespace tilewave::cpu::matmul
