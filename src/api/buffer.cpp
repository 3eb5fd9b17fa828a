#include "tilewave/buffer.hpp"

#include <algorithm>
#include <cstring>

#include "api/default_allocator.hpp"
#include "cuda/runtime/stream.hpp"

namespace tilewave {
namespace {

/// An empty buffer has an address too, because some consumers of arrays refuse a null one.
std::size_t allocated_size(std::size_t bytes) { return std::max<std::size_t>(bytes, 1); }

}  // namespace

Buffer::Buffer(std::size_t bytes, Device device)
    : memory_(default_allocator(device).allocate(allocated_size(bytes), device, nullptr),
              Release{bytes, device}) {}

void Buffer::Release::operator()(void* memory) const noexcept {
  default_allocator(device).deallocate(memory, allocated_size(bytes), device, nullptr);
}

void copy_bytes(void* target, Device target_device, const void* source, Device source_device,
                std::size_t bytes, void* stream) {
  if (!target_device.is_cpu() || !source_device.is_cpu()) {
    cuda::copy(target, target_device, source, source_device, bytes, stream);
  } else if (bytes > 0) {
    std::memmove(target, source, bytes);
  }
}

void synchronize(Device device, void* stream) {
  if (!device.is_cpu()) cuda::synchronize_stream(device.index, stream);
}

void order_streams(Device device, void* working, void* waiting) {
  if (!device.is_cpu()) cuda::order_streams(device.index, working, waiting);
}

}  // namespace tilewave
