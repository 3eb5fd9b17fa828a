// The CUDA driver, opened on first need.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cuda/runtime/driver_types.hpp"
#include "cuda/runtime/library.hpp"

namespace tilewave::cuda {

[[noreturn]] void throw_driver_error(Status status, const char* call);

/// A driver function. Calling it throws on failure; `attempt` returns the status instead.
template <class... Parameters>
struct DriverCall {
  DriverCall(void* library, const char* name) : attempt(library, name) {}

  void operator()(Parameters... arguments) const {
    if (const Status status = attempt(arguments...); status != Status::success) {
      throw_driver_error(status, attempt.name());
    }
  }

  Import<Status(Parameters...)> attempt;
};

struct Driver {
  void* library;

  DriverCall<unsigned> initialize{library, "cuInit"};
  DriverCall<Status, const char**> error_string{library, "cuGetErrorString"};

  DriverCall<int*> device_count{library, "cuDeviceGetCount"};
  DriverCall<int*, int> device_at{library, "cuDeviceGet"};
  DriverCall<char*, int, int> device_name{library, "cuDeviceGetName"};
  DriverCall<int*, DeviceAttribute, int> device_attribute{library, "cuDeviceGetAttribute"};
  DriverCall<std::size_t*, int> device_memory{library, "cuDeviceTotalMem_v2"};

  DriverCall<ContextHandle*, int> retain_primary_context{library, "cuDevicePrimaryCtxRetain"};
  DriverCall<ContextHandle*> current_context{library, "cuCtxGetCurrent"};
  DriverCall<ContextHandle> push_context{library, "cuCtxPushCurrent_v2"};
  DriverCall<ContextHandle*> pop_context{library, "cuCtxPopCurrent_v2"};
  DriverCall<> synchronize_context{library, "cuCtxSynchronize"};

  DriverCall<ModuleHandle*, const void*> load_module{library, "cuModuleLoadData"};
  DriverCall<ModuleHandle> unload_module{library, "cuModuleUnload"};
  DriverCall<FunctionHandle*, ModuleHandle, const char*> find_function{library, "cuModuleGetFunction"};
  DriverCall<int*, FunctionAttribute, FunctionHandle> function_attribute{library, "cuFuncGetAttribute"};
  DriverCall<FunctionHandle, FunctionAttribute, int> set_function_attribute{library, "cuFuncSetAttribute"};
  /// The last two are the parameters and the extras.
  DriverCall<const LaunchConfig*, FunctionHandle, const void**, void**> launch{library, "cuLaunchKernelEx"};

  DriverCall<void**, std::size_t> allocate{library, "cuMemAlloc_v2"};
  DriverCall<void*> free{library, "cuMemFree_v2"};
  DriverCall<PoolHandle*, const PoolProperties*> create_pool{library, "cuMemPoolCreate"};
  DriverCall<PoolHandle, PoolAttribute, void*> set_pool_attribute{library, "cuMemPoolSetAttribute"};
  DriverCall<PoolHandle, std::size_t> trim_pool{library, "cuMemPoolTrimTo"};
  DriverCall<void**, std::size_t, PoolHandle, StreamHandle> pool_allocate{library, "cuMemAllocFromPoolAsync"};
  DriverCall<void*, StreamHandle> pool_free{library, "cuMemFreeAsync"};

  DriverCall<void*, const void*, std::size_t, StreamHandle> upload{library, "cuMemcpyHtoDAsync_v2"};
  DriverCall<void*, const void*, std::size_t, StreamHandle> download{library, "cuMemcpyDtoHAsync_v2"};
  DriverCall<void*, const void*, std::size_t, StreamHandle> copy{library, "cuMemcpyDtoDAsync_v2"};
  DriverCall<void*, ContextHandle, const void*, ContextHandle, std::size_t, StreamHandle> copy_to_peer{
      library, "cuMemcpyPeerAsync"};

  /// The map, its element type, rank, address, extents, byte strides, box, steps within the box,
  /// interleaving, swizzle, L2 promotion and filling.
  DriverCall<void*, int, unsigned, const void*, const std::uint64_t*, const std::uint64_t*, const unsigned*,
             const unsigned*, int, int, int, int>
      encode_tensor_map{library, "cuTensorMapEncodeTiled"};

  DriverCall<StreamHandle*, unsigned> create_stream{library, "cuStreamCreate"};
  DriverCall<StreamHandle> synchronize_stream{library, "cuStreamSynchronize"};
  DriverCall<StreamHandle, EventHandle, unsigned> await_event{library, "cuStreamWaitEvent"};
  DriverCall<EventHandle*, unsigned> create_event{library, "cuEventCreate"};
  DriverCall<EventHandle, StreamHandle> record_event{library, "cuEventRecord"};
  DriverCall<EventHandle> destroy_event{library, "cuEventDestroy_v2"};

  DriverCall<CaptureMode*> exchange_capture_mode{library, "cuThreadExchangeStreamCaptureMode"};
  /// The stream, then its status, the capture's number, its graph, its last nodes and their count.
  DriverCall<StreamHandle, CaptureStatus*, void*, GraphHandle*, void*, void*> capture_info{
      library, "cuStreamGetCaptureInfo_v2"};
  /// These take a count of references after the object, and flags last.
  DriverCall<UserObjectHandle*, void*, void (*)(void*), unsigned, unsigned> create_user_object{
      library, "cuUserObjectCreate"};
  DriverCall<GraphHandle, UserObjectHandle, unsigned, unsigned> retain_user_object{library,
                                                                                   "cuGraphRetainUserObject"};
  DriverCall<UserObjectHandle, unsigned> release_user_object{library, "cuUserObjectRelease"};
};

/// The initialised driver. Throws an error that says what is missing if there is none.
const Driver& driver();

bool has_driver();

/// The major version of the newest CUDA that the driver runs, or 0 without one. It initialises nothing.
int driver_major_version();

}  // namespace tilewave::cuda
