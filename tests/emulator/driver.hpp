// What the parts of the stand-in for libcuda.so.1 share. All work is done before the call that asks for it
// returns, unless it is captured into a graph, so events have nothing to do.
#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "cuda/runtime/driver_types.hpp"
#include "plan/gpu.hpp"

#define EMULATOR_API extern "C" [[gnu::visibility("default")]]

namespace emulator {

using tilewave::cuda::Status;

/// Less than an H100 has, so that a test that asks for too much is refused rather than swapped out.
inline constexpr std::size_t memory_bytes = std::size_t{8} << 30;

/// An emulated GPU. Its address is the handle of its primary context.
using Gpu = tilewave::GpuDescription;

/// This thread's current context, or null.
const Gpu* current_gpu();

/// Returns `status`, and makes `reason` what cuGetErrorString next says on this thread.
Status refuse(Status status, const std::string& reason);

inline Status require_context() {
  return current_gpu() != nullptr ? Status::success
                                  : refuse(Status::invalid_context, "no context is current");
}

using Work = std::function<Status()>;

/// Does `work` now, or adds it to the graph that `stream` is being captured into.
Status submit(void* stream, Work work);
bool is_captured(void* stream);

/// If any stream is being captured, these refuse `action` and spoil the capture. The second spares a thread
/// whose capture mode is relaxed.
Status forbid_during_capture(const char* action);
Status forbid_during_strict_capture(const char* action);

}  // namespace emulator
