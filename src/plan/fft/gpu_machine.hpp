// The planner's choices for a GPU.
#pragma once

#include <optional>

#include "plan/fft/gpu_schedule.hpp"

namespace tilewave {

/// The plan depends on the kind, the length, the precision, whether the axis is strided, and roughly on the
/// size of a batch that is too small to fill the GPU.
FftJob plan_gpu_fft(const FftProblem& problem, const GpuDescription& gpu);

/// Always as for a batch that fills the GPU, so that a fused function compiles nothing for a new batch size.
FftJob plan_fused_gpu_fft(const FftProblem& problem, const GpuDescription& gpu, const FftFusion& fusion);

/// One kernel for both axes, if that beats two.
std::optional<GpuSchedule> plan_gpu_plane(const PlaneProblem& plane, const GpuDescription& gpu);

}  // namespace tilewave
