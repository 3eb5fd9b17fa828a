// A round trip of three passes each way, which the planner chooses only for tens of millions of points.
#include "cuda/launch/fft/fused_work.hpp"
#include "cuda/launch/fft/program.hpp"
#include "cuda/runtime/device.hpp"
#include "fusion/graph_check.hpp"
#include "plan/fusion/gpu_spectral.hpp"
#include "plan/fusion/schedule.hpp"

namespace tilewave::test {
namespace {

using GpuRoundTrip = GpuTest;

TEST_F(GpuRoundTrip, FindsItsBinsAfterTwoEarlierPasses) {
  constexpr std::int64_t half = 6 * 5 * 8;
  TestArray x(DType::float32, {3, 2 * half}, Device::cuda());
  TestArray h(DType::complex64, {3, half + 1}, Device::cuda());
  const TestArray out(DType::float32, {3, 2 * half}, Device::cuda());
  x.randomise(1);
  h.randomise(2);
  Graph graph;
  const Value bins = fft::rfft(graph.input(x.view()));
  const Value result = fft::irfft(bins * graph.input(h.view()));

  const auto problem = std::get<fusion::SpectralProblem>(
      fusion::schedule_of(*result.nodes(), std::array{result.index()}, std::array{result_layout(result)})
          .stages[0]
          .problem);
  FftJob job = fusion::schedule_spectral(problem, cuda::describe_device(0)).jobs[0];
  job.plan = {.algorithm = FftAlgorithm::four_step, .length = half};
  for (const int radix : {6, 5, 8}) job.plan.parts.push_back({.length = radix, .radices = {radix}});
  const cuda::FftProgram program(schedule_fft(job, cuda::describe_device(0)), 0, {},
                                 [&](const GpuKernel& kernel, cuda::FftKernelConfig& config) {
                                   cuda::add_fused_work(problem, std::array{16, 16, 16}, job, kernel, config);
                                 });
  ASSERT_EQ(program.schedule().kernels.size(), 5U);

  const auto bytes = [](const TestArray& array) { return static_cast<std::byte*>(array.view().data); };
  program.run(bytes(x), bytes(out), {}, std::array<const std::byte*, 3>{bytes(x), bytes(h), bytes(out)});
  EXPECT_LT(relative_error(out.values(), exact_values(result, {x.values(), h.values()})), 6e-7);
}

}  // namespace
}  // namespace tilewave::test
