// The choice of back end for each kind of fused kernel.
#pragma once

#include <memory>

#include "plan/fusion/problems.hpp"

namespace tilewave::fusion {

std::unique_ptr<const Executor> make_executor(const MapProblem& problem, Device device);
std::unique_ptr<const Executor> make_executor(const ProductProblem& problem, Device device);
std::unique_ptr<const Executor> make_executor(const OverlapAddProblem& problem, Device device);
std::unique_ptr<const Executor> make_executor(const SpectralProblem& problem, Device device);

}  // namespace tilewave::fusion
