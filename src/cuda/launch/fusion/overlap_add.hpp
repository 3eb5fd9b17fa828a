#pragma once

#include <memory>

#include "cuda/device/fusion/overlap_add_arguments.hpp"
#include "cuda/runtime/kernel.hpp"
#include "plan/fusion/overlap_add.hpp"

namespace tilewave::cuda {

struct OverlapAddLaunch {
  /// `alignment` divides the addresses of both arrays.
  OverlapAddLaunch(const fusion::OverlapWalk& walk, int alignment);

  int run;  ///< The elements of a thread.
  KernelSource source;
  overlap_kernel::Arguments arguments{};  ///< Without addresses.
  LaunchShape shape{};
};

std::unique_ptr<const fusion::Executor> make_overlap_add_executor(const fusion::OverlapAddProblem& problem,
                                                                  int device);

}  // namespace tilewave::cuda
