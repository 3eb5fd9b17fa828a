// The signal functions against their definitions.
#include "fusion/graph_check.hpp"
#include "support/errors.hpp"

namespace tilewave::test {
namespace {

using signal::Mode;
using Signal = OnEachDevice;
INSTANTIATE_ON_EACH_DEVICE(Signal);

TestArray noise(DType type, const Dims& shape, Device device) {
  TestArray array(type, shape, device);
  array.randomise(shape[0]);
  return array;
}

double convolution_error(DType type, std::int64_t samples, std::int64_t taps, Mode mode, Device device) {
  const TestArray x = noise(type, {samples}, device);
  const TestArray h = noise(type, {taps}, device);
  const Layout layout = signal::fftconvolve_layout(x.view(), h.view(), {mode});
  const TestArray out(layout.dtype, layout.shape, device);
  signal::fftconvolve(x.view(), h.view(), out.view(), {mode});

  const ExactSignal first = x.values();
  const ExactSignal second = h.values();
  ExactSignal full(samples + taps - 1);
  for (std::int64_t i = 0; i < samples; ++i) {
    for (std::int64_t j = 0; j < taps; ++j) full[i + j] += first[i] * second[j];
  }
  const std::int64_t count = mode == Mode::full   ? std::ssize(full)
                             : mode == Mode::same ? samples
                                                  : std::abs(samples - taps) + 1;
  const auto kept = full.begin() + (std::ssize(full) - count) / 2;
  return relative_error(out.values(), {kept, kept + count});
}

TEST_P(Signal, ConvolutionIsTheSumOfProducts) {
  for (const Mode mode : {Mode::same, Mode::full, Mode::valid}) {
    EXPECT_LT(convolution_error(DType::float32, 5000, 34, mode, GetParam()), 1e-6);
    if (!is_quick()) break;
    EXPECT_LT(convolution_error(DType::float32, 20, 3001, mode, GetParam()), 1e-6);
    EXPECT_LT(convolution_error(DType::complex128, 2500, 3, mode, GetParam()), 3e-15);
    EXPECT_LT(convolution_error(DType::int8, 50, 41, mode, GetParam()), 1e-6);
    EXPECT_LT(convolution_error(DType::float32, 1, 9, mode, GetParam()), 1e-6);
  }
}

TEST(Signal, OverlapSaveIsOneKernelBesideTheFilters) {
  const GraphCase given{{{DType::float32, {2, 9000}}, {DType::float32, {1, 50}}},
                        [](const Values& in) -> Values { return {signal::fftconvolve(in[0] + 1, in[1])}; },
                        2};
  EXPECT_TRUE(computes_its_graph(given, Device::cpu()));
}

TEST_P(Signal, IstftUndoesStft) {
  const TestArray x = noise(DType::float32, {2, 700}, GetParam());
  TestArray window(DType::float32, {50}, GetParam());
  ExactSignal taper;
  for (int i = 0; i < 50; ++i) taper.emplace_back(1 - exact_root(i, 50).real());
  window.assign(taper);

  const TestArray bins(DType::complex64, {2, 33, 44}, GetParam());
  signal::stft(x.view(), window.view(), bins.view(), {.n_fft = 64});
  const TestArray back(DType::float32, {2, 700}, GetParam());
  signal::istft(bins.view(), window.view(), back.view(), {.n_fft = 64, .length = 700});
  EXPECT_LT(relative_error(back.values(), x.values()), 1e-6);
}

TEST(Signal, BadArgumentsAreNamed) {
  const auto layout = [](const Dims& shape, DType type = DType::float32) {
    return Layout::contiguous(type, shape);
  };
  EXPECT_TRUE(throws(ErrorKind::value, "x has 8 samples, but n_fft = 16 needs at least 9",
                     [&] { signal::stft_layout(layout({8}), {}, {.n_fft = 16}); }));
  EXPECT_TRUE(throws(ErrorKind::value, "to n_fft = 16 points, but has 17",
                     [&] { signal::stft_layout(layout({80}), layout({17}), {.n_fft = 16}); }));
  EXPECT_TRUE(throws(ErrorKind::value, "has 9 bins",
                     [&] { signal::istft_layout(layout({8, 4}, DType::complex64), {}, {.n_fft = 16}); }));
  EXPECT_TRUE(throws(ErrorKind::value, "at least as large",
                     [&] { signal::fftconvolve_layout(layout({8, 4}), layout({4, 8}), {Mode::valid}); }));
}

TEST(Signal, AWindowThatLosesSamplesIsRefused) {
  const TestArray bins = noise(DType::complex64, {3, 100}, Device::cpu());
  const TestArray out(DType::float32, {198}, Device::cpu());
  const float window[] = {0, 1, 0, 1};
  EXPECT_TRUE(throws(ErrorKind::value, "no weight", [&] {
    signal::istft(bins.view(), view(window, {4}), out.view(), {.n_fft = 4, .hop_length = 2});
  }));
}

}  // namespace
}  // namespace tilewave::test
