// Plans for short transforms whose points stay interleaved.
#pragma once

#include "plan/fft/plan.hpp"
#include "plan/fft/problem.hpp"

namespace tilewave {

/// Whether such a plan runs along each row, rather than down columns that lie side by side.
inline bool runs_along_rows(const FftProblem& problem) {
  return problem.input_stride == size_of(problem.input_type) &&
         problem.output_stride == size_of(problem.output_type());
}

/// Whether the next row starts at the next element, in both arrays.
inline bool has_neighbouring_rows(const FftProblem& problem) {
  return !problem.batch.empty() && problem.batch[0].strides[fft_in] == size_of(problem.input_type) &&
         problem.batch[0].strides[fft_out] == size_of(problem.output_type());
}

/// The radices in the order of their stages, and the cost of the whole batch, which may be impossible.
FftPlan plan_interleaved(const FftProblem& problem, int lanes, bool is_intel);

}  // namespace tilewave
