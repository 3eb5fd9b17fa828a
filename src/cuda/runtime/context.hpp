// Each GPU's primary context, the one that frameworks and the CUDA runtime use too.
#pragma once

#include <cstddef>

#include "cuda/runtime/driver.hpp"

namespace tilewave::cuda {

/// What tilewave holds on a GPU from first use until the process ends.
struct DeviceContext {
  const Driver& api;
  int index;
  ContextHandle handle;
  std::size_t memory_bytes;
  PoolHandle pool;
  StreamHandle upload_stream;  ///< Waits for no other stream, so uploading a table never waits for kernels.
};

/// Throws as describe_device does.
const DeviceContext& context_of(int device);

/// Makes a context current on this thread, and then puts back the one that was.
class ContextScope {
 public:
  ContextScope(const Driver& api, ContextHandle context) : api_(api) {
    ContextHandle current = nullptr;
    api.current_context(&current);
    pushed_ = current != context;
    if (pushed_) api.push_context(context);
  }
  explicit ContextScope(const DeviceContext& context) : ContextScope(context.api, context.handle) {}
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope() {
    ContextHandle popped = nullptr;
    if (pushed_) api_.pop_context.attempt(&popped);
  }

 private:
  const Driver& api_;
  bool pushed_;
};

/// Lets this thread allocate, load and free while it or another is capturing a stream into a CUDA graph.
/// Waiting for the whole GPU would spoil the capture even so.
class OutsideCapture {
 public:
  explicit OutsideCapture(const Driver& api) : api_(api) { api.exchange_capture_mode(&mode_); }
  OutsideCapture(const OutsideCapture&) = delete;
  OutsideCapture& operator=(const OutsideCapture&) = delete;
  ~OutsideCapture() { api_.exchange_capture_mode.attempt(&mode_); }

 private:
  const Driver& api_;
  CaptureMode mode_ = CaptureMode::relaxed;
};

/// Runs `release(context)` in a device's context, for destructors. It fails only where the driver has shut
/// down at exit, the process has forked or a kernel has faulted, and then there is nothing left to release.
template <class Release>
void release_on(int device, const Release& release) noexcept {
  try {
    const DeviceContext& context = context_of(device);
    const ContextScope scope(context);
    const OutsideCapture outside_capture(context.api);
    release(context);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  }
}

}  // namespace tilewave::cuda
