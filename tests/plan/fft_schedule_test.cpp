// What the planner decides for GPUs.
#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <set>

#include "cuda/launch/fft/kernel_config.hpp"
#include "support/fft_schedules.hpp"

namespace tilewave::test {
namespace {

using fft::Kind;

FftAlgorithm algorithm_of(std::int64_t n) { return schedule_of(Kind::fft, n).jobs[0].plan.algorithm; }

TEST(FftSchedule, EachKindOfLengthGetsItsAlgorithm) {
  EXPECT_EQ(algorithm_of(3003), FftAlgorithm::stockham);
  EXPECT_EQ(algorithm_of(4001), FftAlgorithm::rader);
  EXPECT_EQ(algorithm_of(1542), FftAlgorithm::rader);
  EXPECT_EQ(algorithm_of(2039), FftAlgorithm::bluestein);
  EXPECT_EQ(algorithm_of(1000000), FftAlgorithm::four_step);
  EXPECT_NE(schedule_of(Kind::fft, 102).describe().find("rader 17"), std::string::npos);
}

TEST(FftSchedule, OnlyHopperKeepsALongSignalOnTheChip) {
  for (const std::int64_t n : {44100, 48000, 65536, 131072}) {
    EXPECT_EQ(schedule_of(Kind::fft, n).kernels.size(), 1) << n;
    EXPECT_EQ(schedule_of(Kind::rfft, n).kernels.size(), 1) << n;
    EXPECT_EQ(schedule_of(Kind::fft, n, a100).kernels.size(), 2) << n;
  }
}

TEST(FftSchedule, APlaneIsOneKernelWhereItFits) {
  EXPECT_TRUE(plane_schedule_of(Kind::fft, 64, 64, a100));
  EXPECT_TRUE(plane_schedule_of(Kind::fft, 256, 256));
  EXPECT_FALSE(plane_schedule_of(Kind::fft, 256, 256, a100));
  EXPECT_FALSE(plane_schedule_of(Kind::fft, 1080, 1920));
}

TEST(FftSchedule, NeighbouringLongLengthsShareAFewKernels) {
  std::set<std::string> sources;
  for (std::int64_t n = 100001; n <= 100200; ++n) {
    const GpuSchedule schedule = schedule_of(Kind::fft, n);
    for (const GpuKernel& kernel : schedule.kernels)
      sources.insert(cuda::source_of(cuda::configure(schedule, kernel, h100)).text);
  }
  EXPECT_LE(sources.size(), 10);
}

TEST(FftSchedule, AFewLongRowsAreSpreadOverManyBlocks) {
  for (const std::int64_t n : {10007, 15625, 16384}) {
    EXPECT_EQ(schedule_of(Kind::fft, n).kernels.size(), 1) << n;
    EXPECT_GE(small_schedule_of(Kind::fft, 1, n).kernels[0].block_count(), 8) << n;
  }
}

TEST(FftSchedule, BatchesOfEverySizeShareAFewKernels) {
  for (const std::int64_t n : {400, 1009, 4096}) {
    std::set<std::string> sources;
    for (std::int64_t rows = 2; rows < 1'000'000; rows += 1 + rows / 3) {
      const GpuSchedule schedule = small_schedule_of(Kind::fft, rows, n);
      sources.insert(cuda::source_of(cuda::configure(schedule, schedule.kernels[0], h100)).text);
    }
    EXPECT_LE(sources.size(), 6) << n;
  }
}

TEST(FftSchedule, NoBlockStraddlesTwoAlignedArraysOfColumns) {
  const Sweep columns = sweeps_over(Kind::irfft, {32, 1080, 1920}, {1, 2})[0];
  const GpuKernel kernel = schedule_fft(plan_gpu_fft(columns.problem, h100), h100).kernels.at(0);
  EXPECT_EQ(kernel.passes[0].axes[0].extent % kernel.shape.tiles, 0);
  EXPECT_EQ(kernel.passes[0].axes[0].extent - kernel.passes[0].spare_lines, 961);
}

TEST(FftSchedule, LongSignalsThatShareAFilterFollowEachOther) {
  FftProblem problem = sweeps_over(Kind::fft, {1 << 18}, {0})[0].problem;
  const std::int64_t row = problem.length * problem.output_stride;
  problem.batch = {{64, {row, row}}, {4, {64 * row, 64 * row}}};
  FftProblem inverse = problem;
  inverse.kind = Kind::ifft;
  for (const int shared_axis : {0, 1}) {
    const FftFusion fusion{.round_trip = {{{}, inverse, problem.length, shared_axis}}};
    const GpuSchedule schedule = schedule_fft(plan_fused_gpu_fft(problem, h100, fusion), h100);
    ASSERT_EQ(schedule.kernels.size(), 3);
    const std::vector<PassAxis>& axes = schedule.kernels[1].passes[0].axes;
    EXPECT_EQ(axes.at(axes.size() - 2).batch_axis, shared_axis);
  }
}

TEST(FftSchedule, AnyProblemFitsEveryGpu) {
  std::mt19937 random(1);
  const Kind kinds[] = {Kind::fft, Kind::rfft, Kind::irfft, Kind::dct};
  for (int i = 0; i < 600; ++i) {
    const GpuDescription& gpu = i % 3 == 0 ? h100 : i % 3 == 1 ? a100 : consumer_gpu;
    auto n = static_cast<std::int64_t>(
        std::exp2(std::uniform_real_distribution(0.0, i % 5 == 0 ? 30.0 : 16.0)(random)));
    // Half of the lengths keep only their leading bits, which makes them round.
    if (random() % 2 == 0 && n > 16) n &= -(std::int64_t{1} << (std::ilogb(n) - 3));
    const GpuSchedule schedule =
        i % 7 == 6
            ? small_schedule_of(kinds[i % 4], 1 + random() % 40, n, gpu)
            : schedule_of(kinds[i % 4], i < 12 ? fft::max_length - i / 4 : n, gpu,
                          random() % 3 == 0 ? DType::float64 : DType::float32, random() % 4 == 0 ? 20 : 1);
    SCOPED_TRACE(schedule.describe());
    ASSERT_LT(schedule.cycles, impossible);
    for (const GpuKernel& kernel : schedule.kernels) {
      EXPECT_LE(cuda::configure(schedule, kernel, gpu).shared_bytes, gpu.shared_bytes_per_block);
      EXPECT_LE(kernel.shape.threads * kernel.shape.resident, gpu.threads_per_multiprocessor);
    }
  }
}

}  // namespace
}  // namespace tilewave::test
