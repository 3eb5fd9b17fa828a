// From an attention's checked arguments to the problem that the back ends take.
#pragma once

#include "core/axes.hpp"
#include "plan/attention/problem.hpp"

namespace tilewave::attention_plan {

/// Batch axes, with their strides in out, lse, q, k, v, the mask and kv_lengths.
using BatchAxes = PerAxis<Axis<7>>;

/// For a result that is not empty. The back ends know one batch axis, so those that do not merge with the
/// longest are added to `outer`.
Problem problem_of(const AttentionInputs& inputs, const AttentionOutputs& outputs,
                   const AttentionOptions& options, BatchAxes& outer);

/// The addresses of entry `index` of the outer batch axes.
AttentionAddresses advanced(AttentionAddresses addresses, const BatchAxes& outer, std::int64_t index);

}  // namespace tilewave::attention_plan
