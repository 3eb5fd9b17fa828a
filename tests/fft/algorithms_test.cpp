// One small case for each way in which a GPU transforms, which is what compute-sanitizer has time for.
#include "fft/check.hpp"

namespace tilewave::test {
namespace {

using fft::Kind;

class RealGpuFft : public GpuTest {
 protected:
  void SetUp() override {
    GpuTest::SetUp();
    if (is_emulated()) GTEST_SKIP() << "other tests give the emulator these kernels";
  }
};

TEST_F(RealGpuFft, InOneBlock) {
  expect_correct({rows_of(Kind::fft, 12, 77), rows_of(Kind::ifft, 1000), rows_of(Kind::rfft, 400),
                  rows_of(Kind::rfft, 10, 300), rows_of(Kind::irfft, 4096), rows_of(Kind::irfft, 105),
                  rows_of(Kind::fft, 360, 3, DType::float64)},
                 Device::cuda());
}

TEST_F(RealGpuFft, ByConvolutionInOneBlock) {
  expect_correct({rows_of(Kind::fft, 257),
                  rows_of(Kind::rfft, 6 * 97),
                  rows_of(Kind::fft, 83),
                  rows_of(Kind::irfft, 2039),
                  {.kind = Kind::dct, .type = DType::float32, .shape = {3, 166}}},
                 Device::cuda());
}

TEST_F(RealGpuFft, InAClusterOrOverSeveralAxes) {
  const auto plane = [](Kind kind, DType type, const Dims& shape) {
    return FftCase{
        .kind = kind, .type = type, .shape = shape, .over_axes = fft::OptionsN{.axes = Dims{1, 2}}};
  };
  expect_correct({rows_of(Kind::fft, 65536, 1),
                  rows_of(Kind::rfft, 48000, 2),
                  plane(Kind::rfft, DType::float16, {3, 30, 45}),
                  plane(Kind::fft, DType::complex64, {1, 256, 256}),
                  {.shape = {2, 300, 37}, .options = {.axis = 1}}},
                 Device::cuda());
}

TEST_F(RealGpuFft, InSeveralKernels) {
  expect_correct(
      {rows_of(Kind::fft, 1 << 18, 1), rows_of(Kind::fft, 70001, 1), rows_of(Kind::rfft, 20011, 1)},
      Device::cuda());
}

}  // namespace
}  // namespace tilewave::test
