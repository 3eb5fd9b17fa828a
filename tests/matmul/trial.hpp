// A product of random matrices in a chosen layout, checked against plain sums in a wider type.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <vector>

#include "plan/matmul/gpu_plan.hpp"
#include "support/gapped_array.hpp"
#include "tilewave/matmul.hpp"

namespace tilewave::test {

/// How one array lies in memory.
struct Storage {
  DType type = DType::float32;
  Dims batch;
  bool transposed = false;
  int pitch_multiple = 1;  ///< In elements.
  int step = 1;    ///< Between elements along the inner axis. It may be negative, and for a factor zero.
  int offset = 0;  ///< In bytes.
};

struct Trial {
  std::int64_t rows, columns, depth;
  Storage a, b, out;  ///< The result's batch follows from the others.
};

std::ostream& operator<<(std::ostream& out, const Trial& trial);

/// All three arrays of one type, dense and row-major.
Trial dense_trial(DType type, std::int64_t rows, std::int64_t columns, std::int64_t depth,
                  const Dims& batch = {});

class TrialArray : public GappedArray {
 public:
  TrialArray(const Storage& storage, std::int64_t rows, std::int64_t columns, Device device);
};

class TrialArrays {
 public:
  TrialArrays(const Trial& trial, Device device, unsigned seed = 1);

  TrialArray a, b, out;

  /// With the alignment that the arrays have.
  matmul_plan::Problem problem() const;
  void multiply() const;
  void multiply(const matmul_plan::GpuPlan& plan) const;

  /// Whether each result is within the rounding errors of its sum, or is the infinity or NaN that it should
  /// be.
  testing::AssertionResult is_right() const;
  /// The relative L2 error of the results, over that of plain sums in float32.
  double error_over_plain_float32() const;

 private:
  /// Calls `visit(result, a's row, b's column)`.
  void for_each_result(const std::function<void(double, const double*, const double*)>& visit) const;

  Trial trial_;
};

/// Multiplies as the library would choose to.
testing::AssertionResult passes(const Trial& trial, Device device);

}  // namespace tilewave::test
