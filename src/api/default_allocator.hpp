#pragma once

#include "core/workspace.hpp"
#include "cuda/runtime/memory.hpp"

namespace tilewave {

/// What a device's memory comes from unless the caller has an allocator.
inline Allocator& default_allocator(Device device) {
  return device.is_cpu() ? host_allocator() : cuda::pool_allocator();
}

}  // namespace tilewave
