// A plan as passes over a signal, before anything is known of where the signal is.
#pragma once

#include <cstdint>
#include <vector>

#include "plan/fft/gpu_block.hpp"
#include "plan/fft/plan.hpp"

namespace tilewave {

enum class Storage : std::uint8_t { input, output, workspace, tile };

/// Where a pass reads or writes.
struct PassSide {
  Storage storage = Storage::input;
  bool is_inner = true;     ///< Whether it holds complex points between two passes of one transform.
  std::int64_t stride = 0;  ///< Bytes between a signal's elements.
  std::int64_t step = 1;    ///< Points of the signal between a line's points.
};

/// One of the axes that number a pass's lines: an axis of the batch, or of the columns that a signal is cut
/// into.
struct PassAxis {
  std::int64_t extent = 1;
  std::int64_t source_bytes = 0;
  std::int64_t target_bytes = 0;
  std::int64_t source_index = 0;  ///< In points of the signal.
  std::int64_t target_index = 0;
  std::int64_t shift = 0;  ///< In bins of the earlier passes' transforms.
  int batch_axis = -1;     ///< Which of the problem's it is, if any.
};

struct GpuPass {
  int job = 0;  ///< Which of its schedule's transforms it belongs to.
  BlockWork work;
  PassSide source;
  PassSide target;
  std::vector<PassAxis> axes;        ///< Neighbouring lines differ along the first.
  int mirrored_axis = -1;            ///< The one whose extent counts mirrored pairs of columns.
  std::vector<PassAxis> shift_axes;  ///< If it counts pairs of shifts, those that find a shift's line.
  std::int64_t spare_lines = 0;      ///< That round the first axis up to whole blocks.
  std::int64_t shift_count = 1;      ///< The product of the earlier passes' lengths.

  std::int64_t line_count() const;
};

std::vector<GpuPass> passes_of(const FftPlan& plan);

/// Forward and back through a plan in FftRole::convolution.
std::vector<GpuPass> convolution_passes(const FftPlan& plan);

}  // namespace tilewave
