// How a GPU walks an elementwise problem. math/walk.hpp explains the terms.
#pragma once

#include <cstdint>
#include <iosfwd>

#include "math/walk.hpp"
#include "math/walk_arguments.hpp"
#include "plan/elementwise/problem.hpp"
#include "plan/gpu.hpp"

namespace tilewave::elementwise {

struct GpuPlan {
  Walk walk{};
  WalkArguments<max_rank, most_operands> arguments{};  ///< Without addresses and numbers.
  std::int64_t blocks = 0;
  int threads = 0;
  int shared_bytes = 0;
};

/// `phases` holds the operands' addresses modulo 16.
GpuPlan plan_for_gpu(const Problem& problem, const PerOperand<int>& phases, const GpuDescription& gpu);

const char* access_name(Access access);
std::ostream& operator<<(std::ostream& out, const GpuPlan& plan);

}  // namespace tilewave::elementwise
