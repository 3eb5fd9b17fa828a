#pragma once

#include <memory>

#include "plan/fusion/problems.hpp"

namespace tilewave::cpu {

std::unique_ptr<const fusion::Executor> make_spectral_executor(const fusion::SpectralProblem& problem);
std::unique_ptr<const fusion::Executor> make_overlap_add_executor(const fusion::OverlapAddProblem& problem);

}  // namespace tilewave::cpu
