// The GPU back end of fused transforms.
#pragma once

#include <memory>

#include "plan/fusion/problems.hpp"

namespace tilewave::cuda {

std::unique_ptr<const fusion::Executor> make_spectral_executor(const fusion::SpectralProblem& problem,
                                                               int device);

}  // namespace tilewave::cuda
