// What tilewave finds on this machine, for people to read.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tilewave/device.hpp"

namespace tilewave {

/// The widest that CPU operations use: "AVX-512", "AVX2", "SSE4", "NEON" or "portable".
TILEWAVE_EXPORT std::string instruction_set();

struct GpuInfo {
  Device device;
  std::string name;
  int architecture;  ///< 90 for sm_90. Operations need 80 or more.
  int multiprocessors;
  std::int64_t memory_bytes;
};

/// Every GPU that the driver reports. If there is none, throws an error that says why.
TILEWAVE_EXPORT std::vector<GpuInfo> gpu_info();

struct NvrtcInfo {
  int major;
  int minor;
  std::string path;
};

/// The compiler of GPU kernels. If there is none, throws an error that says how to get it.
TILEWAVE_EXPORT NvrtcInfo nvrtc_info();

}  // namespace tilewave
