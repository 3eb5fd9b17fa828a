// Tensors with values, made and read through the C API alone.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <string_view>
#include <vector>

#include "fft/check.hpp"
#include "tilewave/tilewave.h"

#define EXPECT_OK(call) EXPECT_EQ(call, TILEWAVE_OK) << tilewave_last_error()

namespace tilewave::test {

inline constexpr tilewave_device host{};

class Tensor {
 public:
  /// Uninitialised, with a layout that the API has described.
  explicit Tensor(const tilewave_tensor& layout) : tensor_(layout) { EXPECT_OK(tilewave_allocate(&tensor_)); }

  template <class T>
  Tensor(Device device, const std::vector<std::int64_t>& shape, const std::vector<T>& values) {
    const tilewave_device place{static_cast<std::int32_t>(device.kind), device.index};
    EXPECT_OK(tilewave_contiguous(nullptr, static_cast<tilewave_dtype>(dtype_of<T>()), place, shape.size(),
                                  shape.data(), &tensor_));
    EXPECT_OK(tilewave_allocate(&tensor_));
    EXPECT_OK(tilewave_copy_bytes(data(), place, values.data(), host, values.size() * sizeof(T), nullptr));
  }

  Tensor(const Tensor&) = delete;
  Tensor& operator=(const Tensor&) = delete;
  ~Tensor() { EXPECT_OK(tilewave_free(&tensor_)); }

  const tilewave_tensor* get() const { return &tensor_; }
  void* data() const { return tensor_.data; }
  std::vector<std::int64_t> shape() const { return {tensor_.shape, tensor_.shape + tensor_.rank}; }

  template <class T = float>
  std::vector<T> values() const {
    EXPECT_EQ(tensor_.dtype, static_cast<tilewave_dtype>(dtype_of<T>()));
    std::size_t count = 1;
    for (const std::int64_t extent : shape()) count *= extent;
    std::vector<T> values(count);
    EXPECT_OK(tilewave_copy_bytes(values.data(), host, data(), tensor_.device, count * sizeof(T), nullptr));
    return values;
  }

 private:
  tilewave_tensor tensor_{};
};

using Floats = std::vector<float>;

inline testing::AssertionResult near(const Floats& found, const Floats& wanted) {
  const auto is_near = [](float a, float b) { return std::abs(a - b) < 1e-5F; };
  return testing::AssertionResult(std::ranges::equal(found, wanted, is_near))
         << testing::PrintToString(found);
}

/// Runs a plan once and destroys it.
inline void run_once(tilewave_plan* plan, const std::vector<const void*>& inputs,
                     const std::vector<void*>& outputs) {
  EXPECT_STRNE(tilewave_plan_describe(plan), "");
  EXPECT_OK(tilewave_plan_run(plan, inputs.data(), inputs.size(), outputs.data(), outputs.size(), nullptr));
  tilewave_plan_destroy(plan);
}

inline testing::AssertionResult failed(tilewave_status found, tilewave_status wanted,
                                       std::string_view fragment) {
  const std::string_view message = tilewave_last_error();
  return testing::AssertionResult(found == wanted && message.find(fragment) != std::string_view::npos)
         << "the status is " << found << " and the message: " << message;
}

}  // namespace tilewave::test
