// Choosing how many lines and threads an FFT kernel's blocks have.
#pragma once

#include <span>

#include "plan/fft/gpu_block.hpp"
#include "plan/fft/plan.hpp"
#include "plan/gpu.hpp"

namespace tilewave {

struct PricedShape {
  KernelShape shape;
  double cycles = impossible;  ///< Of one multiprocessor for each tile, those in which it idles included.
};

/// For a launch of `tiles` tiles, or with 0 for so many that its start and end do not matter.
PricedShape best_shape(std::span<const BlockWork> passes, const GpuDescription& gpu, std::int64_t tiles);

/// The shared memory that each block of a shape was priced with.
int shared_budget(const KernelShape& shape);

/// The shared memory that a block needs for the shifts of its later steps, at most.
int kept_shift_bytes(const BlockWork& work, const KernelShape& shape);

/// The elements from one row of a tile to the next, when `work` writes the rows.
int tile_pitch(const BlockWork& work, const KernelShape& shape, int elements);

}  // namespace tilewave
