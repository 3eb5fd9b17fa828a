// Running matrix products on the CPU.
#pragma once

#include <memory>

#include "cpu/matmul/amx.hpp"
#include "plan/matmul/problem.hpp"

namespace tilewave::cpu {

std::unique_ptr<matmul_plan::Executor> make_matmul_executor(
    const matmul_plan::Problem& problem, matmul::SlicedKernel sliced = matmul::find_sliced_kernel());

}  // namespace tilewave::cpu
