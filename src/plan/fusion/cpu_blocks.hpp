// How the CPU runs a SpectralProblem: in blocks of rows, which pass between two buffers that stay in cache.
#pragma once

#include <cstdint>
#include <optional>

#include "plan/fusion/problems.hpp"

namespace tilewave::fusion {

/// The step from one row of a block to the next.
inline std::int64_t finest_of(const Dims& strides) { return strides.empty() ? 0 : strides[0]; }

/// Where a transform finds or leaves the rows of a block.
struct BlockRows {
  bool is_buffer;  ///< If not, they are the only operand of `before`, or the result.
  std::int64_t point_stride;
  std::int64_t row_stride;
};

struct BlockTransform {
  BlockRows from;
  BlockRows to;
  /// The zeros that follow each row's input in the buffer, since whole rows have the fastest transforms.
  std::int64_t zeros = 0;
  bool is_slice = false;  ///< As in FftProblem.

  /// `transform` for a block of so many rows.
  FftProblem of(FftProblem transform, std::int64_t rows) const;
};

struct CpuBlocks {
  /// All rows are counted through, finest axis first, and fall into groups, which no block reaches beyond.
  std::int64_t groups;
  std::int64_t group_rows;
  std::int64_t rows;  ///< Of a block, but for a group's last.
  BlockTransform forward;
  std::optional<BlockTransform> inverse;
  /// Transforms read the first buffer and write the second.
  std::int64_t buffer_bytes[2];

  const BlockTransform& last() const { return inverse ? *inverse : forward; }
};

/// An operand's strides from point to point and from row to row, away from any ends of a padded signal.
BlockRows strides_of(const RowOperand& operand, const std::optional<Boundary>& boundary);

/// With its first two axes of rows exchanged, if the first is too short to pay for starting on it.
SpectralProblem with_long_runs(SpectralProblem problem);

CpuBlocks plan_blocks(const SpectralProblem& problem);

}  // namespace tilewave::fusion
