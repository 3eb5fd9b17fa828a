// The few types and constants of the CUDA driver's ABI that tilewave uses, so that it builds without a
// toolkit.
#pragma once

#include <array>

namespace tilewave::cuda {

using ContextHandle = struct OpaqueContext*;
using EventHandle = struct OpaqueEvent*;
using FunctionHandle = struct OpaqueFunction*;
using GraphHandle = struct OpaqueGraph*;
using ModuleHandle = struct OpaqueModule*;
using PoolHandle = struct OpaquePool*;
using StreamHandle = void*;
using UserObjectHandle = struct OpaqueUserObject*;

// The driver passes device addresses as 64-bit integers, which travel exactly as pointers do.
static_assert(sizeof(void*) == 8);

/// CUresult
enum class Status : int {
  success = 0,
  invalid_value = 1,
  out_of_memory = 2,
  not_initialized = 3,
  invalid_device = 101,
  invalid_image = 200,
  invalid_context = 201,
  not_found = 500,
  launch_failed = 719,
  unsupported_in_capture = 900,
};

/// CUdevice_attribute
enum class DeviceAttribute : int {
  multiprocessors = 16,
  l2_bytes = 38,
  threads_per_multiprocessor = 39,
  capability_major = 75,
  capability_minor = 76,
  shared_bytes_per_multiprocessor = 81,
  shared_bytes_per_block = 97,
};

/// CUfunction_attribute
enum class FunctionAttribute : int {
  static_shared_bytes = 1,
  dynamic_shared_bytes_limit = 8,
  shared_percentage = 9,
  large_clusters = 14
};

/// CUmemPool_attribute
enum class PoolAttribute : int { release_threshold = 4 };

/// CUstreamCaptureMode
enum class CaptureMode : int { global = 0, relaxed = 2 };

/// CUstreamCaptureStatus
enum class CaptureStatus : int { none = 0, active = 1 };

inline constexpr unsigned stream_non_blocking = 1;
inline constexpr unsigned event_without_timing = 2;
inline constexpr unsigned user_object_without_sync = 1;

/// CUlaunchAttribute
struct alignas(8) LaunchAttribute {
  enum Id : int { cluster_size = 4, early_start = 6 };

  Id id;
  alignas(8) std::array<int, 16> value;
};
static_assert(sizeof(LaunchAttribute) == 72);

/// CUlaunchConfig
struct LaunchConfig {
  std::array<unsigned, 3> grid;
  std::array<unsigned, 3> block;
  int shared_bytes;
  StreamHandle stream;
  const LaunchAttribute* attributes;
  unsigned attribute_count;
};

/// CUmemPoolProps
struct PoolProperties {
  int allocation_type = 1;  // Pinned.
  int handle_types = 0;
  int location_type = 1;  // A device.
  int device = 0;
  std::array<void*, 9> reserved{};
};
static_assert(sizeof(PoolProperties) == 88);

}  // namespace tilewave::cuda
