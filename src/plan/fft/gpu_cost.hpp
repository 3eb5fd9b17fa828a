// The time that an FFT kernel of a given shape takes.
#pragma once

#include <span>
#include <vector>

#include "plan/fft/gpu_block.hpp"

namespace tilewave {

/// What one block asks of its multiprocessor.
struct BlockDemand {
  double work = 0;           ///< Cycles of arithmetic, and of accesses to shared memory and L1.
  double memory = 0;         ///< Cycles of the multiprocessor's share of the bandwidth.
  double requests = 0;       ///< Cycles of asking L2 for cache lines, however little of each is used.
  double latency = 0;        ///< Cycles of waiting, which other blocks can fill.
  double l1_occupation = 0;  ///< Bytes times cycles: global accesses hold their cache lines while they wait.
  double table_bytes = 0;    ///< Of the constants that compete with them for L1.
  double path = 0;           ///< Cycles of its own instructions and barriers, if nothing else fills them.
  int registers = 0;         ///< For each thread.

  /// A multiprocessor's cycles for each block.
  double cycles(int resident, int l1_bytes) const;
  /// From the start of a kernel to its end, with so many `blocks` for each multiprocessor.
  double launch_cycles(double blocks, int resident, int l1_bytes) const;
};

/// The passes of one kernel, which must outlive it.
class KernelCost {
 public:
  explicit KernelCost(std::span<const BlockWork> passes);

  /// Of the shape, `resident` and `set_aside` do not matter yet.
  BlockDemand demand(const KernelShape& shape) const;

  /// The fewest butterflies, or points, that a block has in any phase.
  int fewest_items(const KernelShape& shape) const;

 private:
  struct Phase : BlockPhase {
    const BlockWork* work;
    double instructions = 0;  ///< For each item.
    double cycles = 0;        ///< For each warp's items.
  };

  static Phase priced(const BlockPhase& phase, const BlockWork& work);

  std::vector<Phase> phases_;
};

}  // namespace tilewave
