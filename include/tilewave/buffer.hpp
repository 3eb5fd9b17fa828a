// Owning memory, for programs that have no allocator of their own for a device.
#pragma once

#include <cstddef>
#include <memory>

#include "tilewave/device.hpp"

namespace tilewave {

/// Uninitialised bytes on a device, aligned to at least 64. A GPU buffer is allocated and freed in the order
/// of the default stream.
class TILEWAVE_EXPORT Buffer {
 public:
  Buffer(std::size_t bytes, Device device);

  void* data() const { return memory_.get(); }
  std::size_t size() const { return memory_.get_deleter().bytes; }
  Device device() const { return memory_.get_deleter().device; }

 private:
  struct Release {
    std::size_t bytes;
    Device device;
    void operator()(void* memory) const noexcept;
  };
  std::unique_ptr<void, Release> memory_;
};

/// Copies bytes within or between devices, in the order of `stream`. If either side is the host, that side
/// may be used as soon as the call returns.
TILEWAVE_EXPORT void copy_bytes(void* target, Device target_device, const void* source, Device source_device,
                                std::size_t bytes, void* stream = nullptr);

/// Waits for the work queued on a GPU's stream. Does nothing for the CPU.
TILEWAVE_EXPORT void synchronize(Device device, void* stream = nullptr);

/// Makes work queued later on `waiting` run after all work already queued on `working`, without blocking the
/// host.
TILEWAVE_EXPORT void order_streams(Device device, void* working, void* waiting);

}  // namespace tilewave
