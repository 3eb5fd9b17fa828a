// GPU schedules for described GPUs, which need no driver.
#pragma once

#include "plan/fft/gpu_machine.hpp"
#include "plan/fft/sweeps.hpp"

namespace tilewave::test {

inline constexpr GpuDescription h100;
inline constexpr GpuDescription a100{.architecture = 80,
                                     .multiprocessors = 108,
                                     .shared_bytes_per_block = 163 * 1024,
                                     .shared_bytes_per_multiprocessor = 164 * 1024};
inline constexpr GpuDescription consumer_gpu{.architecture = 86,
                                             .multiprocessors = 82,
                                             .shared_bytes_per_block = 99 * 1024,
                                             .shared_bytes_per_multiprocessor = 100 * 1024,
                                             .threads_per_multiprocessor = 1536};

/// A dense array of `shape` samples, transformed along `axes`.
inline std::vector<Sweep> sweeps_over(fft::Kind kind, const Dims& shape, const Dims& axes,
                                      DType precision = DType::float32) {
  FftCall call{.kind = kind, .norm = fft::Norm::backward, .type = 2};
  for (const std::int64_t axis : axes)
    call.axes.push_back({static_cast<int>(axis), shape[static_cast<int>(axis)]});
  Dims half = shape;
  half[call.axes.end()[-1].axis] = call.axes.end()[-1].length / 2 + 1;
  const auto layout = [&](bool is_real, bool is_half) {
    return Layout::contiguous(is_real || is_trig(kind) ? precision : complex_of(precision),
                              is_half ? half : shape);
  };
  return sweeps_of(call, layout(gives_half_spectrum(kind), takes_half_spectrum(kind)),
                   layout(takes_half_spectrum(kind), gives_half_spectrum(kind)));
}

/// So many rows of n points fill any GPU.
inline std::int64_t full_batch(std::int64_t n) { return 100 + (1 << 25) / n; }

/// Of a full batch of rows, or with `columns` above 1 along the middle axis of three.
inline GpuSchedule schedule_of(fft::Kind kind, std::int64_t n, const GpuDescription& gpu = h100,
                               DType precision = DType::float32, std::int64_t columns = 1) {
  return schedule_fft(
      plan_gpu_fft(sweeps_over(kind, {full_batch(n), n, columns}, {1}, precision)[0].problem, gpu), gpu);
}

inline GpuSchedule small_schedule_of(fft::Kind kind, std::int64_t rows, std::int64_t n,
                                     const GpuDescription& gpu = h100) {
  return schedule_fft(plan_gpu_fft(sweeps_over(kind, {rows, n}, {1})[0].problem, gpu), gpu);
}

inline std::optional<GpuSchedule> plane_schedule_of(fft::Kind kind, std::int64_t rows, std::int64_t columns,
                                                    const GpuDescription& gpu = h100) {
  const std::vector<Sweep> sweeps = sweeps_over(kind, {full_batch(rows * columns), rows, columns}, {1, 2});
  return plan_gpu_plane(plane_of(sweeps[0], sweeps[1]), gpu);
}

}  // namespace tilewave::test
