#include "tilewave/kernel_cache.hpp"

#include "core/cache.hpp"
#include "cuda/runtime/capture.hpp"
#include "cuda/runtime/disk_cache.hpp"

namespace tilewave {

void clear_plan_cache() {
  empty_every_cache();
  cuda::release_after_graphs();
}

KernelCache kernel_cache() { return cuda::DiskCache::from_environment().measure(); }

void clear_kernel_cache() { cuda::DiskCache::from_environment().clear(); }

}  // namespace tilewave
