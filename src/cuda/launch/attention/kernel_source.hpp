// The few lines that NVRTC compiles for an attention kernel: an entry point that names its configuration.
#pragma once

#include "cuda/device/attention/config.hpp"
#include "cuda/runtime/kernel.hpp"

namespace tilewave::cuda {

KernelSource attention_source(const attention_kernel::Config& config);

/// These two keep only what they depend on, so that many attention kernels share each.
KernelSource survey_source(const attention_kernel::Config& config);
KernelSource merge_source(const attention_kernel::Config& config);

}  // namespace tilewave::cuda
