// Where data lives and how work is queued there.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <vector>

#include "tilewave/export.h"

namespace tilewave {

enum class DeviceKind : std::uint8_t { cpu, cuda };

struct Device {
  DeviceKind kind = DeviceKind::cpu;
  int index = 0;

  static constexpr Device cpu() { return {}; }
  static constexpr Device cuda(int index = 0) { return {DeviceKind::cuda, index}; }
  constexpr bool is_cpu() const { return kind == DeviceKind::cpu; }
  bool operator==(const Device&) const = default;
};

/// Prints "cpu" or "cuda:0".
TILEWAVE_EXPORT std::ostream& operator<<(std::ostream& out, Device device);

/// The CPU, then every GPU that the driver reports.
TILEWAVE_EXPORT std::vector<Device> devices();

/// Limits the threads of CPU operations. The default is TILEWAVE_NUM_THREADS, or else the usable cores.
TILEWAVE_EXPORT void set_num_threads(int count);
TILEWAVE_EXPORT int num_threads();

/// A source of temporary memory. On a GPU both calls are ordered on `stream`: memory is handed back as soon
/// as the work that uses it has been queued, and must not be reused by another stream before that work ends.
class TILEWAVE_EXPORT Allocator {
 public:
  virtual ~Allocator() = default;
  /// Returns memory aligned to at least 64 bytes, or throws.
  virtual void* allocate(std::size_t bytes, Device device, void* stream) = 0;
  virtual void deallocate(void* memory, std::size_t bytes, Device device, void* stream) noexcept = 0;
};

/// How one call runs. CPU calls return when they are done; GPU calls return once queued.
struct Context {
  void* stream = nullptr;          ///< A CUstream or cudaStream_t of the arrays' device.
  Allocator* allocator = nullptr;  ///< For workspace; null takes it from the heap or the driver's pool.
};

}  // namespace tilewave
