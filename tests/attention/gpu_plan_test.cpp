// What the GPU's planner chooses, and that the real compiler fits its kernels into their registers.
#include <gtest/gtest.h>

#include <random>
#include <set>

#include "cuda/launch/attention/kernel_source.hpp"
#include "cuda/launch/attention/program.hpp"
#include "cuda/runtime/compiler.hpp"
#include "support/gpu.hpp"

namespace tilewave::test {
namespace {

using namespace attention_plan;
using enum DType;

constexpr GpuDescription hopper{};
constexpr GpuDescription ampere{80, 108, 163 * 1024, 164 * 1024};
constexpr GpuDescription small_ampere{86, 84, 99 * 1024, 100 * 1024};

/// Of dense arrays, with four sequences of 32 heads in groups of four.
Problem problem_for(DType type, int dim, std::int64_t queries, std::int64_t keys, Form form = Form::dense,
                    std::optional<DType> mask_type = {}) {
  Problem problem{{Device::cuda(), type, form, dim, dim, mask_type}, 4, 32, 8, queries, keys, 64, 16};
  const std::int64_t row = dim * size_of(type);
  problem.q = problem.out = {32 * queries * row, queries * row, row, size_of(type)};
  problem.k = problem.v = {8 * keys * row, keys * row, row, size_of(type)};
  if (mask_type) problem.mask = {.row = keys * size_of(*mask_type), .column = size_of(*mask_type)};
  return problem;
}

TEST(AttentionPlanner, EveryTilingFitsSharedMemory) {
  for (const GpuDescription& gpu : {hopper, ampere, small_ampere}) {
    for (const DType type : {bfloat16, float32}) {
      for (int dims = 0; dims < 32 * 32; ++dims) {
        for (const int queries : {1, 8, 16, 1000}) {
          Problem problem = problem_for(type, 16 + dims / 32 * 16, queries, 1000);
          problem.value_dim = 16 + dims % 32 * 16;
          const GpuPlan plan = choose_gpu_plan(problem, {}, gpu);
          const AttentionTiling& tiling = plan.tiling;
          ASSERT_LE(plan.shared_bytes(), gpu.shared_bytes_per_block);
          ASSERT_GE(std::min(tiling.warp_rows(), tiling.keys), 16);
        }
      }
    }
  }
}

TEST(AttentionPlanner, FewQueriesHaveOneKernelForAllLengthsAndBatches) {
  for (const int queries : {1, 4, 16}) {
    std::set<std::string> sources;
    for (std::int64_t keys = queries + 1; keys < 200000; keys += keys / 2 + 1) {
      for (const std::int64_t batch : {1, 7, 300}) {
        Problem problem = problem_for(bfloat16, 64, queries, keys);
        problem.batch = batch;
        sources.insert(
            cuda::attention_source(cuda::config_of(problem, choose_gpu_plan(problem, {}, hopper), {})).text);
      }
    }
    EXPECT_EQ(sources.size(), 1U) << queries;
  }
}

TEST(AttentionPlanner, SplitsAreOnesThatTheKernelAndTheGpuHave) {
  std::mt19937 random(3);
  const auto length = [&](int bits) { return 1 + random() % (1 << random() % bits); };
  for (int trial = 0; trial < 3000; ++trial) {
    const GpuDescription& gpu = trial % 2 == 0 ? hopper : small_ampere;
    Problem problem = problem_for(trial % 3 == 0 ? float32 : float16, 8 * static_cast<int>(length(7)),
                                  length(12), length(18));
    problem.batch = length(6);
    const GpuPlan plan = choose_gpu_plan(problem, {}, gpu);
    const bool has_clusters = gpu.architecture == 90 && !plan.tiling.uses_warpgroups();
    ASSERT_LE(plan.split.blocks, has_clusters ? KeySplit::most_blocks : 1);
    ASSERT_LE(plan.teams, plan.tiling.most_teams());
    ASSERT_LE(plan.shared_bytes(), gpu.shared_bytes_per_block);
    ASSERT_EQ(plan.blocks % plan.split.blocks, 0);
  }
}

TEST(AttentionPlanner, SmallProblemsTakeOneLaunchOnManyMultiprocessors) {
  for (Problem problem :
       {problem_for(bfloat16, 128, 1, 4096), problem_for(bfloat16, 64, 32, 512, Form::dense, bfloat16)}) {
    problem.batch = 1;
    const GpuPlan plan = choose_gpu_plan(problem, {}, hopper);
    const cuda::AttentionProgram program(problem, plan, {});
    EXPECT_EQ(program.survey_blocks() + program.merge_blocks(), 0) << plan.describe();
    EXPECT_GE(plan.blocks, 32) << plan.describe();
  }
}

TEST(AttentionPlanner, TensorCopiesNeedAlignedRowsAndPages) {
  const auto uses_warpgroups = [](const Problem& problem, Alignments alignments = {}) {
    return choose_gpu_plan(problem, alignments, hopper).tiling.uses_warpgroups();
  };
  Problem problem = problem_for(bfloat16, 64, 1000, 1000, Form::paged);
  EXPECT_TRUE(uses_warpgroups(problem));
  EXPECT_FALSE(uses_warpgroups(problem, {.v = 8}));
  EXPECT_FALSE(uses_warpgroups(problem_for(bfloat16, 60, 1000, 1000)));
  problem.page_size = 12;
  EXPECT_FALSE(uses_warpgroups(problem));
}

TEST(AttentionPlanner, WorkspaceDoesNotGrowWithTheKeys) {
  for (const int queries : {1, 100, 10000}) {
    const Problem problem = problem_for(bfloat16, 128, queries, 1 << 24);
    EXPECT_LE(cuda::AttentionProgram(problem, choose_gpu_plan(problem, {}, hopper), {}).workspace_bytes(),
              40U << 20);
  }
}

struct Compiled {
  const char* name;
  Problem problem;
  GpuDescription gpu = hopper;
  int stack_bytes = 0;
};

std::ostream& operator<<(std::ostream& out, const Compiled& kernel) { return out << kernel.name; }

class CompiledAttention : public testing::TestWithParam<Compiled> {};

TEST_P(CompiledAttention, HasNoSpillsOrWarnings) {
  if (is_emulated() || !cuda::has_compiler()) GTEST_SKIP() << "this needs the real NVRTC";
  const auto& [name, problem, gpu, stack_bytes] = GetParam();
  const GpuPlan plan = choose_gpu_plan(problem, {}, gpu);
  const attention_kernel::Config config = cuda::config_of(problem, plan, {});
  std::vector sources{cuda::attention_source(config)};
  if (config.has_mask) sources.push_back(cuda::survey_source(config));
  if (plan.split.merged > 1) sources.push_back(cuda::merge_source(config));
  for (const cuda::KernelSource& source : sources) {
    const cuda::Compilation result = cuda::compile(source, gpu.architecture);
    EXPECT_LE(result.stack_bytes, stack_bytes) << plan.describe() << '\n' << result.log;
    // The assembler reports serialised wgmma and an ignored setmaxnreg by numbers that start so.
    for (const char* word : {"warning", "C75"})
      EXPECT_EQ(result.log.find(word), std::string::npos) << result.log;
  }
}

const Compiled compiled[] = {
    {"Prefill64", problem_for(bfloat16, 64, 4096, 4096)},
    {"Prefill128", problem_for(bfloat16, 128, 4096, 4096)},
    {"Prefill256", problem_for(float16, 256, 4096, 4096)},
    {"Patches", problem_for(float16, 72, 48, 197)},
    {"Masked64", problem_for(bfloat16, 64, 4096, 4096, Form::dense, boolean)},
    {"Masked128", problem_for(bfloat16, 128, 4096, 4096, Form::dense, boolean)},
    {"Biased128", problem_for(bfloat16, 128, 4096, 4096, Form::dense, float32)},
    {"OddBiased128", problem_for(bfloat16, 128, 4096, 4095, Form::dense, float32)},
    {"Packed80", problem_for(bfloat16, 80, 4096, 4096, Form::packed)},
    {"Paged256", problem_for(bfloat16, 256, 4096, 4096, Form::paged)},
    {"PagedDecode", problem_for(bfloat16, 128, 1, 4096, Form::paged)},
    // The nearest shapes that spill nothing are 7% and 10% slower than these two.
    {"Short32", problem_for(bfloat16, 32, 12, 49), hopper, 32},
    {"Floats64", problem_for(float32, 64, 4096, 4096), hopper, 32},
    {"AmperePrefill128", problem_for(bfloat16, 128, 4096, 4096), ampere},
    {"AmpereMasked64", problem_for(float16, 64, 4096, 4096, Form::dense, boolean), ampere},
    {"AmperePrefill512", problem_for(float16, 512, 4096, 4096), ampere},
    {"AmpereFloatDecode", problem_for(float32, 128, 1, 4096), ampere},
};

INSTANTIATE_TEST_SUITE_P(Spread, CompiledAttention, testing::ValuesIn(compiled),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace tilewave::test
