#include "core/workspace.hpp"

#include <cstdlib>
#include <new>

#include "core/huge_pages.hpp"
#include "core/lasting.hpp"

namespace tilewave {
namespace {

class HostAllocator final : public Allocator {
 public:
  void* allocate(std::size_t bytes, Device /*device*/, void* /*stream*/) override {
    const std::size_t alignment = bytes >= 2 * huge_page_bytes ? huge_page_bytes : 64;
    void* memory = nullptr;
    if (posix_memalign(&memory, alignment, bytes) != 0) throw std::bad_alloc();
    if (alignment == huge_page_bytes) prefer_huge_pages(memory, bytes);
    return memory;
  }

  void deallocate(void* memory, std::size_t /*bytes*/, Device /*device*/,
                  void* /*stream*/) noexcept override {
    std::free(memory);
  }
};

}  // namespace

Allocator& host_allocator() {
  return lasting([] { return HostAllocator(); });
}

}  // namespace tilewave
