#include <random>

#include "cpu/matmul/executor.hpp"
#include "elementwise/targets.hpp"
#include "matmul/random_trial.hpp"

namespace tilewave::test {
namespace {

/// Plans anew, so that it sees the instruction set in force, and without slices.
testing::AssertionResult passes_afresh(const Trial& trial) {
  const TrialArrays arrays(trial, Device::cpu());
  const auto bytes = [](const TrialArray& array) { return static_cast<std::byte*>(array.view().data); };
  cpu::make_matmul_executor(arrays.problem(), {})
      ->run(bytes(arrays.a), bytes(arrays.b), nullptr, bytes(arrays.out), {});
  return arrays.is_right();
}

TEST(CpuMatmul, EveryRegisterTileOfEveryInstructionSet) {
  on_every_target([] {
    for (const DType type : {DType::float32, DType::float64}) {
      for (int rows = 1; rows <= 9; ++rows) {
        for (int columns = 1; columns <= 65; ++columns) {
          Trial trial = dense_trial(type, rows, columns, 3);
          trial.b.pitch_multiple = trial.out.pitch_multiple = 67;
          ASSERT_TRUE(passes_afresh(trial));
        }
      }
    }
  });
}

TEST(CpuMatmul, EveryMethodOfEveryInstructionSet) {
  on_every_target([] {
    for (const DType type : {DType::float32, DType::float64}) {
      for (int rows = 1; rows <= 7; ++rows) {
        for (int columns = 8; columns <= 11; ++columns) {
          Trial dots = dense_trial(type, rows, columns, 300 + rows * columns);
          dots.b.transposed = true;
          ASSERT_TRUE(passes_afresh(dots));
        }
      }
      for (const int rows : {7, 8, 9, 20}) ASSERT_TRUE(passes_afresh(dense_trial(type, rows, 333, 70)));
      ASSERT_TRUE(passes_afresh(dense_trial(type, 8, 3000, 100)));
      ASSERT_TRUE(passes_afresh(dense_trial(type, 50, 7, 20)));
      ASSERT_TRUE(passes_afresh(dense_trial(type, 40, 301, 90)));
    }
  });
}

TEST(CpuMatmul, SweepsLeaveRaggedColumnsAndDepthsToTiles) {
  for (const DType type : {DType::float32, DType::float64, DType::bfloat16, DType::float16}) {
    for (int rows = 1; rows <= 3; ++rows) {
      for (const auto& [columns, depth] : {std::pair{4096, 13}, {2047, 8}, {271, 61}, {144, 519}}) {
        const Trial trial = dense_trial(type, rows, columns, depth);
        const auto executor = cpu::make_matmul_executor(TrialArrays(trial, Device::cpu()).problem(), {});
        EXPECT_TRUE(executor->describe().starts_with("sweeps")) << trial;
        on_every_target([&] { ASSERT_TRUE(passes_afresh(trial)); });
      }
    }
  }
}

TEST(CpuMatmul, DotProductsOfEveryDepth) {
  on_every_target([] {
    for (const DType type : {DType::float32, DType::float64, DType::bfloat16}) {
      for (int depth = 1; depth <= 150; ++depth)
        ASSERT_TRUE(passes_afresh(dense_trial(type, 1, 1, depth, {5})));
      ASSERT_TRUE(passes_afresh(dense_trial(type, 1, 1, 100003)));
    }
  });
}

TEST(CpuMatmul, RandomShapesLayoutsAndTypes) {
  std::mt19937 random(7);
  for (int round = 0; round < 1500; ++round) ASSERT_TRUE(passes(random_trial(random, 200000), Device::cpu()));
  for (int round = 0; round < 100; ++round) ASSERT_TRUE(passes(random_trial(random, 8000000), Device::cpu()));
}

TEST(CpuMatmul, SeveralBlocksInEachDirection) {
  for (const DType type : {DType::float32, DType::bfloat16}) {
    Trial trial = dense_trial(type, 530, 70, 1100);
    trial.a.transposed = true;
    EXPECT_TRUE(passes(trial, Device::cpu()));
    EXPECT_TRUE(passes(dense_trial(type, 35, 1100, 1100), Device::cpu()));
    EXPECT_TRUE(passes(dense_trial(type, 2, 9000, 50), Device::cpu()));
    EXPECT_TRUE(passes(dense_trial(type, 300, 1, 4096 * 2 + 1), Device::cpu()));
  }
}

TEST(CpuMatmul, BitsDoNotDependOnTheNumberOfThreads) {
  const int usual = num_threads();
  for (const Trial& trial :
       {dense_trial(DType::float32, 150, 170, 300), dense_trial(DType::float32, 9, 20, 100000),
        dense_trial(DType::float32, 1, 1, 3000000), dense_trial(DType::float32, 3, 2999, 333),
        dense_trial(DType::float32, 7, 9, 8, {3000})}) {
    const TrialArrays arrays(trial, Device::cpu());
    set_num_threads(1);
    arrays.multiply();
    const std::vector<double> alone = arrays.out.read();
    const TrialArrays again(trial, Device::cpu());
    set_num_threads(5);
    again.multiply();
    EXPECT_TRUE(again.is_right());
    EXPECT_EQ(again.out.read(), alone) << trial;
  }
  set_num_threads(usual);
}

}  // namespace
}  // namespace tilewave::test
