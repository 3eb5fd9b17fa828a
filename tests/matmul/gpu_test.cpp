#include <cmath>
#include <limits>

#include "cuda/launch/matmul/program.hpp"
#include "cuda/runtime/compiler.hpp"
#include "cuda/runtime/device.hpp"
#include "matmul/gpu_kernels.hpp"
#include "matmul/random_trial.hpp"
#include "support/gpu.hpp"

namespace tilewave::test {
namespace {

class GpuKernel : public testing::TestWithParam<KernelTrial> {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_GPU();
    if (GetParam().method == MatmulMethod::warpgroups && cuda::describe_device(0).architecture != 90)
      GTEST_SKIP() << "this needs an sm_90";
  }

  static void multiply(const TrialArrays& arrays) {
    arrays.multiply(GetParam().plan(arrays.problem(), cuda::describe_device(0)));
  }
};

TEST_P(GpuKernel, MatchesPlainSums) {
  TrialArrays arrays(GetParam().trial, Device::cuda());
  multiply(arrays);
  EXPECT_TRUE(arrays.is_right());
  if (arrays.problem().type == DType::float32 && GetParam().trial.out.type == DType::float32) {
    EXPECT_LT(arrays.error_over_plain_float32(), 1);
  }
}

TEST_P(GpuKernel, KeepsInfinitiesAndNaNsToTheirRowsAndColumns) {
  TrialArrays arrays(GetParam().trial, Device::cuda());
  const std::vector<double> left = arrays.a.read();
  const std::vector<double> right = arrays.b.read();
  arrays.a.fill([&](std::int64_t i) { return i == 1 ? std::numeric_limits<double>::infinity() : left[i]; });
  if (is_float(GetParam().trial.b.type))
    arrays.b.fill([&](std::int64_t i) { return i == std::ssize(right) - 1 ? std::nan("") : right[i]; });
  multiply(arrays);
  EXPECT_TRUE(arrays.is_right());
}

class GpuFloat32Kernel : public GpuKernel {};

TEST_P(GpuFloat32Kernel, KeepsExtremeExponents) {
  for (const auto& [a_scale, b_scale] :
       {std::pair(1e-38, 1e37), {3.4e38, 1e-30}, {1e30, 1e-38}, {1e-20, 1e-20}}) {
    TrialArrays arrays(GetParam().trial, Device::cuda());
    for (const auto& [factor, scale] : {std::pair(&arrays.a, a_scale), {&arrays.b, b_scale}}) {
      factor->fill([values = factor->read(), scale](std::int64_t i) { return values[i] * scale; });
    }
    multiply(arrays);
    EXPECT_TRUE(arrays.is_right()) << a_scale << " by " << b_scale;
  }
}

TEST_P(GpuFloat32Kernel, IsExactWithAnIdentity) {
  const Trial& trial = GetParam().trial;
  TrialArrays arrays(trial, Device::cuda());
  arrays.a.fill(
      [&](std::int64_t i) { return i % trial.depth == i / trial.depth % trial.rows % trial.depth ? 1 : 0; });
  multiply(arrays);
  const std::vector<double> right = arrays.b.read();
  const std::vector<double> results = arrays.out.read();
  for (std::int64_t i = 0; i < trial.rows * trial.columns; ++i)
    ASSERT_EQ(results[i], right[i % (trial.depth * trial.columns)]) << i;
}

class CompiledKernel : public testing::TestWithParam<KernelTrial> {};

TEST_P(CompiledKernel, HasNoSpillsOrWarnings) {
  if (is_emulated() || !cuda::has_compiler()) GTEST_SKIP() << "this needs the real NVRTC";
  const GpuDescription gpu{.architecture = GetParam().method == MatmulMethod::warpgroups ? 90 : 80};
  const matmul_plan::Problem problem = TrialArrays(GetParam().trial, Device::cpu()).problem();
  const cuda::MatmulProgram program = cuda::make_matmul_program(problem, GetParam().plan(problem, gpu), gpu);
  const cuda::Compilation result = cuda::compile(program.launches.front().source, gpu.architecture);
  EXPECT_EQ(result.stack_bytes, 0) << result.log;
  // The assembler reports serialised wgmma and an ignored setmaxnreg by numbers that start so.
  for (const char* word : {"warning", "C75"})
    EXPECT_EQ(result.log.find(word), std::string::npos) << result.log;
}

std::vector<KernelTrial> float32_trials() {
  std::vector<KernelTrial> trials = kernel_trials();
  std::erase_if(trials, [](const KernelTrial& kernel) {
    return kernel.trial.a.type != DType::float32 || kernel.trial.b.type != DType::float32;
  });
  return trials;
}

INSTANTIATE_TEST_SUITE_P(Each, GpuKernel, testing::ValuesIn(kernel_trials()),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Each, GpuFloat32Kernel, testing::ValuesIn(float32_trials()),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Each, CompiledKernel, testing::ValuesIn(kernel_trials()),
                         testing::PrintToStringParamName());

class GpuRandomTrial : public testing::TestWithParam<int> {};

TEST_P(GpuRandomTrial, IsRightByAnyPlan) {
  SKIP_WITHOUT_GPU();
  // Each compiles kernels of its own, which is slow for the emulator.
  if (is_emulated() && GetParam() >= 4) GTEST_SKIP() << "this one is left to a real GPU";
  std::mt19937 random(GetParam());
  const TrialArrays arrays(random_trial(random, is_emulated() ? 3e5 : 2e7), Device::cuda());
  const std::vector<matmul_plan::GpuPlan> plans =
      matmul_plan::gpu_plans(arrays.problem(), cuda::describe_device(0));
  const matmul_plan::GpuPlan& plan = plans[random() % plans.size()];
  arrays.multiply(plan);
  EXPECT_TRUE(arrays.is_right()) << plan.describe(arrays.problem().type);
}

INSTANTIATE_TEST_SUITE_P(Seed, GpuRandomTrial, testing::Range(0, 48));

}  // namespace
}  // namespace tilewave::test
