#include "cuda/launch/fft/kernel_config.hpp"

#include <algorithm>

#include "core/layout.hpp"
#include "math/divisor.hpp"
#include "math/twiddle_slots.hpp"
#include "plan/fft/gpu_shape.hpp"
#include "plan/fft/trig.hpp"

namespace tilewave::cuda {
namespace {

using fft_kernel::Format;
using fft_kernel::Port;

int folds_of(const TrigSide& side) { return side.imaginary ? 2 : 1; }

Port input_port(const FftJob& job) {
  const FftProblem& problem = job.problem;
  const bool is_even = problem.length % 2 == 0;
  Port port{.type = problem.input_type, .chirped = job.is_padded()};
  if (problem.kind == fft::Kind::rfft && is_even) port.format = Format::sample_pairs;
  if (problem.kind == fft::Kind::irfft) port.format = is_even ? Format::tangled_bins : Format::half_bins;
  if (problem.trig) port.folds = folds_of(recipe_of(*problem.trig).input);
  port.bounded = port.chirped || port.format == Format::half_bins ||
                 (!problem.trig && problem.input_count < problem.input_length());
  port.paired = port.format == Format::sample_pairs && problem.input_count % 2 == 0;
  return port;
}

Port result_port(const FftJob& job, const GpuPass& pass) {
  const FftProblem& problem = job.last();
  const bool is_even = problem.length % 2 == 0;
  Port port{.type = problem.output_type(), .chirped = job.is_padded()};
  if (pass.work.target.tangled && !pass.work.untangles_in_registers()) port.format = Format::tangled_bins;
  if (problem.kind == fft::Kind::irfft && is_even) port.format = Format::sample_pairs;
  if (problem.trig) port.folds = folds_of(recipe_of(*problem.trig).output);
  port.bounded =
      !pass.work.target.tangled && !job.fusion.round_trip && (pass.work.target.half || port.chirped);
  port.paired = port.format == Format::sample_pairs;
  if (pass.work.target.woven) return {.format = Format::woven_samples, .type = port.type};
  return port;
}

Port port_of(const FftJob& job, const GpuPass& pass, const KernelShape& shape, bool is_source,
             PointerAlignment alignment) {
  const PassSide& side = is_source ? pass.source : pass.target;
  Port port = side.is_inner ? Port{.type = complex_of(job.problem.precision), .is_inner = true}
              : is_source   ? input_port(job)
                            : result_port(job, pass);
  const bool is_tile = side.storage == Storage::tile;
  port.split = !is_tile && pass.work.length() < job.worked_length();
  port.contiguous = !is_tile && side.stride == size_of(port.type);
  const bool is_fused = !side.is_inner && (is_source ? job.fusion.before : job.fusion.after);
  port.paired = port.paired && (port.contiguous || is_fused) && port.folds == 0;
  if (is_fused) port.contiguous = false;
  if (is_tile || is_fused) return port;

  std::uint64_t bits = port.format == Format::woven_samples ? 4 * side.stride
                       : port.paired                        ? 2 * side.stride
                                                            : side.stride | size_of(port.type);
  if (side.storage != Storage::workspace)
    bits |= side.storage == Storage::input ? alignment.in : alignment.out;
  for (const PassAxis& axis : pass.axes) bits |= is_source ? axis.source_bytes : axis.target_bytes;
  port.alignment = alignment_of(bits);
  // Reads gain from it only in narrow columns, whose cache lines would fill L1 with a quarter of their bytes.
  const bool is_narrow = pass.work.source.across && shape.lines(pass.work) * pass.work.point_bytes < 128;
  port.streaming = port.folds == 0 && (!is_source || (is_narrow && port.format != Format::tangled_bins));
  return port;
}

fft_kernel::Block block_of(const FftJob& job, const GpuPass& pass, const GpuKernel& kernel,
                           const BlockSteps& steps) {
  const KernelShape& shape = kernel.shape;
  const fft_kernel::Step& first = steps.steps.front();
  const int first_slots = first.shift_slot < 0 ? 0 : twiddle_slots(first.radix);
  return {.threads = shape.threads,
          .lines = shape.lines(pass.work),
          .cluster = shape.cluster,
          .tile_lines = pass.work.tile_lines,
          .rank = static_cast<int>(pass.axes.size()),
          .wide = static_cast<std::uint64_t>(pass.line_count()) > Divisor::narrow_limit,
          .split = pass.work.length() < job.worked_length(),
          .ragged = pass.spare_lines > 0,
          .backward = kernel.backward,
          .reads_ahead = kernel.dense_bytes > 0 && &pass == kernel.passes.data(),
          .mirrored_axis = pass.mirrored_axis,
          .shift_axes = static_cast<int>(pass.shift_axes.size()),
          .length = pass.work.length(),
          .line_offset = steps.line_offset,
          .zero_offset = steps.zero_offset,
          .first_kept_slot = first_slots,
          .kept_slots = steps.shift_slots - first_slots};
}

}  // namespace

std::int64_t elements_reached(const FftJob& job, const BlockSteps& steps, bool is_source) {
  const fft_kernel::Step& step = is_source ? steps.steps.front() : steps.steps.back();
  if (!job.fusion.round_trip) return is_source ? job.problem.input_length() : job.problem.stored_length();
  return job.problem.length / step.radix * (is_source ? step.loaded : step.stored);
}

FftKernelConfig configure(const GpuSchedule& schedule, const GpuKernel& kernel, const GpuDescription& gpu,
                          PointerAlignment alignment) {
  const KernelShape& shape = kernel.shape;
  const int point_bytes = kernel.passes[0].work.point_bytes;
  int shift_bytes = 0;
  for (const GpuPass& pass : kernel.passes)
    shift_bytes = std::max(shift_bytes, kept_shift_bytes(pass.work, shape));

  FftKernelConfig config{.precision = schedule.jobs[0].problem.precision, .shape = shape};
  const bool is_brief = schedule.jobs[0].planned_rows > 0;
  config.start = {.warms_tables = is_brief,
                  .takes_turn = gpu.architecture >= 90 && (is_brief || schedule.kernels.size() > 1)};
  int point_area = 0;
  for (const GpuPass& pass : kernel.passes) {
    const FftJob& job = schedule.jobs[pass.job];
    BlockSteps steps = best_steps(
        pass.work, shape, {shared_budget(shape) - shift_bytes, gpu.shared_bytes_per_block - shift_bytes});
    PassConfig next{block_of(job, pass, kernel, steps), port_of(job, pass, shape, true, alignment),
                    port_of(job, pass, shape, false, alignment), std::move(steps)};
    // Padding that fills exactly the points that are not loaded needs no checks.
    if (job.fusion.round_trip && job.problem.input_count == elements_reached(job, next.steps, true))
      next.source.bounded = false;
    if (next.steps.steps.size() > 1)
      point_area = std::max(point_area, next.block.lines * next.block.line_offset * point_bytes);
    if (pass.source.storage == Storage::tile) {
      const PassConfig& writer = config.passes.back();
      next.source.tile_pitch = writer.target.tile_pitch;
      next.source.tile_rows = writer.block.lines / shape.tiles;
    }
    if (pass.target.storage == Storage::tile) {
      const auto elements =
          pass.target.is_inner ? pass.work.length() : static_cast<int>(job.problem.stored_length());
      next.target.tile_pitch = tile_pitch(pass.work, shape, elements) * size_of(next.target.type);
      point_area = std::max(point_area, next.block.lines * next.target.tile_pitch);
    }
    config.rank = std::max(config.rank, next.block.rank + next.block.shift_axes);
    config.passes.push_back(std::move(next));
  }
  for (PassConfig& pass : config.passes) {
    pass.block.kept_offset = ceil_div(point_area, point_bytes);
    config.shared_bytes =
        std::max(config.shared_bytes,
                 (pass.block.kept_offset + pass.block.kept_slots * pass.block.lines) * point_bytes);
  }
  // One percent more makes up for the driver's rounding, unless that would cost the next step of L1 cache.
  config.shared_bytes_per_multiprocessor = std::min(
      shape.resident * config.shared_bytes + gpu.shared_bytes_per_multiprocessor / 100, shape.set_aside);
  return config;
}

}  // namespace tilewave::cuda
