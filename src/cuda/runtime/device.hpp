// The GPUs of this machine.
#pragma once

#include "plan/gpu.hpp"
#include "tilewave/system.hpp"

namespace tilewave::cuda {

/// 0 without a driver.
int device_count();

/// Those too old to use included. Throws an error that says what is missing if there is no driver.
std::vector<GpuInfo> list_gpus();

/// Throws an error that says what is missing if there is no driver or no such device.
const GpuDescription& describe_device(int device);

}  // namespace tilewave::cuda
