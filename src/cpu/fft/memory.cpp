#include "cpu/fft/memory.hpp"

#include "core/workspace.hpp"

namespace tilewave::cpu::fft {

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

}  // namespace tilewave::cpu::fft
