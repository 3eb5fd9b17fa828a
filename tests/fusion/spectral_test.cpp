// Work before, between and after transforms, with every algorithm.
#include <complex>

#include "fusion/graph_check.hpp"
#include "math/integers.hpp"

namespace tilewave::test {
namespace {

using FusedTransform = OnEachDevice;
INSTANTIATE_ON_EACH_DEVICE(FusedTransform);

constexpr DType f32 = DType::float32;
constexpr DType c64 = DType::complex64;

GraphCase matched_filter(std::int64_t n, std::int64_t rows = 3, DType precision = f32) {
  return {{{DType::int16, {rows, n}}, {complex_of(precision), {n}}}, [=](const Values& in) -> Values {
            return {abs(fft::ifft(fft::fft(astype(in[0], complex_of(precision))) * in[1]))};
          }};
}

/// Of `count` samples, padded to n and cropped again, with a filter for each of two channels.
GraphCase real_convolution(std::int64_t n, std::int64_t count, DType type = f32,
                           const Arrangement& arrangement = {}, std::int64_t batch = 0) {
  if (batch == 0) batch = n < 1000 ? 9 : 1;
  return {{{type, {batch, 2, count}, arrangement}, {complex_of(type), {2, n / 2 + 1}}},
          [=](const Values& in) -> Values {
            const Value full = fft::irfft(fft::rfft(in[0], {.n = n}) * in[1], {.n = n});
            return {astype(slice(full, -1, {0, count}), type)};
          },
          1,
          arrangement};
}

/// With an operand and a number on each side, and a crop.
GraphCase with_both_sides(fft::Kind kind, std::int64_t n, std::int64_t axis = 1,
                          const Arrangement& arrangement = {}) {
  const DType type = kind == fft::Kind::rfft || kind >= fft::Kind::dct ? f32 : c64;
  const std::int64_t count = kind == fft::Kind::irfft ? n / 2 : n - 1;
  return {{{type, {3, count, 2}, arrangement}, {DType::float16, {count, 1}}, {f32, {3, 1, 1}}},
          [=](const Values& in) -> Values {
            const Value points = swap_axes(in[0] * in[1] + 0.25, 1, axis);
            return {swap_axes(slice(fft::transform(kind, points, {.n = n, .axis = axis}), axis, {1, -1}), 1,
                              axis) *
                        in[2] -
                    1};
          },
          1,
          arrangement};
}

TEST_P(FusedTransform, MatchedFilter) {
  EXPECT_TRUE(works(matched_filter(4096)));
  EXPECT_TRUE(works(matched_filter(12, 70, DType::float64)));
}

TEST_P(FusedTransform, RealConvolution) {
  EXPECT_TRUE(works(real_convolution(2048, 1024, DType::bfloat16)));
  EXPECT_TRUE(works(real_convolution(90, 77)));
  EXPECT_TRUE(works(real_convolution(16, 16, DType::float64)));
}

TEST_P(FusedTransform, ManyShortSignalsOfTwoChannels) {
  EXPECT_TRUE(works(real_convolution(32, 16, f32, {}, 700)));
}

TEST_P(FusedTransform, RealConvolutionOfOddLength) { EXPECT_TRUE(works(real_convolution(315, 100))); }

TEST_P(FusedTransform, RoundTripsOfSeveralPasses) {
  EXPECT_TRUE(works(matched_filter(40000, 1)));
  EXPECT_TRUE(works(real_convolution(1 << 17, 1 << 16)));
}

TEST_P(FusedTransform, LongSignalsThatShareFilters) {
  EXPECT_TRUE(works(real_convolution(1 << 17, 1 << 16, f32, {}, 2)));
}

TEST_P(FusedTransform, ARoundTripAlongColumns) {
  EXPECT_TRUE(works(real_convolution(120, 120, f32, {.transposed = true})));
}

TEST_P(FusedTransform, MisalignedArrays) {
  EXPECT_TRUE(works(real_convolution(64, 32, f32, {.gap = 2, .offset = 1})));
}

TEST_P(FusedTransform, AGpuSplitsARoundTripOfPrimeLength) {
  GraphCase prime = matched_filter(257);
  prime.stages = GetParam().is_cpu() ? 1 : 2;
  EXPECT_TRUE(works(prime));
}

TEST_P(FusedTransform, SidesOfEachFormat) {
  EXPECT_TRUE(works(with_both_sides(fft::Kind::rfft, 166, 2)));
  EXPECT_TRUE(works(with_both_sides(fft::Kind::irfft, 100)));
  EXPECT_TRUE(works(with_both_sides(fft::Kind::dct, 30, 2)));
}

TEST_P(FusedTransform, TheMiddleNeedNotBeLinear) {
  EXPECT_TRUE(works({{{f32, {4, 200}}, {f32, {4, 1}}},
                     [](const Values& in) -> Values {
                       const Value bins = fft::rfft(in[0], {.norm = fft::Norm::ortho});
                       return {fft::irfft(bins / (abs(bins) + exp(in[1])) + std::complex(0.5, 2.0))};
                     },
                     2}));
}

TEST_P(FusedTransform, MagnitudesNeitherOverflowNorUnderflow) {
  for (const double size : {1e30, 1e-30}) {
    EXPECT_TRUE(
        works({{{c64, {2, 8}}}, [=](const Values& in) -> Values { return {abs(fft::fft(in[0] * size))}; }}));
  }
}

TEST_P(FusedTransform, FramesOfAPaddedSignal) {
  for (const Padding mode : {Padding::reflect, Padding::zeros, Padding::edge, Padding::wrap}) {
    EXPECT_TRUE(works({{{f32, {2, 1000}}, {f32, {100}}}, [=](const Values& in) -> Values {
                         const Value bins = signal::stft(in[0] + 1, in[1],
                                                         {.n_fft = 100, .hop_length = 40, .pad_mode = mode});
                         return {pow(abs(slice(bins, -1, {0, -1})), 2)};
                       }}));
    if (mode == Padding::zeros && !is_quick()) break;
  }
}

TEST_P(FusedTransform, ASpectrogramOfOddWidthFeedsAProduct) {
  EXPECT_TRUE(works({{{f32, {2, 900}}, {f32, {5, 65}}},
                     [](const Values& in) -> Values {
                       return {matmul(in[1], abs(signal::stft(in[0], {}, {.n_fft = 128})))};
                     },
                     2}));
}

class FusedLength : public testing::TestWithParam<std::tuple<Device, std::int64_t>> {};

const auto short_lengths = testing::Values(4, 6, 7, 9, 30, 250, 257, 1001, 1018, 6000);
INSTANTIATE_TEST_SUITE_P(Cpu, FusedLength, testing::Combine(testing::Values(Device::cpu()), short_lengths));
INSTANTIATE_TEST_SUITE_P(Gpu, FusedLength, testing::Combine(testing::Values(Device::cuda()), short_lengths));
INSTANTIATE_TEST_SUITE_P(LongOnGpu, FusedLength,
                         testing::Combine(testing::Values(Device::cuda()),
                                          testing::Values(16384, 20011, 32768, 50625, 66150)));

TEST_P(FusedLength, WorksWithEverySide) {
  const auto [device, n] = GetParam();
  if (!device.is_cpu()) {
    SKIP_WITHOUT_GPU();
    if (is_emulated()) GTEST_SKIP() << "the emulator would take minutes";
  }
  const fft::Kind kinds[] = {fft::Kind::rfft, fft::Kind::ifft, fft::Kind::irfft};
  for (GraphCase given : {matched_filter(n, 2), real_convolution(n, n / 2),
                          real_convolution(n, n - 1, DType::float64, {.transposed = n < 2000, .step = -1}),
                          with_both_sides(kinds[n % 3], n, 2, {.transposed = n > 1000})}) {
    if (largest_prime_factor(n) > 13) given.stages = -1;
    EXPECT_TRUE(computes_its_graph(given, device));
  }
}

}  // namespace
}  // namespace tilewave::test
