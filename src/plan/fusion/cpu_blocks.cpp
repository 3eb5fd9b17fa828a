#include "plan/fusion/cpu_blocks.hpp"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <numeric>

#include "plan/elementwise/even_part.hpp"
#include "plan/fusion/spectral.hpp"

namespace tilewave::fusion {
namespace {

using std::int64_t;

/// Of one buffer. Less makes the calls for each block show, and more pushes the transform's own tables and
/// scratch out of the cache.
constexpr int64_t block_bytes = 64 << 10;

/// Short rows are transformed side by side, one in each lane of a vector, and interleaved rows share cache
/// lines. Either way a block needs this many bytes across its rows, as long as it is no larger than these.
constexpr int64_t vector_bytes = 64;
constexpr int64_t most_bytes_for_lanes = 128 << 10;
constexpr int64_t most_bytes_for_lines = 1 << 20;

/// A batch of up to so many bytes may be in a cache already. Larger blocks than the second figure would push
/// out the one that is being worked on, if they were fetched ahead.
constexpr int64_t cached_bytes = 1 << 20;
constexpr int64_t most_fetched_bytes = 256 << 10;

/// Of a run's rows times its points. The fewer the points, the more it costs to start the sides on each run.
/// The more the rows, the more passes over memory it takes to run along another axis instead.
constexpr int64_t most_exchanged = 2048;

bool is_interleaved(const RowOperand& operand, const std::optional<Boundary>& boundary) {
  const BlockRows strides = strides_of(operand, boundary);
  return is_nearer(strides.row_stride, strides.point_stride);
}

/// With its zeros.
int64_t whole_input(const FftProblem& transform) {
  return transform.trig ? transform.input_count : transform.input_length();
}

int64_t input_bytes(const FftProblem& transform) {
  return whole_input(transform) * size_of(transform.input_type);
}

int64_t output_bytes(const FftProblem& transform) {
  return transform.stored_length() * size_of(transform.output_type());
}

/// Long rows start at cache lines. Short ones stay dense, so that loops can run on from one to the next.
int64_t pitch_of(int64_t row_bytes) { return row_bytes < 512 ? row_bytes : round_up<int64_t>(row_bytes, 64); }

BlockRows in_buffer(DType type, int64_t points, int64_t rows, bool interleaves) {
  const int64_t size = size_of(type);
  if (interleaves) return {true, rows * size, size};
  return {true, size, pitch_of(points * size)};
}

bool is_plain(const Side& side) { return side.expression.steps.empty() && !side.boundary; }

}  // namespace

BlockRows strides_of(const RowOperand& operand, const std::optional<Boundary>& boundary) {
  if (operand.is_number) return {};
  BlockRows strides{false, operand.point_stride, finest_of(operand.row_strides)};
  if (operand.is_padded && boundary) {
    strides.point_stride += boundary->point_step * operand.position_stride;
    strides.row_stride += finest_of(boundary->row_steps) * operand.position_stride;
  }
  return strides;
}

FftProblem BlockTransform::of(FftProblem transform, int64_t rows) const {
  transform.input_stride = from.point_stride;
  transform.output_stride = to.point_stride;
  transform.input_count += zeros;
  transform.is_slice = is_slice;
  transform.batch = {};
  if (rows > 1) transform.batch.push_back({rows, {to.row_stride, from.row_stride}});
  return transform;
}

SpectralProblem with_long_runs(SpectralProblem problem) {
  Dims& rows = problem.rows;
  if (rows.size() < 2 || rows[1] <= rows[0] || rows[0] > most_exchanged / rows[0] / problem.transform.length)
    return problem;
  std::swap(rows[0], rows[1]);
  for (Dims* steps : row_steps_of(problem)) std::swap((*steps)[0], (*steps)[1]);
  return problem;
}

CpuBlocks plan_blocks(const SpectralProblem& problem) {
  const FftProblem& first = problem.transform;
  const FftProblem& last = problem.last();
  const bool reads_across = std::ranges::any_of(problem.before.operands, [&](const RowOperand& operand) {
    return is_interleaved(operand, problem.before.boundary);
  });
  const bool writes_across = is_interleaved(problem.result, problem.after.boundary);

  const int64_t pitches[] = {pitch_of(std::max(input_bytes(first), input_bytes(last))),
                             pitch_of(std::max(output_bytes(first), output_bytes(last)))};
  const int64_t row_bytes = std::max(pitches[0], pitches[1]);
  int64_t lanes = vector_bytes / size_of(first.precision);
  if (reads_across || writes_across) {
    while (lanes > 1 && lanes * row_bytes > most_bytes_for_lines) lanes /= 2;
  } else if (lanes * row_bytes > most_bytes_for_lanes) {
    lanes = 1;
  }
  const int64_t most_rows = std::max<int64_t>(block_bytes / row_bytes / lanes, 1) * lanes;

  const int64_t all_rows =
      std::reduce(problem.rows.begin(), problem.rows.end(), int64_t{1}, std::multiplies());
  const int64_t run = problem.rows.empty() ? 1 : problem.rows[0];
  CpuBlocks blocks{.group_rows = run >= most_rows ? run : all_rows};
  blocks.groups = all_rows / blocks.group_rows;
  blocks.rows = elementwise::even_part(blocks.group_rows, most_rows, lanes);

  // A transform can work on the caller's arrays if a block has one stride between its rows.
  const bool is_strided = blocks.group_rows == run;
  const bool interleaves = blocks.rows > 1 && reads_across && writes_across;
  const auto buffered = [&](const FftProblem& transform) {
    return BlockTransform{
        in_buffer(transform.input_type, whole_input(transform), blocks.rows, interleaves),
        in_buffer(transform.output_type(), transform.stored_length(), blocks.rows, interleaves),
        blocks.rows * row_bytes > most_bytes_for_lines || interleaves
            ? 0
            : whole_input(transform) - transform.input_count,
        all_rows * row_bytes > cached_bytes && blocks.rows * row_bytes <= most_fetched_bytes};
  };
  blocks.forward = buffered(first);
  if (problem.round_trip) blocks.inverse = buffered(last);
  if (is_strided && is_plain(problem.before) && !problem.before.operands[0].is_number &&
      blocks.forward.zeros == 0)
    blocks.forward.from = strides_of(problem.before.operands[0], {});
  if (is_strided && is_plain(problem.after) && problem.kept == last.stored_length())
    (blocks.inverse ? *blocks.inverse : blocks.forward).to = strides_of(problem.result, {});

  const bool is_used[] = {blocks.inverse || blocks.forward.from.is_buffer, blocks.forward.to.is_buffer};
  for (int buffer = 0; buffer < 2; ++buffer)
    blocks.buffer_bytes[buffer] = is_used[buffer] ? round_up<int64_t>(blocks.rows * pitches[buffer], 64) : 0;
  return blocks;
}

}  // namespace tilewave::fusion
