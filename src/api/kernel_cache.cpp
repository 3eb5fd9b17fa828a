#include "tilewave/kernel_cache.hpp"

#include "cuda/runtime/disk_cache.hpp"

namespace tilewave {

KernelCache kernel_cache() { return cuda::DiskCache::from_environment().measure(); }

void clear_kernel_cache() { cuda::DiskCache::from_environment().clear(); }

}  // namespace tilewave
