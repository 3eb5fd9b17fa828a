// Running attention on a GPU.
#pragma once

#include <functional>
#include <memory>

#include "plan/attention/gpu_plan.hpp"

namespace tilewave::cuda {

/// Plans each call, and loads kernels when it first needs them.
std::unique_ptr<attention_plan::Executor> make_attention_executor(const attention_plan::Signature& signature);

using AttentionPlanner =
    std::function<attention_plan::GpuPlan(const attention_plan::Problem&, attention_plan::Alignments)>;

/// Follows the plans of a given planner.
std::unique_ptr<attention_plan::Executor> make_attention_executor(int device, AttentionPlanner planner);

}  // namespace tilewave::cuda
