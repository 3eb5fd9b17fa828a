#include "cuda/launch/fusion/overlap_add.hpp"

#include <random>

#include "cuda/runtime/compiler.hpp"
#include "fusion/graph_check.hpp"

namespace tilewave::test {
namespace {

using OverlapAdd = OnEachDevice;
INSTANTIATE_ON_EACH_DEVICE(OverlapAdd);

GraphCase summed(const GraphInput& frames, std::int64_t axis, std::int64_t hop, std::int64_t start,
                 std::int64_t length, const Arrangement& result = {}) {
  return {{frames},
          [=](const Values& in) -> Values { return {overlap_add(in[0], axis, hop, start, length)}; },
          1,
          result};
}

TEST_P(OverlapAdd, SumsAlignedFramesOverSeveralTiles) {
  EXPECT_TRUE(works(summed({DType::float32, {2, 60, 400}}, 1, 160, -200, 9440)));
}

TEST_P(OverlapAdd, LeavesZerosBeforeBetweenAndAfterTheFrames) {
  EXPECT_TRUE(works(summed({DType::complex128, {4, 3}}, 0, 5, 2, 30)));
}

TEST_P(OverlapAdd, RunsAcrossInterleavedRows) {
  EXPECT_TRUE(works(summed({DType::float32, {2, 9, 11, 300}}, 1, 1, 0, 19)));
}

TEST_P(OverlapAdd, DividesByTheSumOfTheWeightsInTheSameKernel) {
  const auto mean = [](const Values& in) -> Values {
    return {overlap_add(in[0], 1, 8, -4, 72) / overlap_add(in[1] * in[1], 0, 8, -4, 72)};
  };
  for (const Arrangement& arrangement : {Arrangement{}, Arrangement{.transposed = true}}) {
    EXPECT_TRUE(works(
        {{{DType::float32, {8, 10, 32}, arrangement}, {DType::float32, {10, 32}}}, mean, 3, arrangement}));
  }
}

TEST_P(OverlapAdd, TakesRandomLayouts) {
  constexpr DType types[] = {DType::float32, DType::float64, DType::complex64, DType::complex128};
  constexpr Arrangement arrangements[] = {
      {}, {}, {.transposed = true}, {.step = -2}, {.gap = 4, .offset = 4}, {.offset = 1}};
  for (int seed = 0; seed < (GetParam().is_cpu() ? 200 : is_quick() ? 30 : 3); ++seed) {
    std::mt19937 random(seed);
    const std::int64_t unit = 1 << random() % 3;
    const auto up_to = [&](int most) { return 1 + static_cast<std::int64_t>(random() % most); };
    const Dims shape{up_to(3), up_to(12), unit * up_to(9), up_to(2) == 1 ? 1 : unit * up_to(3)};
    const std::int64_t hop = unit * up_to(6);
    const GraphInput frames{types[random() % 4], shape, arrangements[random() % 6]};
    ASSERT_TRUE(works(summed(frames, 1, hop, unit * (up_to(2) - 2) * (shape[2] > unit), unit * up_to(60),
                             arrangements[random() % 6])))
        << seed;
  }
}

TEST(OverlapAddKernel, SpillsNothingWithEitherIndex) {
  if (is_emulated() || !cuda::has_compiler()) GTEST_SKIP() << "this needs the real NVRTC";
  for (const std::int64_t frames : {100, 100'000'000}) {
    const fusion::OverlapAddProblem problem{Layout::contiguous(DType::float32, {3, frames, 400}),
                                            Layout::contiguous(DType::float32, {3, frames * 160}), 160, -200};
    const cuda::OverlapAddLaunch launch(fusion::OverlapWalk(problem), 16);
    EXPECT_EQ(launch.run, 4);
    EXPECT_EQ(cuda::compile(launch.source, 80).stack_bytes, 0);
  }
}

}  // namespace
}  // namespace tilewave::test
