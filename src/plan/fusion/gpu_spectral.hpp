// The GPU kernels of a fused transform.
#pragma once

#include "plan/fft/gpu_schedule.hpp"
#include "plan/fusion/problems.hpp"

namespace tilewave::fusion {

GpuSchedule schedule_spectral(const SpectralProblem& problem, const GpuDescription& gpu);

}  // namespace tilewave::fusion
