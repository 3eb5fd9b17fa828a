#pragma once

#include <memory>

#include "plan/elementwise/problem.hpp"
#include "plan/gpu.hpp"

namespace tilewave::cuda {

std::unique_ptr<const elementwise::Executor> make_elementwise_executor(const elementwise::Problem& problem,
                                                                       int device);
/// Plans as for another GPU.
std::unique_ptr<const elementwise::Executor> make_elementwise_executor(const elementwise::Problem& problem,
                                                                       int device, const GpuDescription& gpu);

}  // namespace tilewave::cuda
