// Refusing attentions that mean nothing.
#pragma once

#include <cstdint>

#include "plan/attention/problem.hpp"

namespace tilewave::attention_plan {

Form form_of(const AttentionInputs& inputs);

/// The public name of a form's function.
const char* operation_of(Form form);

/// The extent of the axis `from_end` places from the end, the last being 1. A missing axis has extent 1.
inline std::int64_t extent_at(const Layout& layout, int from_end) {
  return from_end <= layout.rank() ? layout.shape[layout.rank() - from_end] : 1;
}

/// Where q, k and v have their heads and their rows, counted from the end.
constexpr int head_axis(Form form) { return form == Form::packed ? 2 : 3; }
constexpr int row_axis(Form form) { return form == Form::packed ? 3 : 2; }

void check_inputs(const AttentionInputs& inputs, const AttentionOptions& options);

/// For inputs that have been checked.
void check_outputs(const AttentionInputs& inputs, const AttentionOutputs& outputs);

}  // namespace tilewave::attention_plan
