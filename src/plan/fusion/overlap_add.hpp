// An OverlapAddProblem as a walk over its result, in which each element gathers its own terms. It adds them
// in the order of the frames, so every device and every number of threads gives the same bits.
#pragma once

#include <cstdint>

#include "core/axes.hpp"
#include "plan/fusion/problems.hpp"

namespace tilewave::fusion {

struct OverlapWalk {
  /// The indices of an axis's strides. `time` counts samples, and is 0 along every axis of the rows.
  enum Stride : std::uint8_t { result, frames, time };

  explicit OverlapWalk(const OverlapAddProblem& problem);

  DType type;
  /// From the result's finest stride to its coarsest. There is at least one, and at most one has time.
  PerAxis<Axis<3>> axes;
  std::int64_t frame_count;
  std::int64_t frame_length;
  std::int64_t frame_stride;
  std::int64_t sample_stride;
  std::int64_t hop;
  std::int64_t start;
  bool divides;
};

}  // namespace tilewave::fusion
