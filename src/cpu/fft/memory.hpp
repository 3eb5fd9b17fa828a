// Memory for tables and for scratch.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "cpu/cache_lines.hpp"

namespace tilewave::cpu::fft {

/// Uninitialised bytes that start on a cache line.
class AlignedBytes {
 public:
  AlignedBytes() : AlignedBytes(0) {}
  explicit AlignedBytes(std::size_t size);

  std::byte* data() const { return memory_.get(); }
  std::size_t size() const { return memory_.get_deleter().size; }

 private:
  struct Release {
    std::size_t size;
    void operator()(std::byte* memory) const;
  };

  std::unique_ptr<std::byte, Release> memory_;
};

template <class Item>
std::size_t bytes_in(const std::vector<Item>& items) {
  return items.size() * sizeof(Item);
}

/// Scratch of up to this size is on the stack, which is quicker to find than a thread's own memory.
inline constexpr std::size_t stack_bytes = 8 << 10;

/// A thread may work on a band of one row while it holds scratch for the whole row, and on
/// rows while it holds a block of them between fused steps.
enum class ScratchUse : unsigned char { rows, band, block };

/// The calling thread's own memory, valid until it asks again for the same use.
std::byte* thread_scratch(ScratchUse use, std::size_t bytes);

}  // namespace tilewave::cpu::fft
