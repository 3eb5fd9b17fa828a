#include "plan/fft/gpu_schedule.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "core/text.hpp"
#include "math/integers.hpp"
#include "plan/fft/gpu_shape.hpp"

namespace tilewave {
namespace {

using fft::Kind;

/// A batch of signals in memory.
struct Signals {
  Storage storage;
  bool is_inner;
  std::int64_t stride = 0;
  std::int64_t point_stride = 0;  ///< Differs from `stride` where a point is two real samples.
  Dims batch_strides;
};

Signals caller_signals(const FftProblem& problem, int operand) {
  const bool is_input = operand == fft_in;
  const std::int64_t stride = is_input ? problem.input_stride : problem.output_stride;
  const bool in_pairs = problem.length % 2 == 0 && problem.kind == (is_input ? Kind::rfft : Kind::irfft);
  Signals signals{is_input ? Storage::input : Storage::output, false, stride, in_pairs ? 2 * stride : stride};
  for (const BatchAxis& axis : problem.batch) signals.batch_strides.push_back(axis.strides[operand]);
  return signals;
}

Signals tile_signals(const FftProblem& problem, bool is_inner) {
  Signals signals{Storage::tile, is_inner};
  for (int axis = 0; axis < problem.batch.size(); ++axis) signals.batch_strides.push_back(0);
  return signals;
}

/// Where points rest between kernels: in the output if they fit, else in workspace, which is then added to
/// the schedule.
Signals resting_signals(GpuSchedule& schedule, bool in_place) {
  const FftJob& job = schedule.jobs[0];
  const FftProblem& problem = job.last();
  const int point_bytes = size_of(complex_of(problem.precision));
  const Signals result = caller_signals(problem, fft_out);
  // An rfft's output would do too, but its rows of n/2 + 1 bins start between cache lines.
  const bool holds_points =
      !problem.trig && (!problem.is_real() || (problem.kind == Kind::irfft && problem.length % 2 == 0 &&
                                               result.point_stride == point_bytes));
  if (holds_points && !in_place && !job.is_padded() && !job.fusion.changes_result) {
    return {Storage::output, true, result.point_stride, result.point_stride, result.batch_strides};
  }
  // Signals are interleaved if the output's are, so that one order of the lines suits both.
  const bool interleaved = !problem.batch.empty() && is_nearer(result.batch_strides[0], result.stride);
  const std::int64_t stride = point_bytes * (interleaved ? problem.batch[0].extent : 1);
  Signals signals{Storage::workspace, true, stride, stride};
  std::int64_t& bytes = schedule.workspace_bytes;
  bool overflows = __builtin_mul_overflow(stride, job.worked_length(), &bytes);
  for (const BatchAxis& axis : problem.batch) {
    const bool is_finest = interleaved && signals.batch_strides.empty();
    signals.batch_strides.push_back(is_finest ? point_bytes : bytes);
    if (!is_finest) overflows |= __builtin_mul_overflow(bytes, axis.extent, &bytes);
  }
  if (overflows)
    fail(ErrorKind::memory, "fft", "the workspace for ", problem.rows(), " transforms of ", problem.length,
         " points overflows");
  return signals;
}

/// What a block meets on one side of a pass, whose first axis is `line_bytes` long there.
BlockSide side_of(const FftJob& job, const PassSide& side, std::int64_t line_bytes, bool is_source) {
  const FftProblem& problem = is_source ? job.problem : job.last();
  if (side.storage == Storage::tile) line_bytes = 0;
  BlockSide block{.on_chip = side.storage == Storage::tile};
  block.across = block.on_chip ? is_source : is_nearer(line_bytes, side.stride * side.step);
  const std::int64_t row_bytes = (block.across ? side.stride * side.step : line_bytes) | 128;
  block.alignment = static_cast<int>(row_bytes & -row_bytes);
  if (side.is_inner) return block;

  const FftShape shape = job.shape();
  const bool has_samples = problem.kind == (is_source ? Kind::rfft : Kind::irfft);
  block.half =
      2 * (is_source ? shape.inputs : shape.outputs) <= job.worked_length() + 1 && job.worked_length() > 1;
  block.real = has_samples && problem.length % 2 == 1;
  block.tangled = problem.is_real() && !has_samples && problem.length % 2 == 0;
  block.woven = !is_source && problem.trig && problem.trig->type == 3 && problem.length % 4 == 0 &&
                job.plan.algorithm == FftAlgorithm::stockham && !block.on_chip && !block.across &&
                side.stride == size_of(problem.precision) && !job.fusion.after;
  block.folded = problem.trig && !block.woven;
  block.fused = (is_source ? job.fusion.before : job.fusion.after).value_or(FusedCost{});
  // Neighbouring lengths must get the same shape to share a kernel, so none of them counts as aligned.
  if (job.is_padded() || (block.tangled && side.step > 1))
    block.alignment = size_of(complex_of(problem.precision));
  return block;
}

/// Long spectra of many filters do not fit in L2 together, so the signals that share one follow each other.
void share_filters(GpuPass& pass, int shared_axis) {
  const auto first =
      std::ranges::find_if(pass.axes, [](const PassAxis& axis) { return axis.batch_axis >= 0; });
  const auto shared = std::ranges::find(first, pass.axes.end(), shared_axis, &PassAxis::batch_axis);
  if (shared_axis >= 0 && first != pass.axes.begin()) std::rotate(first, shared, shared + 1);
}

/// The bins of a later pass are far apart along a line, and neighbours in lines of neighbouring shifts. A
/// real signal's need the line of the opposite shift too.
void add_middle(GpuPass& pass, const FftJob& job) {
  pass.work.middle = job.fusion.round_trip.value().middle;
  pass.work.paired = job.is_paired();
  if (!pass.work.shifted) return;
  share_filters(pass, job.fusion.round_trip.value().shared_axis);
  const auto is_shift = [](const PassAxis& axis) { return axis.shift != 0; };
  const auto first = std::ranges::find_if(pass.axes, is_shift);
  auto end = first;
  for (auto axis = first; axis != pass.axes.end(); ++axis) {
    if (is_shift(*axis)) std::rotate(end++, axis, axis + 1);
  }
  std::ranges::sort(first, end, {}, &PassAxis::shift);
  if (!pass.work.paired) return;
  pass.work.mirrored = true;
  pass.mirrored_axis = static_cast<int>(first - pass.axes.begin());
  pass.shift_axes.assign(first, end);
  *first = {.extent = pass.shift_count / 2 + 1};
  pass.axes.erase(first + 1, end);
}

/// Adds the batch's axes to a pass. The first axis becomes the one that runs through a tile, or else the one
/// that makes a block's accesses the most contiguous.
void connect(GpuPass& pass, const FftJob& job, const Signals& source, const Signals& target) {
  const FftProblem& problem = job.problem;
  pass.source = {source.storage, source.is_inner, source.stride, pass.source.step};
  pass.target = {target.storage, target.is_inner, target.stride, pass.target.step};
  const bool has_tile = source.storage == Storage::tile || target.storage == Storage::tile;
  if (pass.axes.size() > 1) std::erase_if(pass.axes, [](const PassAxis& axis) { return axis.extent == 1; });
  for (int axis = 0; axis < problem.batch.size(); ++axis) {
    pass.axes.push_back({problem.batch[axis].extent, source.batch_strides[axis], target.batch_strides[axis]});
    pass.axes.back().batch_axis = axis;
  }
  if (pass.axes.empty()) pass.axes.emplace_back();

  const auto source_distance = [&](const PassAxis& axis) {
    return axis.source_bytes + axis.source_index * source.point_stride;
  };
  const auto target_distance = [&](const PassAxis& axis) {
    return axis.target_bytes + axis.target_index * target.point_stride;
  };
  if (!has_tile) {
    const auto source_across = [&](const PassAxis& axis) {
      return is_nearer(source_distance(axis), source.stride * pass.source.step);
    };
    const auto target_across = [&](const PassAxis& axis) {
      return is_nearer(target_distance(axis), target.stride * pass.target.step);
    };
    const bool by_source =
        std::ranges::none_of(pass.axes, target_across) && std::ranges::any_of(pass.axes, source_across);
    std::ranges::sort(pass.axes, {}, [&](const PassAxis& axis) {
      const std::int64_t distance = std::abs(by_source ? source_distance(axis) : target_distance(axis));
      return distance == 0 ? std::numeric_limits<std::int64_t>::max() : distance;
    });
  }
  BlockWork& work = pass.work;
  work.point_bytes = size_of(complex_of(problem.precision));
  work.source = side_of(job, pass.source, source_distance(pass.axes[0]), true);
  work.target = side_of(job, pass.target, target_distance(pass.axes[0]), false);

  if (const std::int64_t columns = pass.target.step; work.target.tangled && columns > 1) {
    const auto axis = std::ranges::find(pass.axes, 1, &PassAxis::target_index);
    axis->extent = problem.length / 2 % columns % 2 == 0 ? columns / 2 + 1 : (columns + 1) / 2;
    pass.mirrored_axis = static_cast<int>(axis - pass.axes.begin());
    work.mirrored = true;
  }
  if (job.fusion.round_trip && work.core == BlockCore::convolution) add_middle(pass, job);
  if (has_tile) work.tile_lines = static_cast<int>(pass.axes[0].extent);
}

/// A block that ran on from the last columns of one array into the first of the next would leave all the
/// later blocks straddling the sectors of the target's rows.
void round_up_columns(GpuPass& pass, const FftJob& job, int lines) {
  const BlockSide& target = pass.work.target;
  std::int64_t& extent = pass.axes[0].extent;
  if (!target.across || target.alignment < 32 || job.fusion.exists() || pass.axes.size() == 1 ||
      extent < 8 * lines || extent >= std::numeric_limits<int>::max())
    return;
  pass.spare_lines = round_up<std::int64_t>(extent, lines) - extent;
  extent += pass.spare_lines;
}

/// The bytes of a kernel's source, if its blocks work through them from one end to the other. Otherwise 0.
std::int64_t dense_bytes_of(const GpuKernel& kernel, const FftJob& job, const GpuDescription& gpu) {
  const GpuPass& pass = kernel.passes[0];
  const FftProblem& problem = job.problem;
  const bool is_inner = pass.source.is_inner;
  const std::int64_t element = is_inner ? pass.work.point_bytes : size_of(problem.input_type);
  std::int64_t bytes = element * (is_inner ? job.worked_length() : problem.input_count);
  // Blocks read their columns all over a signal, which has to lie well within the distance that they read
  // ahead.
  if (pass.source.stride != element || bytes > read_ahead_bytes(gpu) / 4 || (job.fusion.before && !is_inner))
    return 0;
  bool has_left_signal = false;
  for (const PassAxis& axis : pass.axes) {
    const bool is_in_signal = axis.batch_axis < 0 && axis.source_bytes == 0;
    if (is_in_signal && !has_left_signal) continue;
    if (is_in_signal || axis.source_bytes < bytes || axis.source_bytes > bytes + bytes / 8) return 0;
    bytes += axis.source_bytes * (axis.extent - 1);
    has_left_signal = true;
  }
  return bytes >= kernel.block_count() && pass.spare_lines == 0 ? bytes : 0;
}

void add_kernel(GpuSchedule& schedule, std::vector<GpuPass> passes, const GpuDescription& gpu) {
  const FftJob& job = schedule.jobs[0];
  std::vector<BlockWork> works(passes.size());
  std::ranges::transform(passes, works.begin(), &GpuPass::work);
  GpuKernel kernel{std::move(passes)};
  const PricedShape best =
      best_shape(works, gpu, kernel.tile_count() / job.problem.rows() * job.planned_rows);
  kernel.shape = best.shape;
  schedule.cycles += best.cycles * static_cast<double>(kernel.tile_count());
  if (best.cycles == impossible) return schedule.kernels.push_back(std::move(kernel));
  if (works.size() == 1) round_up_columns(kernel.passes[0], job, best.shape.tiles);
  // The sweep along a strided axis comes after or before one along the rows.
  const bool follows_rows = schedule.jobs.size() == 1 && is_strided(job.last(), fft_out);
  kernel.backward = (schedule.kernels.size() % 2 == 1) != follows_rows;
  // The passes of a long round trip are slower for it.
  const bool may_read_ahead = !job.fusion.round_trip || job.plan.algorithm == FftAlgorithm::stockham;
  if (job.planned_rows == 0 && gpu.architecture >= 90 && may_read_ahead)
    kernel.dense_bytes = dense_bytes_of(kernel, job, gpu);
  schedule.kernels.push_back(std::move(kernel));
}

/// The job's passes with their points resting in `resting`, as one kernel if that is a tile.
void add_passes(GpuSchedule& schedule, std::vector<GpuPass> passes, const Signals& resting,
                const GpuDescription& gpu) {
  const FftJob& job = schedule.jobs[0];
  for (GpuPass& pass : passes) {
    connect(pass, job, &pass == &passes.front() ? caller_signals(job.problem, fft_in) : resting,
            &pass == &passes.back() ? caller_signals(job.last(), fft_out) : resting);
    if (resting.storage != Storage::tile) add_kernel(schedule, {pass}, gpu);
  }
  if (resting.storage == Storage::tile) add_kernel(schedule, std::move(passes), gpu);
}

/// Whether a tile of this many points could fit in the largest cluster.
bool may_fit_on_chip(std::int64_t points, const FftProblem& problem, const GpuDescription& gpu) {
  return points * size_of(complex_of(problem.precision)) <= std::int64_t{16} * gpu.shared_bytes_per_block;
}

}  // namespace

FftShape complex_shape_of(const FftProblem& problem) {
  const std::int64_t half = problem.length / 2;
  if (problem.is_real() && problem.length % 2 == 0) return {half, half, half};
  return {problem.length, problem.input_length(), problem.output_length()};
}

FftShape FftJob::shape() const {
  const FftShape whole = complex_shape_of(problem);
  if (!fusion.round_trip) return whole;
  const std::int64_t per_point = is_paired() ? 2 : 1;
  return {whole.length, ceil_div(problem.input_count, per_point),
          ceil_div(fusion.round_trip->wanted, per_point)};
}

GpuSchedule schedule_fft(const FftJob& job, const GpuDescription& gpu, bool in_place) {
  const std::vector<GpuPass> passes =
      job.fusion.round_trip ? convolution_passes(job.plan) : passes_of(job.plan);
  GpuSchedule apart{.jobs = {job}};
  add_passes(apart, passes, passes.size() > 1 ? resting_signals(apart, in_place) : Signals{}, gpu);

  // A tile has two axes, and its blocks take neighbouring columns of one signal, so those must be near in
  // memory. Bluestein's passes have too much arithmetic for the few blocks that a tile leaves room for.
  if (job.plan.algorithm != FftAlgorithm::four_step || passes.size() != 2 ||
      is_strided(job.problem, fft_in) || is_strided(job.problem, fft_out) ||
      !may_fit_on_chip(job.plan.length, job.problem, gpu)) {
    return apart;
  }
  GpuSchedule together{.jobs = {job}};
  add_passes(together, passes, tile_signals(job.problem, true), gpu);
  return together.cycles < apart.cycles ? together : apart;
}

GpuSchedule schedule_plane(const FftJob& first, const FftJob& second, const GpuDescription& gpu) {
  const std::int64_t rows = second.problem.input_count;
  const std::int64_t columns = first.problem.stored_length();
  if (first.plan.algorithm != FftAlgorithm::stockham || second.plan.algorithm != FftAlgorithm::stockham ||
      !may_fit_on_chip(rows * first.plan.length, first.problem, gpu) ||
      !may_fit_on_chip(columns * second.plan.length, first.problem, gpu)) {
    return {.cycles = impossible};
  }
  std::vector<GpuPass> passes = {passes_of(first.plan)[0], passes_of(second.plan)[0]};
  passes[0].axes = {{.extent = rows, .source_bytes = second.problem.input_stride}};
  passes[1].axes = {{.extent = columns, .target_bytes = first.problem.output_stride}};
  passes[1].job = 1;
  connect(passes[0], first, caller_signals(first.problem, fft_in), tile_signals(first.problem, false));
  connect(passes[1], second, tile_signals(second.problem, false), caller_signals(second.problem, fft_out));
  GpuSchedule schedule{.jobs = {first, second}};
  add_kernel(schedule, std::move(passes), gpu);
  return schedule;
}

std::string GpuSchedule::describe() const {
  static constexpr const char* cores[] = {"forward", "inverse", "convolution", "rader"};
  std::string description =
      jobs.front().plan.describe() + (jobs.size() > 1 ? ", then " + jobs.back().plan.describe() : "");
  for (const GpuKernel& kernel : kernels) {
    const KernelShape& shape = kernel.shape;
    std::vector<std::string> parts;
    parts.reserve(kernel.passes.size());
    for (const GpuPass& pass : kernel.passes) {
      parts.push_back(text(shape.lines(pass.work), " x ", pass.work.length(), ' ',
                           cores[static_cast<int>(pass.work.core)]));
    }
    description += text("\n  kernel: ", join(parts, ", "), " in blocks of ", shape.threads, " threads");
    if (shape.cluster > 1) description += text(", in clusters of ", shape.cluster);
  }
  return workspace_bytes == 0 ? description : text(description, "\n  workspace: ", workspace_bytes, " bytes");
}

}  // namespace tilewave
