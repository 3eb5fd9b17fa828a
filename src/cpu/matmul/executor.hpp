// Running matrix products on the CPU.
#pragma once

#include <memory>

#include "cpu/matmul/sliced_product.hpp"
#include "plan/matmul/problem.hpp"

namespace tilewave::cpu {

/// What a plan may use besides vectors of float32. Either may be null.
struct SlicedKernels {
  matmul::SlicedKernel amx = nullptr;
  matmul::SlicedKernel pairs = nullptr;
};

/// Pairs are used only off Intel's cores, since that is where they were tuned.
SlicedKernels usual_sliced_kernels();

std::unique_ptr<matmul_plan::Executor> make_matmul_executor(const matmul_plan::Problem& problem,
                                                            SlicedKernels sliced = usual_sliced_kernels());

}  // namespace tilewave::cpu
