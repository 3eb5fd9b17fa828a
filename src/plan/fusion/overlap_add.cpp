#include "plan/fusion/overlap_add.hpp"

namespace tilewave::fusion {

OverlapWalk::OverlapWalk(const OverlapAddProblem& problem)
    : type(problem.result.dtype), hop(problem.hop), start(problem.start), divides(problem.divides) {
  const int row_rank = problem.result.rank() - 1;
  frame_count = problem.frames.shape[row_rank];
  frame_length = problem.frames.shape[row_rank + 1];
  frame_stride = problem.frames.byte_strides[row_rank];
  sample_stride = problem.frames.byte_strides[row_rank + 1];
  for (int axis = 0; axis <= row_rank; ++axis) {
    const bool is_time = axis == row_rank;
    axes.push_back(
        {problem.result.shape[axis],
         {problem.result.byte_strides[axis], is_time ? 0 : problem.frames.byte_strides[axis], is_time}});
  }
  merge_axes(axes);
  if (axes.empty()) axes.push_back({1, {size_of(type), 0, 1}});
}

}  // namespace tilewave::fusion
