// Large blocks of host memory for calls that repeat. Fresh pages cost as much as a pass of work over them.
#pragma once

#include <atomic>
#include <cstddef>

#include "core/cache.hpp"
#include "tilewave/device.hpp"

namespace tilewave {

/// The host allocator, except that it keeps the last block. Its blocks may be given to `realloc` and `free`,
/// and it takes back any of `malloc`'s.
class RetainingAllocator final : public Allocator {
 public:
  /// The kept block serves only a request for at least the share `least_filling` of it.
  explicit RetainingAllocator(double least_filling);

  void* allocate(std::size_t bytes, Device device, void* stream) override;
  void deallocate(void* memory, std::size_t bytes, Device device, void* stream) noexcept override;

 private:
  double least_filling_;
  std::atomic<void*> kept_ = nullptr;
  detail::CacheListing listing_;
};

/// For workspace, which is soon given back and so may be any part of the kept block.
Allocator& retaining_allocator();

}  // namespace tilewave
