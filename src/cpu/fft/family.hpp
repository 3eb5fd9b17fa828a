// Every kind of transform on a CPU. Those that executor.hpp lacks are built from its executors.
#pragma once

#include <memory>

#include "plan/fft/problem.hpp"

namespace tilewave::cpu::fft {

std::unique_ptr<FftExecutor> make_executor(const FftProblem& problem);

/// Null where two separate sweeps are as fast.
std::unique_ptr<FftExecutor> make_executor(const PlaneProblem& plane);

/// Null unless the planes are many, tiny and dense.
std::unique_ptr<FftExecutor> make_tiny_planes(const PlaneProblem& plane);
std::unique_ptr<FftExecutor> make_gathered(const FftProblem& problem);
std::unique_ptr<FftExecutor> make_hermitian(const FftProblem& problem);
std::unique_ptr<FftExecutor> make_trig(const FftProblem& problem);

}  // namespace tilewave::cpu::fft
