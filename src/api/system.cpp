#include "tilewave/system.hpp"

#include "cpu/processor.hpp"
#include "cuda/runtime/device.hpp"
#include "cuda/runtime/nvrtc.hpp"

namespace tilewave {

std::string instruction_set() { return cpu::widest_instruction_set(); }

std::vector<GpuInfo> gpu_info() { return cuda::list_gpus(); }

NvrtcInfo nvrtc_info() {
  const cuda::Nvrtc& found = cuda::nvrtc();
  return {found.major, found.minor, found.path};
}

}  // namespace tilewave
