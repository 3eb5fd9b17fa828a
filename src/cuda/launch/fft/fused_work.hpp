// The sides of a fused transform as types in its kernels, and as their arguments.
#pragma once

#include <span>

#include "cuda/launch/fft/kernel_config.hpp"
#include "plan/fusion/problems.hpp"

namespace tilewave::cuda {

/// `alignments` are those of the problem's operands' addresses, and then of the result's.
void add_fused_work(const fusion::SpectralProblem& problem, std::span<const int> alignments,
                    const FftJob& job, const GpuKernel& kernel, FftKernelConfig& config);

}  // namespace tilewave::cuda
