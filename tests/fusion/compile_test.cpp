// Fused transforms compile for each architecture with no warning and within their registers.
#include <gtest/gtest.h>

#include "cuda/launch/fft/fused_work.hpp"
#include "cuda/runtime/compiler.hpp"
#include "plan/fusion/gpu_spectral.hpp"
#include "plan/fusion/schedule.hpp"
#include "support/fft_schedules.hpp"
#include "tilewave/signal.hpp"

namespace tilewave::test {
namespace {

class FusedKernels : public testing::TestWithParam<GpuDescription> {
 protected:
  void SetUp() override {
    if (!cuda::has_compiler()) GTEST_SKIP() << "there is no NVRTC";
  }

  Value input(DType type, const Dims& shape) {
    return graph_.input(Layout::contiguous(type, shape, Device::cuda()));
  }

  /// Of the result's last stage.
  static void expect_clean(const Value& result) {
    const fusion::Stage stage =
        fusion::schedule_of(*result.nodes(), std::array{result.index()}, std::array{result_layout(result)})
            .stages.back();
    const auto& problem = std::get<fusion::SpectralProblem>(stage.problem);
    const GpuSchedule schedule = fusion::schedule_spectral(problem, GetParam());
    SCOPED_TRACE(schedule.describe());
    for (const GpuKernel& kernel : schedule.kernels) {
      cuda::FftKernelConfig config = cuda::configure(schedule, kernel, GetParam());
      cuda::add_fused_work(problem, std::vector(stage.operands.size() + 1, 16), schedule.jobs[0], kernel,
                           config);
      const cuda::Compilation compiled = cuda::compile(cuda::source_of(config), GetParam().architecture);
      EXPECT_LE(compiled.spill_bytes, 32);
      EXPECT_LE(compiled.stack_bytes, 2 * compiled.spill_bytes) << "an array is not in registers";
      EXPECT_EQ(compiled.log.find("warning"), std::string::npos) << compiled.log.substr(0, 400);
    }
  }

 private:
  Graph graph_;
};

TEST_P(FusedKernels, RoundTripsAreClean) {
  expect_clean(
      abs(fft::ifft(fft::fft(input(DType::complex64, {100, 4096})) * input(DType::complex64, {4096}))));
  for (const std::int64_t n : {1024, 131072}) {
    const Value bins = fft::rfft(input(DType::bfloat16, {4, 16, n}), {.n = 2 * n});
    const Value full = fft::irfft(bins * input(DType::complex64, {16, n + 1}));
    expect_clean(astype(slice(full, -1, {0, n}), DType::bfloat16));
  }
}

TEST_P(FusedKernels, SignalFunctionsAreClean) {
  const Value x = input(DType::float32, {8, 48000});
  expect_clean(pow(abs(signal::stft(x, input(DType::float32, {400}), {.n_fft = 400, .hop_length = 160})), 2));
  expect_clean(signal::fftconvolve(x, input(DType::float32, {1, 127})));
}

TEST(LongRoundTrips, HaveAPlanOfTheirOwnLength) {
  for (const GpuDescription& gpu : {h100, consumer_gpu}) {
    for (const DType type : {DType::float32, DType::float64}) {
      for (std::int64_t least = 10'000; least < fft::max_length / 2; least = least * 9 / 5) {
        const std::int64_t n = 2 * fft::next_fast_len(least);
        Graph graph;
        const Value bins = fft::rfft(graph.input(Layout::contiguous(type, {n}, Device::cuda())));
        const Value result = fft::irfft(bins * 2);
        const fusion::Stage stage = fusion::schedule_of(*result.nodes(), std::array{result.index()},
                                                        std::array{result_layout(result)})
                                        .stages.back();
        const auto& problem = std::get<fusion::SpectralProblem>(stage.problem);
        ASSERT_TRUE(problem.round_trip) << n;
        EXPECT_EQ(fusion::schedule_spectral(problem, gpu).jobs[0].plan.length, n / 2);
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(For, FusedKernels, testing::Values(a100, h100),
                         [](const auto& test) { return "sm_" + std::to_string(test.param.architecture); });

}  // namespace
}  // namespace tilewave::test
