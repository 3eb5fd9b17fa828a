// The folder in which compiled GPU kernels are kept from one process to the next.
#pragma once

#include <cstdint>
#include <string>

namespace tilewave {

struct KernelCache {
  std::string folder;  ///< It need not exist yet. Empty if the environment names no place, not even a home.
  std::int64_t kernels;
  std::int64_t bytes;
  std::int64_t most_bytes;  ///< Beyond this, the kernels that have gone unused for longest are deleted.
};

/// The folder that the environment names, and what it holds now. It needs neither a GPU nor NVRTC.
KernelCache kernel_cache();

/// Deletes the folder's kernels and no other file. Other processes may be using the folder meanwhile. Throws
/// an error that names the cause if a kernel cannot be deleted.
void clear_kernel_cache();

}  // namespace tilewave
