#include "core/retaining_allocator.hpp"

#include <malloc.h>

#include <cstdlib>

#include "core/lasting.hpp"
#include "core/workspace.hpp"

namespace tilewave {
namespace {

/// The most that an idle process holds for one allocator.
constexpr std::size_t most_kept = std::size_t{160} << 20;

}  // namespace

RetainingAllocator::RetainingAllocator(double least_filling)
    : least_filling_(least_filling),
      listing_([this] { return std::shared_ptr<void>(kept_.exchange(nullptr), std::free); }) {}

void* RetainingAllocator::allocate(std::size_t bytes, Device device, void* stream) {
  void* block = kept_.exchange(nullptr);
  const std::size_t room = malloc_usable_size(block);
  if (block != nullptr && room >= bytes && bytes >= least_filling_ * room) return block;
  std::free(block);
  return host_allocator().allocate(bytes, device, stream);
}

void RetainingAllocator::deallocate(void* memory, std::size_t /*bytes*/, Device /*device*/,
                                    void* /*stream*/) noexcept {
  std::free(malloc_usable_size(memory) <= most_kept ? kept_.exchange(memory) : memory);
}

Allocator& retaining_allocator() {
  return lasting([] { return RetainingAllocator(0); });
}

}  // namespace tilewave
