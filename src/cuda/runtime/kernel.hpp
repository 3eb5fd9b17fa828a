// Kernels compiled at run time from the embedded headers, and cached in memory and on disk.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "cuda/runtime/memory.hpp"

namespace tilewave::cuda {

/// A translation unit that includes embedded headers and defines `extern "C" __global__ void
/// <name>(Arguments)`, where Arguments is one struct.
struct KernelSource {
  std::string name;
  std::string text;
  /// Rounded down to a whole percent, the dynamic shared memory of the blocks that should share a
  /// multiprocessor. The driver sets aside the least that holds them, and the rest is L1 cache. With 0 it
  /// makes room for all that could run.
  int shared_bytes_per_multiprocessor = 0;

  bool operator==(const KernelSource&) const = default;
};

struct LaunchShape {
  std::int64_t blocks;
  int threads;
  int shared_bytes = 0;  ///< Dynamic shared memory, up to the device's limit.
  /// Whether blocks may start before the stream's previous kernel has ended. It needs sm_90, and a kernel
  /// that calls take_turn_in_stream.
  bool starts_early = false;
  int cluster_blocks = 1;  ///< For a kernel whose source names no size of cluster. More than 1 needs sm_90.
};

class Kernel {
 public:
  /// From memory, from disk or from the compiler. Threads may load different kernels at once.
  static std::shared_ptr<const Kernel> load(const KernelSource& source, int device);

  virtual ~Kernel() = default;
  /// Queues the kernel on `stream` of its device, whichever context is current, and leaves that context
  /// current. `tables` are those that the arguments point to: a CUDA graph that captures the launch keeps
  /// them and the kernel for as long as it needs them.
  void launch(const LaunchShape& shape, const void* arguments, void* stream,
              const TableOwners& tables = {}) const {
    if (shape.blocks != 0) enqueue(shape, arguments, stream, tables);
  }

 private:
  virtual void enqueue(const LaunchShape& shape, const void* arguments, void* stream,
                       const TableOwners& tables) const = 0;
};

/// How many kernels this process has loaded from disk or from the compiler.
std::int64_t kernels_loaded();

}  // namespace tilewave::cuda
