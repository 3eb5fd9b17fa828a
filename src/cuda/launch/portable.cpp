#include "cuda/launch/portable.hpp"

#include <cstdlib>
#include <string_view>

#include "core/text.hpp"
#include "cuda/runtime/device.hpp"

namespace tilewave::cuda {

GpuDescription gpu_to_plan_for(int device) {
  const char* variable = std::getenv("TILEWAVE_PORTABLE");
  const std::string_view setting = variable != nullptr ? variable : "";
  if (!setting.empty() && setting != "0" && setting != "1")
    throw Error(ErrorKind::value, text("tilewave: TILEWAVE_PORTABLE must be 0 or 1, but is '", setting, "'"));
  GpuDescription gpu = describe_device(device);
  if (setting == "1") gpu.architecture = 80;
  return gpu;
}

}  // namespace tilewave::cuda
