// The emulated driver's memory: every allocation is poisoned, guarded, and unmapped as soon as it is freed.
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "emulator/driver.hpp"
#include "emulator/guarded_memory.hpp"

namespace emulator {
namespace {

class Heap {
 public:
  Status allocate(void** address, std::size_t bytes) {
    if (current_gpu() == nullptr) return require_context();
    if (bytes == 0) return refuse(Status::invalid_value, "an allocation is empty");
    const std::lock_guard lock(mutex_);
    if (bytes > free_bytes_) return refuse(Status::out_of_memory, "out of memory");
    // The least alignment that tilewave's allocators promise, which also keeps the guard page close.
    auto memory = std::make_unique<GuardedMemory>(bytes, 64);
    memory->fill_with_poison();
    free_bytes_ -= bytes;
    *address = memory->data();
    allocations_.emplace(memory->data(), std::move(memory));
    return Status::success;
  }

  /// Ends the process on a mistake, because destructors have nobody to report a status to.
  Status free(const void* address) {
    const std::lock_guard lock(mutex_);
    const auto found = allocations_.find(static_cast<const unsigned char*>(address));
    if (current_gpu() == nullptr) die("memory is freed with no context current");
    if (found == allocations_.end()) die("freed memory was not allocated");
    if (!found->second->margins_are_intact()) die("a kernel wrote just outside an allocation");
    free_bytes_ += found->second->size();
    allocations_.erase(found);
    return Status::success;
  }

  Status copy(void* target, bool to_gpu, const void* source, bool from_gpu, std::size_t bytes) {
    if (current_gpu() == nullptr) return require_context();
    if (holds(target, bytes) != to_gpu || holds(source, bytes) != from_gpu) {
      return refuse(Status::invalid_value, "a copy overruns an allocation, or confuses the host and the GPU");
    }
    std::memmove(target, source, bytes);
    return Status::success;
  }

  std::size_t exchange_free_bytes(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    return std::exchange(free_bytes_, bytes);
  }

 private:
  [[noreturn]] static void die(const char* reason) {
    std::fprintf(stderr, "emulator: %s\n", reason);
    std::abort();
  }

  bool holds(const void* address, std::size_t bytes) {
    const auto* begin = static_cast<const unsigned char*>(address);
    const std::lock_guard lock(mutex_);
    const auto found = allocations_.lower_bound(begin);
    return found != allocations_.end() && begin + bytes <= found->first + found->second->size();
  }

  std::mutex mutex_;
  std::size_t free_bytes_ = memory_bytes;
  std::map<const unsigned char*, std::unique_ptr<GuardedMemory>, std::greater<>> allocations_;
};

Heap& heap() {
  static auto& instance = *new Heap;
  return instance;
}

}  // namespace

/// For tests of a full GPU. Returns how many were free before.
EMULATOR_API std::size_t tilewave_emulator_set_free_bytes(std::size_t bytes) {
  return heap().exchange_free_bytes(bytes);
}

// NOLINTBEGIN(readability-identifier-naming): the driver chose these names.

EMULATOR_API Status cuMemAlloc_v2(void** address, std::size_t bytes) {
  const Status status = forbid_during_strict_capture("allocating");
  return status == Status::success ? heap().allocate(address, bytes) : status;
}
EMULATOR_API Status cuMemFree_v2(void* address) {
  const Status status = forbid_during_strict_capture("freeing");
  return status == Status::success ? heap().free(address) : status;
}

EMULATOR_API Status cuMemPoolCreate(void** pool, const void* /*properties*/) {
  *pool = &heap();
  return Status::success;
}
EMULATOR_API Status cuMemPoolSetAttribute(void* /*pool*/, int /*attribute*/, void* /*value*/) {
  return Status::success;
}
EMULATOR_API Status cuMemPoolTrimTo(void* /*pool*/, std::size_t /*bytes*/) { return Status::success; }
EMULATOR_API Status cuMemAllocFromPoolAsync(void** address, std::size_t bytes, void* /*pool*/,
                                            void* /*stream*/) {
  return heap().allocate(address, bytes);
}
EMULATOR_API Status cuMemFreeAsync(void* address, void* stream) {
  if (!is_captured(stream)) return cuMemFree_v2(address);
  const std::shared_ptr<void> owned_by_graph(address, [](void* memory) { heap().free(memory); });
  return submit(stream, [owned_by_graph] { return Status::success; });
}

EMULATOR_API Status cuMemcpyHtoDAsync_v2(void* target, const void* source, std::size_t bytes,
                                         void* /*stream*/) {
  return heap().copy(target, true, source, false, bytes);
}
EMULATOR_API Status cuMemcpyDtoHAsync_v2(void* target, const void* source, std::size_t bytes,
                                         void* /*stream*/) {
  return heap().copy(target, false, source, true, bytes);
}
EMULATOR_API Status cuMemcpyDtoDAsync_v2(void* target, const void* source, std::size_t bytes, void* stream) {
  return submit(stream, [=] { return heap().copy(target, true, source, true, bytes); });
}
EMULATOR_API Status cuMemcpyPeerAsync(void* target, const Gpu* /*target_context*/, const void* source,
                                      const Gpu* /*source_context*/, std::size_t bytes, void* /*stream*/) {
  return heap().copy(target, true, source, true, bytes);
}

// NOLINTEND(readability-identifier-naming)

}  // namespace emulator
