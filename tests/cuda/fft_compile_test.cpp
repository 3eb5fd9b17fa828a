// A spread of FFT kernels compiles for each architecture with no warning and within its registers.
#include <gtest/gtest.h>

#include "cuda/launch/fft/kernel_config.hpp"
#include "cuda/runtime/compiler.hpp"
#include "support/fft_schedules.hpp"

namespace tilewave::test {
namespace {

using fft::Kind;

class FftKernels : public testing::TestWithParam<GpuDescription> {
 protected:
  void SetUp() override {
    if (!cuda::has_compiler()) GTEST_SKIP() << "there is no NVRTC";
  }

  static void expect_clean(const GpuSchedule& schedule) {
    // Blocks get the fewest registers that will nearly always do, so a few values may pass through L1 once.
    constexpr int expected_spill_bytes = 32;
    SCOPED_TRACE(schedule.describe());
    for (const GpuKernel& kernel : schedule.kernels) {
      const cuda::Compilation compiled = cuda::compile(
          cuda::source_of(cuda::configure(schedule, kernel, GetParam())), GetParam().architecture);
      EXPECT_GT(compiled.registers, 0);
      EXPECT_LE(compiled.spill_bytes, expected_spill_bytes);
      EXPECT_LE(compiled.stack_bytes, 2 * compiled.spill_bytes) << "an array is not in registers";
      EXPECT_EQ(compiled.log.find("warning"), std::string::npos) << compiled.log.substr(0, 400);
    }
  }
};

TEST_P(FftKernels, ComplexOnesAreClean) {
  for (const std::int64_t n : {17, 360, 3003, 16384, 1009, 1542, 509, 2039, 48000, 1 << 20, 100003})
    expect_clean(schedule_of(Kind::fft, n, GetParam()));
  for (const std::int64_t n : {1000, 1009, 2039})
    expect_clean(schedule_of(Kind::fft, n, GetParam(), DType::float64));
}

TEST_P(FftKernels, RealAndStridedOnesAndPlanesAreClean) {
  for (const Kind kind : {Kind::rfft, Kind::irfft, Kind::dct}) {
    for (const std::int64_t n : {400, 1001, 131072}) expect_clean(schedule_of(kind, n, GetParam()));
  }
  expect_clean(schedule_of(Kind::fft, 1080, GetParam(), DType::float32, 1920));
  for (const Kind kind : {Kind::fft, Kind::rfft})
    expect_clean(plane_schedule_of(kind, 64, 64, GetParam()).value());
}

TEST_P(FftKernels, ThoseForSmallBatchesAreClean) {
  expect_clean(small_schedule_of(Kind::rfft, 1, 1080, GetParam()));
  expect_clean(small_schedule_of(Kind::fft, 16, 1009, GetParam()));
  expect_clean(small_schedule_of(Kind::irfft, 2, 16384, GetParam()));
}

INSTANTIATE_TEST_SUITE_P(For, FftKernels, testing::Values(a100, h100),
                         [](const auto& test) { return "sm_" + std::to_string(test.param.architecture); });

}  // namespace
}  // namespace tilewave::test
