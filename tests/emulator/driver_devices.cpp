// The emulated driver's devices, contexts, streams and errors. TILEWAVE_EMULATOR_GPUS lists the architectures
// of the GPUs, such as "90 80"; the default is one H100.
#include <pthread.h>

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <sstream>
#include <vector>

#include "emulator/driver.hpp"

namespace emulator {
namespace {

using tilewave::cuda::DeviceAttribute;

constexpr int most_contexts = 16;

// Plain data, so that destructors of static objects can still call the driver at exit.
thread_local const Gpu* context_stack[most_contexts];
thread_local int context_depth = 0;
thread_local char last_reason[1024];

bool is_forked_child = false;

const std::vector<Gpu>& gpus() {
  static const auto& all = *[] {
    const char* setting = std::getenv("TILEWAVE_EMULATOR_GPUS");
    std::istringstream architectures(setting != nullptr ? setting : "90");
    auto* found = new std::vector<Gpu>;
    for (Gpu gpu; architectures >> gpu.architecture; gpu = {}) {
      if (gpu.architecture < 90) {  // An A100's.
        gpu.shared_bytes_per_block = 163 * 1024;
        gpu.shared_bytes_per_multiprocessor = 164 * 1024;
      }
      found->push_back(gpu);
    }
    return found;
  }();
  return all;
}

int attribute_of(const Gpu& gpu, DeviceAttribute attribute) {
  using enum DeviceAttribute;
  switch (attribute) {
    case multiprocessors:
      return gpu.multiprocessors;
    case l2_bytes:
      return gpu.l2_bytes;
    case threads_per_multiprocessor:
      return gpu.threads_per_multiprocessor;
    case capability_major:
      return gpu.architecture / 10;
    case capability_minor:
      return gpu.architecture % 10;
    case shared_bytes_per_multiprocessor:
      return gpu.shared_bytes_per_multiprocessor;
    case shared_bytes_per_block:
      return gpu.shared_bytes_per_block;
  }
  return 0;
}

template <class Value>
Status answer(Value* target, Value value) {
  *target = value;
  return Status::success;
}

Status make_handle(void** handle) {
  static std::atomic<std::uintptr_t> last = 64;  // Beyond the numbers of the default streams.
  *handle = reinterpret_cast<void*>(++last);
  return require_context();
}

}  // namespace

const Gpu* current_gpu() { return context_depth > 0 ? context_stack[context_depth - 1] : nullptr; }

Status refuse(Status status, const std::string& reason) {
  last_reason[("emulator: " + reason).copy(last_reason, sizeof last_reason - 1)] = '\0';
  return status;
}

// NOLINTBEGIN(readability-identifier-naming): the driver chose these names.

/// Tests tell the emulator from a real driver by this symbol.
EMULATOR_API void tilewave_emulator() {}

EMULATOR_API Status cuInit(unsigned /*flags*/) {
  pthread_atfork(nullptr, nullptr, [] { is_forked_child = true; });
  return gpus().empty() ? refuse(Status::invalid_device, "there is no GPU") : Status::success;
}
EMULATOR_API Status cuDriverGetVersion(int* version) { return answer(version, 13000); }
EMULATOR_API Status cuGetErrorString(Status /*status*/, const char** text) {
  return answer<const char*>(text, last_reason);
}

EMULATOR_API Status cuDeviceGetCount(int* count) { return answer(count, static_cast<int>(gpus().size())); }
EMULATOR_API Status cuDeviceGet(int* device, int index) { return answer(device, index); }
EMULATOR_API Status cuDeviceGetName(char* name, int capacity, int /*device*/) {
  std::snprintf(name, capacity, "Emulated GPU");
  return Status::success;
}
EMULATOR_API Status cuDeviceGetAttribute(int* value, DeviceAttribute attribute, int device) {
  return answer(value, attribute_of(gpus().at(device), attribute));
}
EMULATOR_API Status cuDeviceTotalMem_v2(std::size_t* bytes, int /*device*/) {
  return answer(bytes, memory_bytes);
}

EMULATOR_API Status cuDevicePrimaryCtxRetain(const Gpu** context, int device) {
  return answer(context, &gpus().at(device));
}
EMULATOR_API Status cuCtxGetCurrent(const Gpu** context) {
  if (is_forked_child) return refuse(Status::not_initialized, "the process has forked");
  return answer(context, current_gpu());
}
EMULATOR_API Status cuCtxPushCurrent_v2(const Gpu* context) {
  if (context == nullptr || context_depth == most_contexts) {
    return refuse(Status::invalid_context, "the context is null, or contexts are pushed and never popped");
  }
  return answer(&context_stack[context_depth++], context);
}
EMULATOR_API Status cuCtxPopCurrent_v2(const Gpu** context) {
  return context_depth == 0 ? require_context() : answer(context, context_stack[--context_depth]);
}
EMULATOR_API Status cuCtxSynchronize() {
  return current_gpu() == nullptr ? require_context() : forbid_during_capture("waiting for the GPU");
}

EMULATOR_API Status cuStreamCreate(void** stream, unsigned /*flags*/) { return make_handle(stream); }
EMULATOR_API Status cuStreamSynchronize(void* stream) {
  if (current_gpu() == nullptr) return require_context();
  return (is_captured(stream) ? forbid_during_capture : forbid_during_strict_capture)("waiting for a stream");
}
EMULATOR_API Status cuStreamWaitEvent(void* /*stream*/, void* /*event*/, unsigned /*flags*/) {
  return require_context();
}
EMULATOR_API Status cuEventCreate(void** event, unsigned /*flags*/) { return make_handle(event); }
EMULATOR_API Status cuEventRecord(void* /*event*/, void* /*stream*/) { return require_context(); }
EMULATOR_API Status cuEventDestroy_v2(void* /*event*/) { return Status::success; }

// NOLINTEND(readability-identifier-naming)

}  // namespace emulator
