// How the CPU runs a SpectralProblem: in blocks of rows, which pass between two buffers that stay in cache.
#pragma once

#include <cstdint>
#include <optional>

#include "plan/fusion/problems.hpp"

namespace tilewave::fusion {

/// Where a transform finds or leaves the rows of a block.
struct BlockRows {
  bool is_buffer;  ///< If not, they are the only operand of `before`, or the result.
  std::int64_t point_stride;
  std::int64_t row_stride;
};

struct BlockTransform {
  BlockRows from;
  BlockRows to;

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

CpuBlocks plan_blocks(const SpectralProblem& problem);

}  // namespace tilewave::fusion
