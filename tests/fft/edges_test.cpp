// Values and ways of calling that have broken other libraries.
#include <limits>

#include "api/default_allocator.hpp"
#include "fft/check.hpp"

namespace tilewave::test {
namespace {

using fft::Kind;

using FftEdges = OnEachDevice;

constexpr long double nan = std::numeric_limits<long double>::quiet_NaN();

TEST_P(FftEdges, TheImaginaryPartsOfTheFirstAndLastBinAreIgnored) {
  for (const std::int64_t n : {8192, 334, 225, 65536}) {
    ExactSignal bins(n / 2 + 1);
    bins.front() = {1, n == 8192 ? 100 : nan};
    if (n % 2 == 0) bins.back() = {0, nan};
    TestArray x(DType::complex64, {n / 2 + 1}, device());
    x.assign(bins);
    const TestArray out(DType::float32, {n}, device());
    fft::irfft(x.view(), out.view(), {.n = n, .norm = fft::Norm::forward});
    EXPECT_LT(relative_error(out.values(), ExactSignal(n, 1)), tolerance_of(DType::float32)) << n;
  }
}

TEST_P(FftEdges, ANanStaysInItsRow) {
  for (const Kind kind : {Kind::fft, Kind::rfft, Kind::irfft}) {
    for (const std::int64_t n : {510, 509, 15}) {
      const FftCase test = rows_of(kind, n, 2);
      const std::int64_t extent = test.shape[1];
      ExactSignal values(2 * extent, 1);
      std::fill_n(values.begin(), extent, Exact(nan, nan));
      TestArray x(test.type, test.shape, device());
      x.assign(values);
      const Layout result = fft::result_layout(kind, x.view(), test.options);
      const TestArray out(result.dtype, result.shape, device());
      fft::transform(kind, x.view(), out.view(), test.options);
      const ExactSignal rows = out.values();
      EXPECT_TRUE(std::isnan(rows.front().real()));
      EXPECT_LT(relative_error({rows.begin() + result.shape[1], rows.end()},
                               expected_values(kind, {extent}, ExactSignal(extent, 1), test.options)),
                tolerance_of(result.dtype))
          << n;
    }
  }
}

TEST_P(FftEdges, AnEmptyBatchHasAShapeAndNeedsNoMemory) {
  const Layout x = Layout::contiguous(DType::float32, {0, 2, 16}, device());
  const Layout out = fft::result_layout(Kind::rfft, x);
  EXPECT_EQ(out, Layout::contiguous(DType::complex64, {0, 2, 9}, device()));
  EXPECT_NO_THROW(fft::rfft({x, nullptr}, {out, nullptr}));
}

TEST_P(FftEdges, QueuedRoundTripsWhoseInputsAreDroppedComeBack) {
  constexpr std::int64_t n = 6144;
  std::vector<ExactSignal> inputs;
  std::vector<TestArray> results;
  for (int trip = 0; trip < (is_slow() ? 4 : 72); ++trip) {
    TestArray x(DType::float32, {n}, device());
    x.randomise(trip);
    inputs.push_back(x.values());
    const TestArray bins(DType::complex64, {n / 2 + 1}, device());
    fft::rfft(x.view(), bins.view());
    fft::irfft(bins.view(), results.emplace_back(DType::float32, Dims{n}, device()).view());
  }
  for (std::size_t trip = 0; trip < inputs.size(); ++trip) {
    EXPECT_LT(relative_error(results[trip].values(), inputs[trip]), tolerance_of(DType::float32)) << trip;
  }
}

TEST_P(FftEdges, ResultsRepeatBitForBitAtAnyAddress) {
  for (const std::int64_t n : {514, 334, 65536, 40022}) {
    std::vector<ExactSignal> results;
    for (const int offset : {0, 0, 4}) {
      TestArray x(DType::float32, {3, n}, device(), {.offset = offset});
      x.randomise(1);
      const TestArray out(DType::complex64, {3, n / 2 + 1}, device());
      fft::rfft(x.view(), out.view());
      results.push_back(out.values());
    }
    EXPECT_TRUE(results[0] == results[1] && results[0] == results[2]) << n;
  }
}

class CountingAllocator final : public Allocator {
 public:
  void* allocate(std::size_t bytes, Device device, void* stream) override {
    held += bytes;
    peak = std::max(peak, held);
    return default_allocator(device).allocate(bytes, device, stream);
  }
  void deallocate(void* memory, std::size_t bytes, Device device, void* stream) noexcept override {
    held -= bytes;
    default_allocator(device).deallocate(memory, bytes, device, stream);
  }

  std::size_t held = 0;
  std::size_t peak = 0;
};

using GpuFftWorkspace = GpuTest;

TEST_F(GpuFftWorkspace, IsTheCallersAndAtMostOnePaddedCopy) {
  const auto peak_of = [](std::int64_t n) {
    TestArray x(DType::complex64, {3, n}, Device::cuda());
    x.randomise(1);
    const TestArray out(DType::complex64, {3, n}, Device::cuda());
    CountingAllocator allocator;
    fft::fft(x.view(), out.view(), {}, {.allocator = &allocator});
    EXPECT_EQ(allocator.held, 0);
    return static_cast<double>(allocator.peak) / static_cast<double>(3 * n * size_of(DType::complex64));
  };
  for (const std::int64_t n : {240, 167, 65536, 300000}) EXPECT_EQ(peak_of(n), 0) << n;
  EXPECT_GE(peak_of(30011), 1.99);
  EXPECT_LE(peak_of(30011), 3);
}

RUN_ON_EACH_DEVICE(FftEdges);

}  // namespace
}  // namespace tilewave::test
