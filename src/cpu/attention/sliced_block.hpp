// A block of k and v as bfloat16 slices, for AMX.
#pragma once

#include "cpu/attention/head.hpp"
#include "cpu/attention/job.hpp"

namespace tilewave::cpu::attention {

struct SlicedBlock {
  /// For keys that are not paged.
  SlicedBlock(const Job& job, const Head& head, const Scratch& scratch, Interval all_keys) : keys(all_keys) {
    const Problem& problem = job.problem;
    const matmul::Slicer& slicer = job.tools.slice_elements;
    head.for_each_page(job.addresses.k, problem.k, keys, [&](Strided rows, Interval /*run*/) {
      of_keys = slicer.cut_a(scratch.key_slices, rows, problem.key_dim, keys.size());
    });
    head.for_each_page(job.addresses.v, problem.v, keys, [&](Strided rows, Interval /*run*/) {
      of_values = slicer.cut_b(scratch.value_slices, transposed(rows), keys.size(), problem.value_dim);
    });
  }

  Interval keys;
  matmul::Magnitudes of_keys;
  matmul::Magnitudes of_values;
};

}  // namespace tilewave::cpu::attention
