// Runs transforms on a device and compares them with the reference.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "fft/expected.hpp"
#include "fft/test_array.hpp"
#include "support/environment.hpp"
#include "tilewave/fft.hpp"

namespace tilewave::test {

inline constexpr fft::Kind all_kinds[] = {fft::Kind::fft, fft::Kind::ifft, fft::Kind::rfft, fft::Kind::irfft};

struct FftCase {
  fft::Kind kind = fft::Kind::fft;
  DType type = DType::complex64;
  Dims shape;
  fft::Options options;
  std::optional<fft::OptionsN> over_axes;  ///< In place of `options`.
  Arrangement in;
  Arrangement out;
  std::string plan;  ///< What the plan's description must contain.
};

/// `rows` transforms of n points, with the input type and extent that the kind usually has.
FftCase rows_of(fft::Kind kind, std::int64_t n, std::int64_t rows = 3, DType precision = DType::float32);

double tolerance_of(DType type);

/// Expects each result to be accurate, and nothing else to be written. Cases run in parallel, as most of
/// their time is the compiler's.
void expect_correct(const std::vector<FftCase>& cases, Device device);

/// A fixture whose tests run on the CPU and on a GPU.
class OnEachDevice : public testing::TestWithParam<Device> {
 protected:
  void SetUp() override {
    if (!device().is_cpu()) SKIP_WITHOUT_GPU();
  }
  static Device device() { return GetParam(); }
  static bool is_slow() { return device().is_cpu() ? is_under_qemu() : is_emulated(); }
};

#define RUN_ON_EACH_DEVICE(Suite)                                                     \
  INSTANTIATE_TEST_SUITE_P(On, Suite, testing::Values(Device::cpu(), Device::cuda()), \
                           [](const auto& test) { return test.param.is_cpu() ? "Cpu" : "Gpu"; })

}  // namespace tilewave::test
