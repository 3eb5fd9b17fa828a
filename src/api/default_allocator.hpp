#pragma once

#include "core/retaining_allocator.hpp"
#include "core/workspace.hpp"
#include "cuda/runtime/memory.hpp"

namespace tilewave {

/// What a device's memory comes from unless the caller has an allocator.
inline Allocator& default_allocator(Device device) {
  return device.is_cpu() ? host_allocator() : cuda::pool_allocator();
}

/// The same for workspace as large as the data, whose pages a CPU would otherwise fault in at every call.
inline Allocator& large_workspace_allocator(Device device) {
  return device.is_cpu() ? retaining_allocator() : cuda::pool_allocator();
}

}  // namespace tilewave
