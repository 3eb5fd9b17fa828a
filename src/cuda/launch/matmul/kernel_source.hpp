// The few lines that NVRTC compiles for a matmul kernel: an entry point that names its configuration.
#pragma once

#include <span>

#include "cuda/device/matmul/config.hpp"
#include "cuda/runtime/kernel.hpp"
#include "plan/elementwise/expression.hpp"

namespace tilewave::cuda {

/// `joins` chooses the kernel that adds partial sums over that of the tiling's method.
/// `sides` are the inputs of `epilogue` after the first.
KernelSource source_of(const matmul_kernel::Config& config, bool joins,
                       const elementwise::Expression& epilogue,
                       std::span<const matmul_kernel::SideAccess> sides);

KernelSource source_of(const matmul_kernel::PackConfig& a, const matmul_kernel::PackConfig& b);

}  // namespace tilewave::cuda
