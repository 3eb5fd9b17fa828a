// The tables of a pass on its GPU, in the order that its kernel reads them.
#pragma once

#include "cuda/device/fft/arguments.hpp"
#include "cuda/launch/fft/kernel_config.hpp"
#include "cuda/runtime/memory.hpp"

namespace tilewave::cuda {

/// Points `arguments` at a pass's tables, which live while the result does. They are shared with every other
/// pass that needs the same contents.
TableOwners attach_tables(fft_kernel::PassArguments& arguments, const FftJob& job, const GpuPass& pass,
                          const PassConfig& config, int device);

}  // namespace tilewave::cuda
