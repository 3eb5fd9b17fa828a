// Checks a fused plan against its graph, evaluated node by node in long double.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <vector>

#include "fft/test_array.hpp"
#include "tilewave/signal.hpp"

namespace tilewave::test {

struct GraphInput {
  DType type;
  Dims shape;
  Arrangement arrangement{};
};

using Values = std::vector<Value>;

struct GraphCase {
  std::vector<GraphInput> inputs;
  std::function<Values(const Values&)> build;
  int stages = 1;  ///< How many the schedule should have. A long transform is one. -1 allows any.
  Arrangement results{};
};

/// In row-major order. Casts do not round, and only a few operations are known.
ExactSignal exact_values(const Value& value, const std::vector<ExactSignal>& inputs);

testing::AssertionResult computes_its_graph(const GraphCase& given, Device device);

/// A fixture whose parameter is the device.
class OnEachDevice : public testing::TestWithParam<Device> {
 protected:
  void SetUp() override {
    if (!GetParam().is_cpu()) SKIP_WITHOUT_GPU();
  }
  static testing::AssertionResult works(const GraphCase& given) {
    return computes_its_graph(given, GetParam());
  }
  /// Whether there is time for many cases.
  static bool is_quick() { return GetParam().is_cpu() || !is_emulated(); }
};

#define INSTANTIATE_ON_EACH_DEVICE(Suite)                               \
  INSTANTIATE_TEST_SUITE_P(Cpu, Suite, testing::Values(Device::cpu())); \
  INSTANTIATE_TEST_SUITE_P(Gpu, Suite, testing::Values(Device::cuda()))

}  // namespace tilewave::test
