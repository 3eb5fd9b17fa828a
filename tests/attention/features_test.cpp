#include "attention/trial.hpp"
#include "cuda/runtime/kernel.hpp"

namespace tilewave::test {
namespace {

void try_random_features(Device device, unsigned seed, int signatures, int variations, double work) {
  std::mt19937 random(seed);
  for (int round = 0; round < signatures; ++round) {
    const AttentionTrial signature = random_signature(random);
    for (int variation = 0; variation < variations; ++variation)
      EXPECT_TRUE(passes(varied(signature, random, work), device));
  }
}

TEST_P(Attention, RandomFeaturesAtSmallSizes) {
  try_random_features(device(), 1, by_device(300, 3, 2), by_device(1, 4, 2), 1e6);
}

TEST_P(Attention, RandomFeaturesOverSeveralTiles) {
  try_random_features(device(), 2, by_device(60, 3, 1), by_device(1, 4, 2), by_device(3e7, 6e7, 1e7));
}

TEST_P(Attention, LengthsRoundEveryTileEdge) {
  using Edges = std::vector<int>;
  const Edges all{8, 16, 32, 48, 64, 96, 128, 176, 192, 256};
  for (const int edge : by_device(all, all, Edges{128})) {
    for (const int length : {edge - 1, edge, edge + 1}) {
      AttentionTrial trial{.type = by_device(DType::float32, DType::bfloat16, DType::bfloat16),
                           .queries = length,
                           .keys = 2 * edge - length};
      EXPECT_TRUE(passes(trial, device()));
      trial.options.causal = length == edge ? Causal::top_left : Causal::bottom_right;
      EXPECT_TRUE(passes(trial, device()));
    }
  }
}

TEST_P(Attention, EveryUsualHeadDimension) {
  using Dimensions = std::vector<std::pair<int, int>>;
  const Dimensions all{{32, 32},   {40, 40},   {72, 72},   {80, 80},
                       {128, 128}, {192, 128}, {256, 256}, {512, 512}};
  for (const auto& [key_dim, value_dim] : by_device(all, all, Dimensions{{40, 72}})) {
    EXPECT_TRUE(passes({.type = DType::float16,
                        .heads = 2,
                        .queries = 70,
                        .keys = 150,
                        .key_dim = key_dim,
                        .value_dim = value_dim},
                       device()));
  }
}

TEST_P(Attention, FewQueriesOverManyKeys) {
  for (const Form form : {Form::dense, Form::paged, Form::packed}) {
    for (const int queries : {1, 3}) {
      EXPECT_TRUE(passes({.type = DType::bfloat16,
                          .form = form,
                          .batch = 2,
                          .heads = 8,
                          .kv_heads = 2,
                          .queries = queries,
                          .keys = by_device(5000, 5000, 1200),
                          .options = {Causal::bottom_right},
                          .sinks_type = DType::float32,
                          .has_lengths = true},
                         device()));
    }
  }
}

TEST_P(Attention, LongSumsKeepFloat32Accuracy) {
  EXPECT_TRUE(passes({.queries = 9, .keys = by_device(40000, 40000, 2000)}, device()));
}

TEST_P(Attention, ManyShortSequences) {
  for (const int length : {4, 49}) {
    EXPECT_TRUE(passes({.type = DType::bfloat16,
                        .batch = by_device(37, 37, 5),
                        .heads = 3,
                        .kv_heads = 3,
                        .queries = length,
                        .keys = length},
                       device()));
  }
}

TEST_P(Attention, ResultsRepeatBitForBit) {
  const AttentionTrial trial{.type = DType::bfloat16, .heads = 8, .kv_heads = 2, .keys = 3000};
  const AttentionValues values = values_of(trial);
  const AttentionResults first = run(trial, values, device());
  const AttentionResults second = run(trial, values, device());
  EXPECT_EQ(first.out, second.out);
  EXPECT_EQ(first.lse, second.lse);
}

using GpuAttention = GpuTest;

TEST_F(GpuAttention, GeneratingTokensCompilesNothingAfterTheFirstFew) {
  constexpr std::int64_t tokens = 2000;
  constexpr std::int64_t dim = 64;
  constexpr std::uint16_t one = 0x3F80;
  const DeviceArray<std::uint16_t> ones(std::vector<std::uint16_t>(3 * 2 * tokens * dim, one));
  const auto array = [&](const DeviceArray<std::uint16_t>& memory, const Dims& shape) {
    return View{Layout::contiguous(DType::bfloat16, shape, Device::cuda()), memory.data()};
  };
  const DeviceArray<std::uint16_t> out(3 * 8 * dim);
  std::int64_t loaded = 0;
  for (std::int64_t length = 1; length <= tokens; length += length > 8 && is_emulated() ? 181 : 1) {
    const std::int64_t batch = 1 + length % 3;
    const View cache = array(ones, {batch, 2, length, dim});
    attention(array(ones, {batch, 8, 1, dim}), cache, cache, array(out, {batch, 8, 1, dim}),
              {Causal::bottom_right});
    if (length == 8) loaded = cuda::kernels_loaded();
  }
  EXPECT_EQ(out.to_vector(), std::vector<std::uint16_t>(out.size(), one));
  EXPECT_EQ(cuda::kernels_loaded(), loaded);
}

}  // namespace
}  // namespace tilewave::test
