#include "cuda/launch/fft/launch.hpp"

#include <array>
#include <cstring>
#include <span>
#include <stdexcept>

#include "cuda/runtime/device.hpp"
#include "plan/fft/trig.hpp"

namespace tilewave::cuda {
namespace {

using fft_kernel::PassArguments;
using fft_kernel::PortArguments;

/// What every GPU takes as a kernel's arguments, less the two addresses.
constexpr std::size_t most_bytes = 4096 - 2 * sizeof(void*);

void set_folds(PortArguments& port, const TrigSide& side, std::int64_t samples) {
  port.real = side.real;
  port.imaginary = side.imaginary.value_or(Fold{});
  port.samples = static_cast<int>(samples);
}

/// Everything but the tables.
PassArguments arguments_of(const FftJob& job, const GpuPass& pass) {
  const FftProblem& problem = job.problem;
  const auto half = static_cast<int>(problem.length / 2);
  const auto columns = static_cast<int>(pass.target.step);
  const bool conjugates_source = problem.kind == fft::Kind::irfft && problem.conjugates_bins;
  const bool conjugates_target = problem.kind == fft::Kind::rfft && problem.conjugates_bins;
  PassArguments arguments{
      .source = {.stride = pass.source.stride,
                 .count = static_cast<int>(problem.trig ? problem.input_length() : problem.input_count),
                 .step = static_cast<int>(pass.source.step),
                 .conjugate = problem.is_inverse() != conjugates_source},
      .target = {.stride = pass.target.stride,
                 .count = static_cast<int>(job.last().output_length()),
                 .step = columns,
                 .conjugate = problem.is_inverse() != conjugates_target},
      .scale = problem.scale,
      .line_count = static_cast<std::uint64_t>(pass.line_count()),
      .shift_count = static_cast<int>(pass.shift_count) + int{!pass.shift_axes.empty()},
      .bin_step = static_cast<int>(pass.shift_count),
      .half_length = half,
      .mirror_point = half / columns,
      .mirror_column = half % columns,
      .first_extent = static_cast<unsigned>(pass.axes[0].extent - pass.spare_lines)};
  // The loader of half of the bins and the storer of tangled ones each leave a factor to the scale.
  if (problem.kind == fft::Kind::irfft && problem.length % 2 == 1) arguments.scale *= 2;
  if (pass.work.target.tangled) arguments.scale /= 2;
  if (job.fusion.round_trip) {
    // Untangling doubles the bins, and tangling them again repeats the scale that undoes that.
    arguments.forward_scale = job.is_paired() ? problem.scale / 2 : problem.scale;
    arguments.scale = job.last().scale / (job.is_paired() ? arguments.forward_scale : 1);
  }
  if (problem.trig) {
    const TrigRecipe recipe = recipe_of(*problem.trig);
    set_folds(arguments.source, recipe.input, problem.input_count);
    set_folds(arguments.target, recipe.output, problem.trig->length);
    arguments.target.alternates = problem.trig->is_sine;
    if (pass.work.target.woven) arguments.mirror_point = half - 1;
  }
  return arguments;
}

fft_kernel::ReadAhead read_ahead_of(const GpuKernel& kernel, int device) {
  const std::int64_t distance = read_ahead_bytes(describe_device(device));
  const std::int64_t share = kernel.dense_bytes / kernel.block_count();
  // Requests are rounded to 16 bytes, and stay inside the array.
  return {kernel.backward ? -distance : distance, kernel.dense_bytes - share - 16, static_cast<int>(share)};
}

fft_kernel::LineAxis line_axis_of(const PassAxis& axis) {
  return {Divisor(axis.extent),
          {axis.source_bytes, static_cast<int>(axis.source_index)},
          {axis.target_bytes, static_cast<int>(axis.target_index)},
          static_cast<int>(axis.shift)};
}

}  // namespace

template <class T>
void FftLaunch::append(const T& value) {
  static_assert(alignof(T) == alignof(void*), "the members of Arguments must need no padding between them");
  const auto bytes = std::as_bytes(std::span(&value, 1));
  arguments_.insert(arguments_.end(), bytes.begin(), bytes.end());
}

FftLaunch::FftLaunch(const GpuSchedule& schedule, const GpuKernel& kernel, const FftKernelConfig& config,
                     int device)
    : shape_{kernel.block_count(), kernel.shape.threads, config.shared_bytes}, patches_(config.patches) {
  // Fused work reads its arrays as constants, which the compiler may move above the wait for their writer.
  shape_.starts_early =
      config.start.takes_turn && (!schedule.jobs[0].fusion.exists() || &kernel != schedule.kernels.data());
  for (std::size_t i = 0; i < kernel.passes.size(); ++i) {
    const GpuPass& pass = kernel.passes[i];
    const FftJob& job = schedule.jobs[pass.job];
    PassArguments arguments = arguments_of(job, pass);
    tables_.merge(attach_tables(arguments, job, pass, config.passes[i], device));
    if (config.passes[i].block.reads_ahead) arguments.ahead = read_ahead_of(kernel, device);
    append(arguments);
    std::vector<PassAxis> axes = pass.axes;
    axes.insert(axes.end(), pass.shift_axes.begin(), pass.shift_axes.end());
    axes.resize(config.rank);
    for (const PassAxis& axis : axes) append(line_axis_of(axis));
  }
  words_start_ = arguments_.size();
  for (const std::int64_t word : config.words) append(word);
  if (arguments_.size() > most_bytes)
    throw std::logic_error("tilewave: an FFT kernel has too many arguments");
}

void FftLaunch::operator()(const Kernel& kernel, const void* source, void* target,
                           std::span<const std::byte* const> arrays, void* stream) const {
  struct {
    const void* source;
    void* target;
    std::array<std::byte, most_bytes> passes;
  } arguments;
  arguments.source = source;
  arguments.target = target;
  std::memcpy(arguments.passes.data(), arguments_.data(), arguments_.size());
  for (const auto& [word, array, number_bytes] : patches_) {
    std::byte* place = arguments.passes.data() + words_start_ + word * sizeof(std::int64_t);
    std::uintptr_t address = 0;
    std::memcpy(&address, place, sizeof address);
    address += reinterpret_cast<std::uintptr_t>(arrays[array]);
    number_bytes > 0 ? std::memcpy(place, arrays[array], number_bytes)
                     : std::memcpy(place, &address, sizeof address);
  }
  kernel.launch(shape_, &arguments, stream, tables_);
}

}  // namespace tilewave::cuda
