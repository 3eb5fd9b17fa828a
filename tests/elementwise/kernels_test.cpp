// What can be known about GPU kernels without a GPU: which ones the planner picks, and how they compile.
#include <gtest/gtest.h>

#include "core/text.hpp"
#include "cuda/launch/elementwise/source.hpp"
#include "cuda/runtime/compiler.hpp"
#include "elementwise/arrangements.hpp"
#include "elementwise/exact.hpp"
#include "plan/elementwise/gpu_plan.hpp"

namespace tilewave::test {
namespace {

using enum DType;
using enum Operation;

struct Planned {
  elementwise::GpuPlan plan;
  cuda::KernelSource source;
};

/// Any array fills a GPU with no multiprocessors.
Planned planned(const Arrangement& test, int multiprocessors = 0) {
  const auto phase_of = [&](const Storage& storage) {
    return static_cast<int>(storage.layout(test.shape).second % 16);
  };
  elementwise::PerOperand<int> phases{phase_of(test.out)};
  std::ranges::transform(test.inputs, phases.begin() + 1, phase_of);
  const elementwise::Problem problem = test.problem(Device::cuda());
  const elementwise::GpuPlan plan = plan_for_gpu(problem, phases, {.multiprocessors = multiprocessors});
  return {plan, cuda::elementwise_source(plan.walk, problem.expression)};
}

TEST(KernelChoice, FollowsTheLayout) {
  for (const Arrangement& test : chosen_arrangements()) {
    const std::string plan = text(planned(test).plan);
    EXPECT_NE(plan.find(test.walk), std::string::npos) << test.name() << ": " << plan;
  }
}

TEST(KernelChoice, SpreadsSmallArraysOverMoreThreads) {
  const auto share = [](std::int64_t side) {
    const elementwise::Walk walk =
        planned({std::nullopt, {side, side}, {float16, "ab"}, {{float16, "ba"}}}, 132).plan.walk;
    return walk.run * walk.runs;
  };
  EXPECT_EQ(share(128), 1);
  EXPECT_EQ(share(512), 4);
  EXPECT_GT(share(4096), 4);
}

TEST(KernelChoice, DoesNotDependOnSizesThatFillTheGpu) {
  for (const char* second : {"ab", "b", "ba"}) {
    const auto source_for = [&](std::int64_t rows, std::int64_t columns) {
      return planned({add, {rows, columns}, {float16, "ab"}, {{float16, "ab"}, {float16, second}}}).source;
    };
    EXPECT_EQ(source_for(64, 256).text, source_for(8192, 8192).text) << second;
    EXPECT_EQ(source_for(1000, 40).text, source_for(24, 1'000'000).text) << second;
  }
}

TEST(KernelChoice, StagesALargeTransposeBetweenAnyTypes) {
  for (const DType from : all_types()) {
    for (const DType to : all_types()) {
      for (const std::int64_t side : {4096, 4099}) {
        const Arrangement test{std::nullopt, {side, side}, {to, "ab"}, {{from, "ba"}}};
        EXPECT_EQ(planned(test).plan.walk.operands[1].access, elementwise::Access::staged) << test.name();
      }
    }
  }
}

TEST(KernelChoice, UsesWideIndicesOnlyPastTwoGibibytes) {
  const auto is_wide = [](std::int64_t count) {
    return planned({std::nullopt, {count}, {float16, "a"}, {{uint8, ""}}}).plan.walk.wide;
  };
  EXPECT_FALSE(is_wide(1'000'000'000));
  EXPECT_TRUE(is_wide(std::int64_t{1} << 30));
}

TEST(KernelCompilation, SpillsNothing) {
  if (!cuda::has_compiler()) GTEST_SKIP() << "there is no NVRTC";
  std::vector<Arrangement> tests = chosen_arrangements();
  tests.insert(tests.end(), {
                                {gelu, {4096}, {bfloat16, "a"}, {{bfloat16, "a"}}},
                                {pow, {4096}, {complex128, "a"}, {{complex128, "a"}, {float64, "a"}}},
                                {remainder, {4096}, {float32, "a"}, {{float32, "a"}, {int64, "a"}}},
                                {std::nullopt, {1 << 16, 1 << 16}, {float8_e4m3fn, "ab"}, {{bfloat16, "ba"}}},
                            });
  for (const Arrangement& test : tests) {
    for (const int architecture : {80, 90}) {
      const cuda::Compilation compiled = cuda::compile(planned(test).source, architecture);
      EXPECT_EQ(compiled.spill_bytes, 0) << test.name();
      // Only the library's reduction of huge angles has an array that cannot be in registers.
      EXPECT_LE(compiled.stack_bytes, test.operation == pow ? 64 : 0) << test.name();
      EXPECT_EQ(compiled.log.find("warning"), std::string::npos) << compiled.log;
    }
  }
}

}  // namespace
}  // namespace tilewave::test
