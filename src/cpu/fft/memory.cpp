#include "cpu/fft/memory.hpp"

#include <atomic>
#include <new>

#include "core/lasting.hpp"
#include "core/workspace.hpp"

namespace tilewave::cpu::fft {
namespace {

class RetainingAllocator final : public Allocator {
 public:
  void* allocate(std::size_t bytes, Device /*device*/, void* /*stream*/) override {
    Header* block = kept_.exchange(nullptr);
    if (block == nullptr || block->bytes < bytes) {
      release(block);
      block = new (host_allocator().allocate(sizeof(Header) + bytes, {}, nullptr)) Header{bytes};
    }
    return block + 1;
  }

  void deallocate(void* memory, std::size_t /*bytes*/, Device /*device*/,
                  void* /*stream*/) noexcept override {
    Header* block = static_cast<Header*>(memory) - 1;
    release(block->bytes <= most_kept ? kept_.exchange(block) : block);
  }

 private:
  struct alignas(64) Header {
    std::size_t bytes;
  };

  /// Trades memory that an idle process holds against zeroing pages, which costs about as much as a pass.
  static constexpr std::size_t most_kept = std::size_t{160} << 20;

  static void release(Header* block) {
    if (block != nullptr) host_allocator().deallocate(block, sizeof(Header) + block->bytes, {}, nullptr);
  }

  std::atomic<Header*> kept_ = nullptr;
};

}  // namespace

AlignedBytes::AlignedBytes(std::size_t size)
    : memory_(size == 0 ? nullptr : static_cast<std::byte*>(host_allocator().allocate(size, {}, nullptr)),
              Release{size}) {}

void AlignedBytes::Release::operator()(std::byte* memory) const {
  host_allocator().deallocate(memory, size, {}, nullptr);
}

std::byte* thread_scratch(ScratchUse use, std::size_t bytes) {
  thread_local AlignedBytes blocks[3];
  AlignedBytes& block = blocks[static_cast<int>(use)];
  if (block.size() < bytes) block = AlignedBytes(bytes);
  return block.data();
}

Allocator& retaining_allocator() {
  return lasting([] { return RetainingAllocator(); });
}

}  // namespace tilewave::cpu::fft
