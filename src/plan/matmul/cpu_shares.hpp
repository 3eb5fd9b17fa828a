// Sharing a planned product between threads.
#pragma once

#include "plan/matmul/cpu_plan.hpp"

namespace tilewave::matmul_plan {

/// The part of a plan that depends on the number of threads. Its blocks are no larger than the plan's.
struct CpuShares {
  int threads;
  std::int64_t block_rows;
  std::int64_t block_columns;
  bool prefetches = false;  ///< Whether the arrays are too large for the threads' caches.
};

/// `problem` is transposed if the plan says so.
CpuShares share_out(const Problem& problem, const CpuPlan& plan, const CpuMachine& machine, int most_threads);

}  // namespace tilewave::matmul_plan
