#include <gtest/gtest.h>

#include <functional>
#include <numeric>
#include <random>

#include "plan/fft/cpu_plan.hpp"

namespace tilewave {
namespace {

CpuFftPlan plan_for(std::int64_t length, std::int64_t rows, std::span<const int> widths) {
  FftProblem problem{fft::Kind::fft, length, DType::float32, DType::complex64, length, 8, 8};
  if (rows > 1) problem.batch.push_back({rows, {8 * length, 8 * length}});
  return plan_cpu_fft(problem, widths, true);
}

void expect_consistent(const FftPlan& plan) {
  for (const FftPlan& part : plan.parts) expect_consistent(part);
  if (plan.algorithm == FftAlgorithm::four_step) {
    EXPECT_EQ(plan.parts.at(0).length * plan.parts.at(1).length, plan.length);
  } else if (plan.algorithm == FftAlgorithm::rader) {
    EXPECT_EQ((plan.parts.at(0).length + 1) * plan.parts.at(1).length, plan.length);
  } else if (plan.algorithm == FftAlgorithm::bluestein) {
    EXPECT_GE(plan.parts.at(0).length, 2 * plan.length - 1);
  } else if (!plan.radices.empty()) {
    EXPECT_EQ(std::reduce(plan.radices.begin(), plan.radices.end(), 1, std::multiplies()), plan.length);
  }
}

constexpr int widths[] = {16, 8, 4, 1};

TEST(CpuFftPlan, ExistsForAnyLengthUpToTheLimit) {
  std::vector<std::int64_t> lengths = {1 << 27, fft::max_length, fft::max_length - 35, 2 * 268'435'459};
  std::mt19937 random(2);
  for (int i = 0; i < 200; ++i) lengths.push_back(1 + random() % (std::int64_t{2} << i % 30));
  for (const std::int64_t length : lengths) {
    for (std::size_t skipped = 0; skipped < std::size(widths); ++skipped) {
      const CpuFftPlan plan = plan_for(length, 1, std::span(widths).subspan(skipped));
      ASSERT_LT(plan.transform.cost, impossible) << length;
      EXPECT_EQ(plan.transform.length, length);
      expect_consistent(plan.transform);
    }
  }
}

TEST(CpuFftPlan, UsesTheWidestVectorsForRowsAndBatchesThatFillThem) {
  for (const std::int64_t length : {4096, 6561, 10007, 48000, 1 << 21}) {
    EXPECT_EQ(plan_for(length, 1, widths).lanes, 16) << length;
  }
  for (const std::int64_t length : {34, 102, 257}) {
    const CpuFftPlan plan = plan_for(length, 1600, widths);
    EXPECT_EQ(plan.lanes, 16) << length;
    EXPECT_EQ(plan.schedule, CpuSchedule::across_rows) << length;
  }
}

TEST(CpuFftPlan, KeepsFewShortRowsInterleaved) {
  for (const std::int64_t length : {5, 12, 30, 60, 100}) {
    for (const std::int64_t rows : {1, 3})
      EXPECT_EQ(plan_for(length, rows, widths).schedule, CpuSchedule::interleaved) << rows << " x " << length;
  }
}

}  // namespace
}  // namespace tilewave
