#include "faults/failing_heap.hpp"

#include <malloc.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <new>

namespace {

std::atomic<std::int64_t> successes_left = -1;

// Relaxed, or ThreadSanitizer would take every allocation for synchronisation.
bool is_turn_to_fail() {
  return successes_left.load(std::memory_order_relaxed) >= 0 &&
         successes_left.fetch_sub(1, std::memory_order_relaxed) == 0;
}

}  // namespace

namespace tilewave::test {

FailingHeap::FailingHeap(std::int64_t successes) { successes_left = successes; }

FailingHeap::~FailingHeap() { successes_left = -1; }

bool FailingHeap::has_failed() { return successes_left < 0; }

}  // namespace tilewave::test

// The two ways in which the library allocates.

void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return is_turn_to_fail() ? nullptr : std::malloc(bytes);
}
void* operator new(std::size_t bytes) {
  if (void* memory = operator new(bytes, std::nothrow)) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's are reserved.
extern "C" int posix_memalign(void** memory, std::size_t alignment, std::size_t bytes) noexcept {
  *memory = is_turn_to_fail() ? nullptr : memalign(alignment, bytes);
  return *memory != nullptr ? 0 : ENOMEM;
}
