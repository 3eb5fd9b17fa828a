// What an emulated kernel and the emulator share. It includes nothing, since kernels have no standard
// library.
#pragma once

namespace emulator {

inline constexpr int warp_size = 32;

struct Index {
  unsigned x, y, z;
};

/// The running thread's view of the GPU. Each kernel exports one, which the emulator keeps up to date.
struct Machine {
  Index thread_index, block_index, block_size, grid_size;
  unsigned char* shared_memory;
  unsigned cluster_size;
  unsigned char* const* cluster_shared_memory;  ///< Of each block of the cluster.
  void (*await_block)(const char* file, int line);
  void (*await_cluster)();
  void (*await_change)(const unsigned char* byte);
  /// Waits for the lanes in `mask`. Returns what each lane gave, valid until this thread next waits.
  const unsigned long long* (*exchange_in_warp)(unsigned mask, unsigned long long value);
};

/// What the emulated driver keeps in a CUtensorMap. The axes run from the finest to the coarsest.
struct TensorMap {
  const unsigned char* data;
  unsigned long long extents[4];
  unsigned long long byte_strides[4];
  unsigned box[4];
};

}  // namespace emulator
