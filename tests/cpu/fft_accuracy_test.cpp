#include <gtest/gtest.h>

#include <random>

#include "cpu/fft/kernels.hpp"
#include "cpu/fft_trial.hpp"
#include "support/environment.hpp"

namespace tilewave::cpu::fft::testing {
namespace {

void expect_every_kind_accurate(const Noise& noise, Trial trial) {
  for (const DType precision : both_precisions) {
    for (const Kind kind : all_kinds) {
      trial.precision = precision;
      trial.kind = kind;
      noise.expect_accurate(trial);
    }
  }
}

TEST(CpuFft, IsAccurateAtEveryLengthTo4096) {
  const int step = test::is_under_qemu() ? 37 : 1;
  for (std::int64_t length = 1; length <= 4096 && !HasFailure(); length += step) {
    const Noise noise(length);
    expect_every_kind_accurate(noise, {});
    // Columns put the lanes across the rows at any length. Neighbouring lengths share the kinds between them.
    noise.expect_accurate(
        {all_kinds[length / 2 % 4], both_precisions[length / 8 % 2], 9, Arrangement::dense_columns});
  }
}

TEST(CpuFft, IsAccurateOnEveryInstructionSetAndArrangement) {
  std::vector<std::int64_t> lengths = {256,  257,  360,  509,  512,  1000, 1009,
                                       1024, 1517, 2018, 3003, 4096, 6561};
  for (std::int64_t length = 1; length <= 130; ++length) lengths.push_back(length);
  for (const std::int64_t length : lengths) {
    const Noise noise(length);
    for (const auto& kernels : available_kernels<float>()) {
      const auto vector_bytes = static_cast<int>(kernels.vector_bytes());
      for (const auto arrangement :
           {Arrangement::dense_rows, Arrangement::dense_columns, Arrangement::spaced_rows}) {
        for (const std::int64_t rows : {1, 2 * kernels.lanes + 1}) {
          expect_every_kind_accurate(
              noise, {.rows = rows, .arrangement = arrangement, .most_vector_bytes = vector_bytes});
        }
      }
    }
    if (HasFailure()) return;
  }
}

TEST(CpuFft, IsAccurateAtLongLengths) {
  std::vector<std::int64_t> lengths = {10007,     48000,  59049,     65536,  65537,
                                       2 * 65537, 100003, 37 * 4096, 1 << 19};
  std::mt19937 random(1);
  for (int i = 0; i < 12; ++i) lengths.push_back(4097 + static_cast<std::int64_t>(random() % 60000));
  if (test::is_under_qemu()) lengths.resize(5);
  for (const std::int64_t length : lengths) {
    const Noise noise(length);
    expect_every_kind_accurate(noise, {});
    expect_every_kind_accurate(noise, {.rows = 2, .arrangement = Arrangement::spaced_rows});
  }
}

TEST(CpuFft, IsAccurateWhereTablesAreMadeWithoutLongDouble) {
  const Noise by_bluestein(200003);
  expect_every_kind_accurate(by_bluestein, {});
  EXPECT_TRUE(by_bluestein.run({}).plan.starts_with("bluestein"));
  const Noise by_rader(270001);
  for (const DType precision : both_precisions) by_rader.expect_accurate({Kind::fft, precision});
}

TEST(CpuFft, HalvesRealRowsOfOddLength) {
  for (const std::int64_t length : {11025, 37 * 243, 177147}) {
    const Noise noise(length);
    for (const Kind kind : {Kind::rfft, Kind::irfft}) {
      for (const auto arrangement : {Arrangement::dense_rows, Arrangement::spaced_rows}) {
        const std::string plan = noise.expect_accurate({kind, DType::float64, 2, arrangement});
        EXPECT_TRUE(plan.starts_with("real columns")) << plan;
      }
    }
  }
}

TEST(CpuFft, RunsEachAlgorithmWhereItSuits) {
  const struct {
    std::int64_t length;
    std::int64_t rows;
    const char* algorithm;
  } cases[] = {{360, 64, "stockham 360"},     {257, 64, "rader 257"},           {102, 64, "rader 102"},
               {83, 64, "bluestein 83"},      {48000, 1, "four-step 48000"},    {7681, 1, "rader 7681"},
               {10007, 1, "bluestein 10007"}, {17 * 1024, 1, "four-step 17408"}};
  for (const auto& [length, rows, algorithm] : cases) {
    const std::string plan =
        Noise(length).expect_accurate({.rows = rows, .arrangement = Arrangement::dense_columns});
    EXPECT_TRUE(plan.starts_with(algorithm)) << plan;
  }
}

}  // namespace
}  // namespace tilewave::cpu::fft::testing
