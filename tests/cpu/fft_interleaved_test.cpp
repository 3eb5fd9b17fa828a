#include <gtest/gtest.h>

#include <cmath>
#include <utility>

#include "cpu/fft_trial.hpp"
#include "cpu/processor.hpp"
#include "tilewave/fft.hpp"

namespace tilewave::cpu::fft::testing {
namespace {

constexpr Arrangement dense_arrangements[] = {Arrangement::dense_rows, Arrangement::dense_columns};

class CpuInterleavedFft : public ::testing::Test {
  void SetUp() override {
    if (available_kernels<float>().size() == 1) GTEST_SKIP() << "this build has no vectors";
  }
};

/// Returns how many of the plans were interleaved.
int expect_accurate_everywhere(const Noise& noise, std::int64_t rows) {
  int interleaved = 0;
  for (const auto& kernels : available_kernels<float>()) {
    for (const Arrangement arrangement : dense_arrangements) {
      for (const DType precision : both_precisions) {
        for (const Kind kind : all_kinds) {
          const Trial trial{kind, precision, rows, arrangement, static_cast<int>(kernels.vector_bytes()), 4};
          interleaved += noise.expect_accurate(trial).find("interleaved") != std::string::npos ? 1 : 0;
        }
      }
    }
  }
  return interleaved;
}

TEST_F(CpuInterleavedFft, IsAccurateHoweverFullTheLastVectorIs) {
  for (const std::int64_t length :
       {3, 4, 5, 6, 7, 8, 10, 12, 14, 15, 16, 18, 20, 26, 27, 32, 42, 45, 66, 135}) {
    const Noise noise(length);
    for (std::int64_t rows = 1; rows <= 17 && !HasFailure(); ++rows)
      EXPECT_GT(expect_accurate_everywhere(noise, rows), 0) << rows << " x " << length;
  }
}

TEST_F(CpuInterleavedFft, IsAccurateWhereTheLastSliceIsShorter) {
  for (const auto& [length, rows] : {std::pair{6, 1025}, {7, 1203}, {48, 129}, {250, 37}})
    EXPECT_GT(expect_accurate_everywhere(Noise(length), rows), 0) << rows << " x " << length;
}

TEST_F(CpuInterleavedFft, IsAccurateWhileItFetchesTheNextSlice) {
  const bool was_intel = std::exchange(is_intel, true);
  for (const std::int64_t length : {14, 15, 60}) {
    const Noise noise(length);
    for (const Arrangement arrangement : dense_arrangements) {
      for (const Kind kind : all_kinds)
        noise.expect_accurate({kind, DType::float64, 300'000 / length + 3, arrangement});
    }
  }
  is_intel = was_intel;
}

TEST_F(CpuInterleavedFft, KeepsANaNInItsOwnColumn) {
  constexpr std::int64_t columns = 11;
  for (std::int64_t length = 3; length <= 50; ++length) {
    std::vector<float> x(length * columns);
    std::vector<std::complex<float>> bins((length / 2 + 1) * columns);
    for (std::int64_t i = 0; i < std::ssize(x); ++i) x[i] = i % columns % 2 == 0 ? NAN : 1;
    const View samples = view(x.data(), {length, columns});
    const View spectra = view(bins.data(), {length / 2 + 1, columns});
    tilewave::fft::rfft(samples, spectra, {.axis = 0});
    tilewave::fft::irfft(spectra, samples, {.n = length, .axis = 0});
    for (std::int64_t i = 0; i < std::ssize(x); ++i)
      ASSERT_TRUE(i % columns % 2 == 0 ? std::isnan(x[i]) : std::abs(x[i] - 1) < 1e-5)
          << length << ", at " << i;
  }
}

}  // namespace
}  // namespace tilewave::cpu::fft::testing
