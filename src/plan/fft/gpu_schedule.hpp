// A GPU transform as a list of kernels, each of which is one pass over memory.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "plan/fft/gpu_passes.hpp"
#include "plan/fft/problem.hpp"
#include "plan/gpu.hpp"

namespace tilewave {

/// The complex transform behind a problem, which for an even real one has half the length.
FftShape complex_shape_of(const FftProblem& problem);

/// What is fused into a transform, as far as its plan and its layout go.
struct FftFusion {
  std::optional<FusedCost> before;
  std::optional<FusedCost> after;
  bool changes_result = false;  ///< Whether memory is given another type, or fewer elements.

  struct RoundTrip {
    FusedCost middle;
    FftProblem inverse;    ///< With the strides and the batch of the job's own problem.
    std::int64_t wanted;   ///< How many of its first elements are enough.
    int shared_axis = -1;  ///< The first of the batch along which a filter's spectrum stays the same.
  };
  std::optional<RoundTrip> round_trip;

  bool exists() const { return before || after || round_trip; }
};

struct FftJob {
  FftProblem problem;
  FftPlan plan;
  FftFusion fusion;
  /// The batch that its kernels are shaped for, or 0 for one that fills the GPU.
  std::int64_t planned_rows = 0;

  /// The transform that gives the result.
  const FftProblem& last() const { return fusion.round_trip ? fusion.round_trip->inverse : problem; }
  FftShape shape() const;
  /// Whether it is a round trip of a real signal that is packed two samples to a point.
  bool is_paired() const { return fusion.round_trip && problem.is_real() && problem.length % 2 == 0; }
  bool is_padded() const { return plan.algorithm == FftAlgorithm::bluestein; }
  /// The points that the passes work on.
  std::int64_t worked_length() const { return is_padded() ? plan.parts[0].length : plan.length; }
};

/// How far ahead of its own lines a block reads. With twice as much, L2 drops lines before they are used.
inline std::int64_t read_ahead_bytes(const GpuDescription& gpu) { return gpu.l2_bytes / 8; }

struct GpuKernel {
  std::vector<GpuPass> passes;  ///< Several hand a tile on from one to the next.
  KernelShape shape;
  bool backward = false;  ///< Whether it starts with the last lines, which the kernel before it left in L2.
  std::int64_t dense_bytes =
      0;  ///< Of the source, if blocks read evenly through them and should do so ahead.

  std::int64_t tile_count() const { return passes[0].line_count() / passes[0].work.tile_lines; }
  std::int64_t block_count() const { return (tile_count() + shape.tiles - 1) / shape.tiles * shape.cluster; }
};

struct GpuSchedule {
  std::vector<FftJob> jobs;  ///< One, or the two of a plane.
  std::vector<GpuKernel> kernels;
  std::int64_t workspace_bytes = 0;
  double cycles = 0;  ///< For the whole batch, on one multiprocessor.

  std::string describe() const;
};

/// `in_place` says that the input and the output are the same array.
GpuSchedule schedule_fft(const FftJob& job, const GpuDescription& gpu, bool in_place = false);

/// One kernel for the two jobs of a PlaneProblem. Its cycles are impossible if there can be none.
GpuSchedule schedule_plane(const FftJob& first, const FftJob& second, const GpuDescription& gpu);

}  // namespace tilewave
