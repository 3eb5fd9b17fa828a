// From a plan to the launches that carry it out. None of this needs a GPU.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cuda/device/attention/arguments.hpp"
#include "cuda/device/attention/config.hpp"
#include "plan/attention/gpu_plan.hpp"

namespace tilewave::cuda {

attention_plan::Alignments alignments_of(const AttentionAddresses& addresses);

attention_kernel::Config config_of(const attention_plan::Problem& problem,
                                   const attention_plan::GpuPlan& plan, const AttentionAddresses& addresses);

/// What the survey, the attention and the merge of one call all take.
class AttentionProgram {
 public:
  AttentionProgram(const attention_plan::Problem& problem, const attention_plan::GpuPlan& plan,
                   const AttentionAddresses& addresses);

  std::size_t workspace_bytes() const { return end_; }
  /// Each is 0 if the call has no such launch.
  std::int64_t survey_blocks() const;
  std::int64_t merge_blocks() const;

  attention_kernel::Arguments arguments(std::byte* workspace) const;

 private:
  void plan_survey(const attention_plan::Problem& problem, const attention_plan::GpuPlan& plan);
  void plan_merge(const attention_plan::Problem& problem, const attention_plan::GpuPlan& plan);
  std::size_t reserve(std::size_t bytes);

  attention_kernel::Arguments arguments_;
  bool draws_work_;
  /// Places in the workspace, which starts with the count of work.
  std::size_t flags_ = 0, bits_ = 0, rows_ = 0, denominators_ = 0, end_ = 0;
};

}  // namespace tilewave::cuda
