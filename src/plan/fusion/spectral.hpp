// Making and reading the problems of fused transforms.
#pragma once

#include <optional>

#include "plan/fusion/nodes.hpp"
#include "plan/fusion/problems.hpp"

namespace tilewave::fusion {

/// The transform of one row, of which `count` points of `type` are given in the working precision.
FftProblem row_transform(const Transform& transform, DType type, std::int64_t count);

/// Every list of a problem that has a stride or a step for each axis of its rows.
std::vector<Dims*> row_steps_of(SpectralProblem& problem);

/// Merges a problem's rows, after giving the parts of a complex cosine or sine transform a row each.
void finish_rows(SpectralProblem& problem);

/// With each squared magnitude as the sum of the squared parts. That changes the last bits, so it is only for
/// values that a transform has rounded.
elementwise::Expression without_roots(const elementwise::Expression& given);

/// Whether `before` only reads one array, as the loader of any transform can.
bool reads_plainly(const SpectralProblem& problem);
/// Whether all of the last transform is stored as it is.
bool writes_plainly(const SpectralProblem& problem);

/// The bytes that a step along the rows' `axis` moves an array, or a step along the points if it is -1,
/// away from the ends of a padded signal.
std::int64_t stride_of(const RowOperand& array, const Side& side, int axis);

/// The one among those of `before` that stands for its memory traffic.
const RowOperand& largest_operand(const SpectralProblem& problem);

/// `transform` from the largest array of `before` to the result. If both sides are plain, and there is no
/// round trip, that is the whole problem.
FftProblem placed_transform(const SpectralProblem& problem);

}  // namespace tilewave::fusion
