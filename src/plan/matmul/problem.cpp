#include "plan/matmul/problem.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/layout.hpp"
#include "plan/elementwise/broadcast.hpp"

namespace tilewave::matmul_plan {
namespace {

/// The rows of the matrix in an array's last axes, of which a vector lacks one.
Lines matrix_in(const Layout& layout, bool has_rows, bool has_columns) {
  const auto axis_at = [&](bool exists, int from_end) {
    const int axis = layout.rank() - from_end;
    const std::int64_t extent = exists ? layout.shape[axis] : 1;
    return std::pair(extent, extent > 1 ? layout.byte_strides[axis] : 0);
  };
  const auto [rows, row_stride] = axis_at(has_rows, has_columns ? 2 : 1);
  const auto [columns, column_stride] = axis_at(has_columns, 1);
  return {layout.dtype, rows, columns, row_stride, column_stride};
}

/// Matrices that share b and follow each other as their rows do are one tall matrix.
void fold_batch_into_rows(Problem& problem) {
  std::vector<Role> with_rows{a, out};
  for (int side = 0; side < problem.side_count(); ++side) with_rows.push_back(side_role(side));
  PerAxis<MatrixAxis> kept;
  for (const MatrixAxis& axis : problem.batch) {
    const std::int64_t rows = problem.rows();
    const auto continues = [&](Role role) {
      return rows == 1 || axis.strides[role] == rows * problem[role].line_stride;
    };
    if (axis.strides[b] != 0 || !std::ranges::all_of(with_rows, continues)) {
      kept.push_back(axis);
      continue;
    }
    for (const Role role : with_rows) {
      if (rows == 1) problem[role].line_stride = axis.strides[role];
      problem[role].count *= axis.extent;
    }
  }
  problem.batch = kept;
}

}  // namespace

bool Lines::runs_along_lines() const {
  if (count == 1 || length == 1) return count == 1;
  return line_stride == 0 || (element_stride != 0 && std::abs(element_stride) <= std::abs(line_stride));
}

std::int64_t Problem::matrices() const {
  std::int64_t count = 1;
  for (const MatrixAxis& axis : batch) count *= axis.extent;
  return count;
}

std::int64_t Problem::distinct_matrices(Role role) const {
  std::int64_t count = 1;
  for (const MatrixAxis& axis : batch) count *= axis.strides[role] == 0 ? 1 : axis.extent;
  return count;
}

int Problem::alignment(Role role, const Lines& lines) const {
  std::int64_t bits = lines.address_alignment | lines.line_stride;
  if (!lines.is_dense()) bits |= lines.element_stride | size_of(lines.type);
  for (const MatrixAxis& axis : batch) bits |= axis.strides[role];
  return alignment_of(bits);
}

int Problem::piece_bytes(Role role) const {
  const Lines stored = role == out ? arrays[out] : arrays[role].as_stored();
  return alignment_of(alignment(role, stored) | stored.length * size_of(stored.type));
}

Problem Problem::transposed() const {
  Problem result = *this;
  result.swapped = !swapped;
  for (Lines& lines : result.arrays) lines = lines.transposed();
  result[a] = arrays[b];
  result[b] = arrays[a];
  for (MatrixAxis& axis : result.batch) std::swap(axis.strides[a], axis.strides[b]);
  return result;
}

Problem problem_of(const Layout& first, const Layout& second, const Layout& result, DType type,
                   const elementwise::Expression& epilogue, std::span<const Layout> sides) {
  const bool has_rows = first.rank() > 1;
  const bool has_columns = second.rank() > 1;
  Problem problem{type,
                  {matrix_in(result, has_rows, has_columns), matrix_in(first, has_rows, true),
                   matrix_in(second, true, has_columns).transposed()}};
  problem.epilogue = epilogue;
  for (int side = 0; side < problem.side_count(); ++side) {
    const Layout& layout = sides[side];
    problem.is_number[side] = elementwise::is_host_value(elementwise::Operand(layout));
    problem[side_role(side)] = layout.rank() == 0
                                   ? Lines{layout.dtype, problem.rows(), problem.columns(), 0, 0}
                                   : matrix_in(layout, has_rows, has_columns);
  }
  const int batch_rank = result.rank() - int{has_rows} - int{has_columns};
  for (int axis = 0; axis < batch_rank; ++axis) {
    const auto stride_of = [&](const Layout& factor) {
      const int own = axis - batch_rank + factor.rank() - 2;
      return own >= 0 && factor.shape[own] > 1 ? factor.byte_strides[own] : 0;
    };
    MatrixAxis walked{result.shape[axis], {result.byte_strides[axis], stride_of(first), stride_of(second)}};
    for (int side = 0; side < problem.side_count(); ++side)
      walked.strides[side_role(side)] = sides[side].rank() == 0 ? 0 : sides[side].byte_strides[axis];
    problem.batch.push_back(walked);
  }
  merge_axes(problem.batch);
  for (int side = 0; side < 2; ++side) {
    fold_batch_into_rows(problem);
    problem = problem.transposed();
  }
  return problem[out].runs_along_lines() ? problem : problem.transposed();
}

}  // namespace tilewave::matmul_plan
