#include <random>

#include "cpu/matmul/executor.hpp"
#include "elementwise/targets.hpp"
#include "matmul/random_trial.hpp"
#include "support/emulated_amx.hpp"

namespace tilewave::test {
namespace {

/// Returns whether the plan used one of the kernels.
bool multiply_with(cpu::SlicedKernels kernels, const TrialArrays& arrays) {
  const auto bytes = [](const TrialArray& array) { return static_cast<std::byte*>(array.view().data); };
  const auto executor = cpu::make_matmul_executor(arrays.problem(), kernels);
  executor->run(bytes(arrays.a), bytes(arrays.b), nullptr, bytes(arrays.out), {});
  return executor->describe().find("bfloat16") != std::string::npos;
}

bool multiply_on_amx(const TrialArrays& arrays) { return multiply_with({.amx = amx_or_emulation()}, arrays); }

TEST(AmxMatmul, EverySlicingOfEveryInstructionSet) {
  on_every_target([] {
    for (const DType type : {DType::bfloat16, DType::float16, DType::float32}) {
      for (const bool transposed : {false, true}) {
        Trial trial = dense_trial(type, 207, 209, 125);
        trial.a.transposed = trial.b.transposed = transposed;
        trial.out.type = DType::float32;
        const TrialArrays arrays(trial, Device::cpu());
        EXPECT_TRUE(multiply_on_amx(arrays));
        EXPECT_TRUE(arrays.is_right());
      }
    }
  });
}

TEST(AmxMatmul, RandomShapesLayoutsAndTypes) {
  std::mt19937 random(8);
  for (int sliced = 0, round = 0; sliced < 25; ++round) {
    ASSERT_LT(round, 2000);
    const Trial trial = random_trial(random, 3e6);
    if (std::min({trial.rows, trial.columns, trial.depth}) < 8) continue;
    const TrialArrays arrays(trial, Device::cpu());
    if (!multiply_on_amx(arrays)) continue;
    ++sliced;
    ASSERT_TRUE(arrays.is_right());
  }
}

TEST(AmxMatmul, DeepSumsAreMoreAccurateThanPlainOnes) {
  const TrialArrays arrays(dense_trial(DType::float32, 128, 128, 1100), Device::cpu());
  ASSERT_TRUE(multiply_on_amx(arrays));
  EXPECT_LT(arrays.error_over_plain_float32(), 1);
}

TEST(AmxMatmul, BitsDoNotDependOnTheNumberOfThreads) {
  const int usual = num_threads();
  const TrialArrays arrays(dense_trial(DType::bfloat16, 270, 250, 4100), Device::cpu());
  std::vector<double> results[2];
  for (const int index : {0, 1}) {
    set_num_threads(1 + 4 * index);
    EXPECT_TRUE(multiply_on_amx(arrays));
    results[index] = arrays.out.read();
  }
  set_num_threads(usual);
  EXPECT_TRUE(results[0] == results[1]);
  EXPECT_TRUE(arrays.is_right());
}

TEST(AmxMatmul, TheIdentityChangesNoBit) {
  TrialArrays arrays(dense_trial(DType::float32, 160, 160, 160), Device::cpu());
  arrays.b.fill([](std::int64_t index) { return index % 161 == 0 ? 1 : 0; });
  ASSERT_TRUE(multiply_on_amx(arrays));
  EXPECT_EQ(arrays.out.read(), arrays.a.read());
}

void check_numbers_without_slices(cpu::SlicedKernels kernels, DType type) {
  const std::pair<double, double> pairs[] = {{HUGE_VAL, 1},      {NAN, 1},           {0x1.FEp127, 0.5},
                                             {0x1p-130, 0x1p50}, {0x1p50, 0x1p-130}, {0x1p-66, 0x1p-66}};
  for (const bool transposed : {false, true}) {
    for (const auto& pair : pairs) {
      Trial trial = dense_trial(type, 160, 160, 128);
      trial.b.transposed = transposed;
      trial.out.type = DType::float32;
      TrialArrays arrays(trial, Device::cpu());
      arrays.a.fill([&](std::int64_t index) { return index == 160 * 128 - 1 ? pair.first : 0; });
      arrays.b.fill([&](std::int64_t /*index*/) { return pair.second; });
      ASSERT_TRUE(multiply_with(kernels, arrays));
      EXPECT_TRUE(arrays.is_right()) << pair.first;
    }
  }
}

TEST(AmxMatmul, NumbersWithoutSlicesGiveThePlainResult) {
  for (const DType type : {DType::bfloat16, DType::float32})
    check_numbers_without_slices({.amx = amx_or_emulation()}, type);
}

class PairsMatmul : public testing::Test {
 protected:
  void SetUp() override {
    if (kernels_.pairs == nullptr) GTEST_SKIP() << "this processor cannot multiply pairs of bfloat16";
  }

  cpu::SlicedKernels kernels_{.pairs = cpu::matmul::find_pairs_kernel()};
};

TEST_F(PairsMatmul, EveryTileWithEitherKindOfResult) {
  for (const DType result : {DType::bfloat16, DType::float32}) {
    for (int ragged = 0; ragged < 33; ++ragged) {
      Trial trial =
          dense_trial(DType::bfloat16, 64 + ragged, 160 - ragged, ragged % 3 == 0 ? 1101 : 95 + ragged);
      trial.b.transposed = ragged % 2 == 0;
      trial.out.type = result;
      trial.out.pitch_multiple = 67;
      const TrialArrays arrays(trial, Device::cpu());
      EXPECT_TRUE(multiply_with(kernels_, arrays)) << trial;
      ASSERT_TRUE(arrays.is_right());
    }
  }
}

TEST_F(PairsMatmul, RoundsItsResultAsACastDoes) {
  Trial trial = dense_trial(DType::bfloat16, 96, 200, 64);
  const TrialArrays narrow(trial, Device::cpu());
  trial.out.type = DType::float32;
  const TrialArrays wide(trial, Device::cpu());
  ASSERT_TRUE(multiply_with(kernels_, narrow) && multiply_with(kernels_, wide));
  std::vector<double> expected = wide.out.read();
  for (double& sum : expected) {
    int exponent = 0;
    const double fraction = std::frexp(sum, &exponent);
    sum = std::ldexp(std::nearbyint(fraction * 256), exponent - 8);
  }
  EXPECT_EQ(narrow.out.read(), expected);
}

TEST_F(PairsMatmul, NumbersWithoutSlicesGiveThePlainResult) {
  check_numbers_without_slices(kernels_, DType::bfloat16);
}

}  // namespace
}  // namespace tilewave::test
