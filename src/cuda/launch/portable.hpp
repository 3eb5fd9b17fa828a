// Choosing the kernels of any GPU on one that has better.
#pragma once

#include "plan/gpu.hpp"

namespace tilewave::cuda {

/// The device's description, but TILEWAVE_PORTABLE=1 plans as for a GPU without wgmma.
GpuDescription gpu_to_plan_for(int device);

}  // namespace tilewave::cuda
