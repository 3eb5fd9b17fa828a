// Each GPU kernel under a chosen plan, and the sizes at which the plan changes.
#include <algorithm>
#include <numeric>

#include "attention/trial.hpp"
#include "cuda/launch/attention/executor.hpp"
#include "cuda/runtime/device.hpp"

namespace tilewave::test {
namespace {

using namespace attention_plan;
using enum DType;
using enum AttentionMethod;

struct KernelTrial {
  const char* name;
  AttentionMethod method;
  int rows;  ///< Of the tile that the trial is meant to get.
  KeySplit split;
  AttentionTrial trial;
};

std::ostream& operator<<(std::ostream& out, const KernelTrial& kernel) { return out << kernel.name; }

Runner following(const cuda::AttentionPlanner& planner) {
  return
      [=](const AttentionInputs& inputs, const AttentionOutputs& outputs, const AttentionOptions& options) {
        cuda::make_attention_executor(0, planner)
            ->run(problem_of(inputs, outputs, options), addresses_of(inputs, outputs), {});
      };
}

/// Plans for two multiprocessors, so that small trials give each block several pieces of work. Unless it
/// `is_exact`, it takes the nearest plan that the arrays allow.
Runner runner_of(AttentionMethod method, int rows, KeySplit split = {}, bool is_exact = true) {
  GpuDescription gpu = cuda::describe_device(0);
  gpu.multiprocessors = 2;
  return following([=](const Problem& problem, Alignments alignments) {
    GpuChoice choice{warp_tiling(problem, rows, gpu), static_cast<int>(problem.group()), split};
    // Biases need no survey, so split trials go without.
    choice.surveys = problem.mask_type && (problem.mask_type == boolean || split.count() == 1);
    if (method == warpgroups && suits_warpgroups(problem, alignments, gpu)) {
      choice.tile_heads = std::gcd(choice.tile_heads, 64);
      const bool streams = streams_biases(problem, alignments, choice.tile_heads);
      const std::vector<TileShape> shapes = warpgroup_shapes(problem, streams);
      const auto shape = std::ranges::find(shapes, rows, &TileShape::rows);
      choice.tiling = warpgroup_tiling(problem, shape != shapes.end() ? *shape : shapes[0], streams);
    }
    choice.split.teams = std::min(split.teams, choice.tiling.most_teams());
    if (gpu_plan_for(problem, choice, gpu).shared_bytes() > gpu.shared_bytes_per_block) choice.split = {};
    if (gpu.architecture != 90) choice.split.blocks = 1;
    const GpuPlan plan = gpu_plan_for(problem, choice, gpu);
    EXPECT_TRUE(!is_exact || (plan.tiling.method == method && plan.tiling.rows == rows)) << plan.describe();
    return plan;
  });
}

constexpr AttentionOptions causal{Causal::bottom_right};

// clang-format off
const KernelTrial kernel_trials[] = {
    {"WarpgroupsOnManyWorks", warpgroups, 128, {},
     {.type = bfloat16, .batch = 2, .heads = 2, .kv_heads = 2, .queries = 200, .keys = 270, .key_dim = 16,
      .value_dim = 80, .options = causal, .has_lengths = true}},
    {"ThreeWarpgroupsOnSharedTiles", warpgroups, 192, {},
     {.type = float16, .heads = 12, .kv_heads = 1, .queries = 45, .keys = 250, .key_dim = 24, .value_dim = 24,
      .mask_type = boolean, .pattern = Pattern::blocks, .mask_broadcasts = 3, .q = Arrangement::heads_inside}},
    {"WarpgroupsOnSplitPages", warpgroups, 128, {.merged = 2},
     {.type = bfloat16, .form = Form::paged, .batch = 2, .heads = 4, .queries = 20, .keys = 400, .key_dim = 32,
      .value_dim = 32, .options = {.window_left = 300, .softcap = 3}, .sinks_type = bfloat16, .page_size = 24}},
    {"WarpgroupsOnPackedSequences", warpgroups, 128, {},
     {.type = float16, .form = Form::packed, .batch = 3, .heads = 2, .queries = 150, .keys = 140, .key_dim = 16,
      .value_dim = 176, .options = causal, .sinks_type = float32}},
    {"WarpgroupsOnBiases", warpgroups, 128, {},
     {.type = bfloat16, .batch = 2, .queries = 140, .keys = 301, .key_dim = 16, .value_dim = 16,
      .mask_type = bfloat16, .pattern = Pattern::blocks}},
    {"WarpgroupsOnStreamedBiases", warpgroups, 128, {},
     {.type = bfloat16, .batch = 2, .heads = 2, .queries = 200, .keys = 408, .key_dim = 16, .value_dim = 80,
      .mask_type = bfloat16, .pattern = Pattern::blocks, .mask_broadcasts = 1}},
    {"TallWarps", warps, 128, {},
     {.type = float16, .heads = 2, .queries = 70, .keys = 140, .key_dim = 40, .value_dim = 20,
      .options = {.causal = Causal::top_left, .window_left = 30}}},
    {"WarpsOnSplitFloats", warps, 64, {.blocks = 2, .merged = 2},
     {.queries = 40, .keys = 150, .key_dim = 9, .value_dim = 150, .mask_type = boolean, .sinks_type = float32}},
    {"LoneWarpsOnALongMask", warps, 16, {},
     {.type = bfloat16, .batch = 3, .heads = 3, .queries = 2, .keys = 1500, .key_dim = 16, .value_dim = 16,
      .mask_type = boolean, .pattern = Pattern::blocks}},
    {"LoneWarpsOnManySplits", warps, 16, {.teams = 2, .merged = 10},
     {.type = bfloat16, .form = Form::packed, .batch = 40, .keys = 70, .key_dim = 16, .value_dim = 16}},
    {"LoneWarpsJoinedInACluster", warps, 16, {.teams = 3, .blocks = 4},
     {.type = float16, .form = Form::paged, .batch = 2, .heads = 3, .queries = 2, .keys = 500, .key_dim = 16,
      .value_dim = 22, .options = causal, .sinks_type = float32}},
};
// clang-format on

class GpuAttentionKernel : public GpuTest, public testing::WithParamInterface<KernelTrial> {};

TEST_P(GpuAttentionKernel, MatchesThePlainFormula) {
  const KernelTrial& kernel = GetParam();
  if (kernel.method == warpgroups && cuda::describe_device(0).architecture != 90)
    GTEST_SKIP() << "it needs sm_90";
  EXPECT_TRUE(passes(kernel.trial, Device::cuda(), runner_of(kernel.method, kernel.rows, kernel.split)));
}

INSTANTIATE_TEST_SUITE_P(Kernels, GpuAttentionKernel, testing::ValuesIn(kernel_trials),
                         testing::PrintToStringParamName());

using GpuAttentionPeaks = GpuTest;

TEST_F(GpuAttentionPeaks, FollowScoresThatJumpFromStepToStep) {
  AttentionTrial trial = kernel_trials[0].trial;
  trial.options = {};
  AttentionValues values = values_of(trial);
  // Powers of two keep the keys exact in their type. The last overflows any exponential of a stale peak.
  for (std::size_t i = 0; i < values.k.data.size(); ++i) {
    const std::size_t key = i / trial.key_dim % trial.keys;
    values.k.data[i] *= key < 128 ? 1 : key < 256 ? 4 : 128;
  }
  EXPECT_TRUE(passes(trial, values, Device::cuda(), runner_of(warpgroups, 128)));
}

class RealGpuAttention : public GpuTest {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_GPU();
    if (is_emulated()) GTEST_SKIP() << "it is too large for the emulator";
  }
};

class RealGpuAttentionSweep : public RealGpuAttention, public testing::WithParamInterface<int> {};

TEST_P(RealGpuAttentionSweep, RandomFeaturesUnderEveryKindOfPlan) {
  std::mt19937 random(100 + GetParam());
  const AttentionTrial signature = random_signature(random);
  for (const int splits : {1, 3}) {
    const AttentionTrial trial = varied(signature, random, 6e7);
    const int rows = 16 << GetParam() % 4;
    EXPECT_TRUE(passes(trial, Device::cuda(),
                       runner_of(warpgroups, rows < 64 ? 128 : 192, {.merged = splits}, false)));
    EXPECT_TRUE(passes(trial, Device::cuda(),
                       runner_of(warps, rows, {splits, splits, splits > 1 ? 1 + GetParam() / 8 : 1}, false)));
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RealGpuAttentionSweep, testing::Range(0, 16));

TEST_F(RealGpuAttention, BothSidesOfEveryChangeOfTile) {
  for (const int queries : {4, 5, 8, 9, 16, 17, 32, 33, 48, 49, 512, 513}) {
    for (const int keys : {1, 32, 33, 128, 129, 208, 209}) {
      const AttentionTrial trial{
          .type = bfloat16, .heads = 4, .queries = queries, .keys = keys, .key_dim = 16, .value_dim = 16};
      EXPECT_TRUE(passes(trial, Device::cuda()));
    }
  }
}

TEST_F(RealGpuAttention, BothSidesOfEveryChangeOfHeadDimension) {
  for (const int dim : {64, 72, 96, 104, 128, 136, 160, 168, 256, 264}) {
    const AttentionTrial trial{
        .type = float16, .queries = 130, .keys = 300, .key_dim = dim, .value_dim = dim, .options = causal};
    EXPECT_TRUE(passes(trial, Device::cuda()));
  }
}

TEST_F(RealGpuAttention, AnIdentityMaskOfMoreThanTwoBillionEntriesGivesTheValues) {
  constexpr std::int64_t length = 46400;
  constexpr std::int64_t dim = 64;
  std::vector<std::uint8_t> identity(length * length);
  for (std::int64_t row = 0; row < length; ++row) identity[row * length + row] = 1;
  // Halves between 0.5 and 1.
  std::vector<std::uint16_t> values(length * dim);
  std::mt19937 random(5);
  for (std::uint16_t& value : values) value = 0x3800 + random() % 0x400;
  const DeviceArray mask(identity);
  const DeviceArray v(values);
  const DeviceArray<std::uint16_t> out(values.size());
  const Layout rows = Layout::contiguous(float16, {length, dim}, Device::cuda());
  const ConstView all{rows, v.data()};
  attention(
      {all, all, all, ConstView{Layout::contiguous(boolean, {length, length}, Device::cuda()), mask.data()}},
      {View{rows, out.data()}});
  EXPECT_TRUE(out.to_vector() == values);
}

using GpuAttentionBatch = GpuTest;

TEST_F(GpuAttentionBatch, IsHalvedUntilALaunchCanNumberItsWork) {
  const Runner runner = following([](const Problem& problem, Alignments alignments) {
    GpuPlan plan = choose_gpu_plan(problem, alignments, cuda::describe_device(0));
    if (problem.batch > 2) plan.works = most_works + 1;
    return plan;
  });
  const AttentionTrial trial{.type = bfloat16,
                             .batch = 5,
                             .heads = 3,
                             .queries = 2,
                             .keys = 20,
                             .key_dim = 16,
                             .value_dim = 16,
                             .mask_type = boolean,
                             .has_lengths = true};
  EXPECT_TRUE(passes(trial, Device::cuda(), runner));
}

}  // namespace
}  // namespace tilewave::test
