#include "cuda/runtime/memory.hpp"

#include "core/lasting.hpp"
#include "cuda/runtime/capture.hpp"
#include "cuda/runtime/context.hpp"

namespace tilewave::cuda {
namespace {

/// Calls `allocate(&memory)`; if the GPU is full, once more after the pool has given back all that it can.
template <class Allocate>
void* allocate_or_reclaim(const DeviceContext& context, std::size_t bytes, const Allocate& allocate) {
  const OutsideCapture outside_capture(context.api);
  void* memory = nullptr;
  Status status = Status::out_of_memory;
  if (bytes <= context.memory_bytes) {
    status = allocate(&memory);
    if (status == Status::out_of_memory) {
      release_after_graphs();
      context.api.synchronize_context.attempt();  // It fails during a capture, and spoils that.
      context.api.trim_pool(context.pool, 0);
      status = allocate(&memory);
    }
  }
  if (status == Status::out_of_memory) {
    context.api.trim_pool(context.pool, 0);  // A failed attempt may leave what it did obtain in the pool.
    throw Error(ErrorKind::memory,
                text("tilewave: cuda:", context.index, " is out of memory: ", bytes,
                     " more bytes are needed, and it has ", context.memory_bytes, " in all"));
  }
  if (status != Status::success) throw_driver_error(status, "allocating GPU memory");
  return memory;
}

class PoolAllocator final : public Allocator {
 public:
  void* allocate(std::size_t bytes, Device device, void* stream) override {
    const DeviceContext& context = context_of(device.index);
    if (bytes == 0) return nullptr;
    const ContextScope scope(context);
    return allocate_or_reclaim(context, bytes, [&](void** memory) {
      return context.api.pool_allocate.attempt(memory, bytes, context.pool, stream);
    });
  }

  void deallocate(void* memory, std::size_t /*bytes*/, Device device, void* stream) noexcept override {
    if (memory == nullptr) return;
    release_on(device.index, [&](const DeviceContext& context) { context.api.pool_free(memory, stream); });
  }
};

}  // namespace

Allocator& pool_allocator() {
  return lasting([] { return PoolAllocator(); });  // Static objects may free buffers at exit.
}

Table::Table(std::span<const std::byte> contents, int device) : size_(contents.size()), device_(device) {
  const DeviceContext& context = context_of(device);
  if (contents.empty()) return;
  release_after_graphs();
  const Driver& api = context.api;
  const ContextScope scope(context);
  const OutsideCapture outside_capture(api);
  data_ = static_cast<std::byte*>(allocate_or_reclaim(
      context, size_, [&](void** memory) { return api.allocate.attempt(memory, size_); }));
  try {
    api.upload(data_, contents.data(), size_, context.upload_stream);
    api.synchronize_stream(context.upload_stream);
  } catch (...) {
    api.free.attempt(data_);
    throw;
  }
}

Table::~Table() {
  if (data_ == nullptr) return;
  // The driver first waits for all queued work, in a way that spoils no capture.
  release_on(device_, [&](const DeviceContext& context) { context.api.free(data_); });
}

}  // namespace tilewave::cuda
