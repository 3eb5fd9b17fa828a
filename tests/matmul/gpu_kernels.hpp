// A trial for each kind of GPU kernel, with the plan that makes it run whatever the size.
#pragma once

#include <string>
#include <vector>

#include "matmul/trial.hpp"

namespace tilewave::test {

struct KernelTrial {
  std::string name;
  Trial trial;
  MatmulMethod method;
  int rows;
  int columns;
  int variant = 0;  ///< If not 0, the blocks of a cluster, or those along the depth: warps or lanes.
  bool splits = false;
  bool packs = false;  ///< Whether to pack where that is a choice.
  bool in_doubles = false;

  /// Among the plans that the library considers. Throws if there is no such plan.
  matmul_plan::GpuPlan plan(const matmul_plan::Problem& problem, GpuDescription gpu) const;
};

inline std::ostream& operator<<(std::ostream& out, const KernelTrial& kernel) { return out << kernel.name; }

/// Sizes are not multiples of the tiles, and cover more than one of them.
const std::vector<KernelTrial>& kernel_trials();

}  // namespace tilewave::test
