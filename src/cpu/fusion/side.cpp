// A boundary cuts rows into stretches before, inside and after the signal. In each of them a padded operand
// is an ordinary strided one: mirrored, repeated, shifted, or a single zero.
#include "cpu/fusion/side.hpp"

#include <algorithm>
#include <limits>

#include "math/padding.hpp"

namespace tilewave::cpu {
namespace {

using fusion::Boundary;
using fusion::finest_of;

alignas(16) constexpr std::byte zero[size_of(DType::complex128)]{};

TileProgram program_of(const fusion::Side& side) {
  const elementwise::Expression& expression = side.expression;
  elementwise::PerOperand<bool> is_uniform{};
  int index = expression.input_count() - static_cast<int>(side.operands.size());
  for (const fusion::RowOperand& operand : side.operands) is_uniform[++index] = operand.is_number;
  const DType type = expression.inputs[0];
  return {expression.steps.empty() ? elementwise::cast_expression(type, type) : expression, is_uniform};
}

/// How many of `position`, `position + step` and so on lie on the same side of both ends of the signal.
std::int64_t alike_from(const Boundary& boundary, std::int64_t position, std::int64_t step) {
  if (step < 0) return alike_from(boundary, boundary.count - 1 - position, -step);
  if (step == 0 || position >= boundary.count) return std::numeric_limits<std::int64_t>::max();
  return ((position < 0 ? 0 : boundary.count) - 1 - position) / step + 1;
}

}  // namespace

/// Points whose positions are all brought inside in the same way.
struct SideProgram::Stretch {
  Stretch(const Boundary& boundary, std::int64_t first, std::int64_t most_points)
      : points(std::min(most_points, alike_from(boundary, first, boundary.point_step))),
        position(brought_inside(boundary.mode, first, boundary.count)),
        is_void(boundary.mode == Padding::zeros && (first < 0 || first >= boundary.count)) {
    // Positions outside are brought in by one affine map for each end.
    const std::int64_t outward = first < 0 ? -1 : first >= boundary.count ? 1 : 0;
    const std::int64_t slope =
        outward == 0 ? 1
                     : (brought_inside(boundary.mode, first + outward, boundary.count) - position) * outward;
    point_step = slope * boundary.point_step;
    row_step = slope * finest_of(boundary.row_steps);
  }

  std::int64_t points;
  std::int64_t position;  ///< Where the first point is brought to.
  bool is_void;
  std::int64_t point_step;  ///< How that position moves.
  std::int64_t row_step;
};

SideProgram::SideProgram(const fusion::Side& side, std::int64_t points, const fusion::RowOperand* result)
    : side_(side), points_(points), program_(program_of(side)) {
  position_strides_.resize(1 + side.expression.inputs.size() - side.operands.size());
  if (result != nullptr && side.boundary) position_strides_[0] = result->position_stride;
  for (const fusion::RowOperand& operand : side.operands) {
    position_strides_.emplace_back();
    if (operand.is_padded) position_strides_.back() = operand.is_number ? 0 : operand.position_stride;
  }
}

fft::Upcoming SideProgram::upcoming(const RowRun& run, const fusion::RowOperand& operand,
                                    const std::byte* origin) const {
  const fusion::BlockRows strides = strides_of(operand, side_.boundary);
  constexpr std::int64_t line_bytes = 64;
  const bool is_shared =
      std::ranges::count(operand.row_strides, 0) == operand.row_strides.size() && !operand.is_padded;
  if (is_shared || points_ == 0 || strides.point_stride <= 0 || strides.point_stride > line_bytes) return {};
  const std::byte* start = rows_of(operand, origin, run).data;
  if (operand.is_padded && side_.boundary) {
    const std::int64_t position = side_.boundary->start + run.offset(side_.boundary->row_steps);
    start += std::clamp<std::int64_t>(position, 0, side_.boundary->count) * operand.position_stride;
  }
  const std::int64_t row_bytes = points_ * strides.point_stride;
  if (strides.row_stride < 0 || strides.row_stride > row_bytes)
    return {start, row_bytes, run.count, strides.row_stride};
  return {start, row_bytes + (run.count - 1) * strides.row_stride, 1};
}

fft::Upcoming SideProgram::upcoming(const RowRun& run, const std::byte* const* operands) const {
  for (const fusion::RowOperand& operand : side_.operands) {
    if (const fft::Upcoming memory = upcoming(run, operand, *operands++); memory.runs > 0) return memory;
  }
  return {};
}

void SideProgram::run(const RowRun& run, const std::byte* const* operands, Strided target,
                      std::optional<Strided> transformed) const {
  elementwise::PerOperand<Strided> storage;
  Strided* next = storage.data();
  *next++ = target;
  if (transformed) *next++ = *transformed;
  for (const fusion::RowOperand& operand : side_.operands) *next++ = rows_of(operand, *operands++, run);
  const std::span<const Strided> arrays(storage.data(), next);
  if (!side_.boundary) return program_.run(arrays, points_, run.count);

  const Boundary& boundary = *side_.boundary;
  const std::int64_t row_step = finest_of(boundary.row_steps);
  for (std::int64_t row = 0, rows = 0; row < run.count; row += rows) {
    const std::int64_t start = boundary.start + run.offset(boundary.row_steps) + row * row_step;
    // Rows go together if they are cut at the same points, or not at all.
    rows = run.count - row;
    if (alike_from(boundary, start, boundary.point_step) >= points_) {
      const std::int64_t end = start + (points_ - 1) * boundary.point_step;
      rows = std::min({rows, alike_from(boundary, start, row_step), alike_from(boundary, end, row_step)});
    } else if (row_step != 0) {
      rows = 1;
    }
    for (std::int64_t point = 0; point < points_;) {
      const Stretch stretch(boundary, start + point * boundary.point_step, points_ - point);
      run_stretch(arrays, row, rows, point, stretch);
      point += stretch.points;
    }
  }
}

void SideProgram::run_stretch(std::span<const Strided> arrays, std::int64_t row, std::int64_t rows,
                              std::int64_t point, const Stretch& stretch) const {
  if (stretch.is_void && position_strides_[0]) return;
  elementwise::PerOperand<Strided> parts;
  for (std::size_t operand = 0; operand < arrays.size(); ++operand) {
    Strided& part = parts[operand] = arrays[operand].from(point, row);
    const std::optional<std::int64_t>& stride = position_strides_[operand];
    if (stride && stretch.is_void) {
      part = {const_cast<std::byte*>(zero), 0, 0};
    } else if (stride) {
      part.data += stretch.position * *stride;
      part.column_stride += stretch.point_step * *stride;
      part.row_stride += stretch.row_step * *stride;
    }
  }
  program_.run(std::span(parts).first(arrays.size()), stretch.points, rows);
}

}  // namespace tilewave::cpu
