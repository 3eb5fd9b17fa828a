// What is kept from one call to the next, and the folder that keeps GPU kernels from one process to the next.
#pragma once

#include <cstdint>
#include <string>

#include "tilewave/export.h"

namespace tilewave {

/// Forgets the plans, tables and loaded kernels that are cached in memory. Those that a plan object or a CUDA
/// graph holds stay with it. Waits for the work queued on a GPU if it frees something there.
TILEWAVE_EXPORT void clear_plan_cache();

struct KernelCache {
  std::string folder;  ///< It need not exist yet. Empty if the environment names no place, not even a home.
  std::int64_t kernels;
  std::int64_t bytes;
  std::int64_t most_bytes;  ///< Beyond this, the kernels that have gone unused for longest are deleted.
};

/// The folder that the environment names, and what it holds now. It needs neither a GPU nor NVRTC.
TILEWAVE_EXPORT KernelCache kernel_cache();

/// Deletes the folder's kernels and no other file. Other processes may be using the folder meanwhile. Throws
/// an error that names the cause if a kernel cannot be deleted.
TILEWAVE_EXPORT void clear_kernel_cache();

}  // namespace tilewave
