// How long a plan takes on one core.
#pragma once

#include "plan/matmul/cpu_plan.hpp"

namespace tilewave::matmul_plan {

/// An estimate for data that is in the cache. `problem` is transposed if the plan says so.
double cycles_of(const Problem& problem, const CpuPlan& plan, const CpuMachine& machine);

}  // namespace tilewave::matmul_plan
