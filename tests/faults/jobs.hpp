// Calls of every family whose right results are known without the library.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "support/gpu.hpp"
#include "tilewave/view.hpp"

namespace tilewave::test {

/// Where a job's arrays are.
struct Places {
  std::vector<const float*> inputs;
  float* out;
  Device device;

  ConstView input(int index, const Dims& shape, DType type = DType::float32) const {
    return {Layout::contiguous(type, shape, device), inputs[index]};
  }
  View output(const Dims& shape, DType type = DType::float32) const {
    return {Layout::contiguous(type, shape, device), out};
  }
};

/// A complex number is two floats.
struct Job {
  std::string name;
  std::vector<std::vector<float>> inputs;
  std::vector<double> expected;
  std::function<void(const Places&, const Context&)> call;
};

Job fft_job(int rows, int length);
Job dct_job(int rows, int length);
/// A matrix plus a row.
Job add_job(int rows, int columns);
/// A copy, then a reversal of it in place, which needs workspace.
Job reverse_job(int count);
Job matmul_job(int rows, int columns, int depth);
Job attention_job(int heads, int queries, int keys, int dimension);
Job convolution_job(int rows, int length, int taps);
/// A graph of the short-time transform and its inverse, which gives the signal back.
Job resynthesis_job(int rows, int length);

/// Small jobs that between them use every family and every kind of table and workspace. `batch` changes the
/// plans, but hardly the kernels.
std::vector<Job> small_jobs(int batch = 3);
/// Jobs for the CPU that are worth sharing between threads.
std::vector<Job> large_jobs();

/// A job with its arrays on a device.
class StagedJob {
 public:
  StagedJob(Job job, Device device);

  void run(const Context& context = {}) const { job_.call(places_, context); }
  /// Waits for `stream`. The result is spoiled afterwards, so that the next run has to write it again.
  testing::AssertionResult has_right_result(void* stream = nullptr) const;

  testing::AssertionResult works() const {
    run();
    return has_right_result();
  }

 private:
  void spoil_result() const;

  Job job_;
  std::vector<DeviceArray<float>> inputs_;
  DeviceArray<float> out_;
  Places places_;
};

std::vector<StagedJob> staged(std::vector<Job> jobs, Device device);

/// The first failure among them, if any.
testing::AssertionResult all_work(const std::vector<StagedJob>& jobs);

/// A fixture for tests that run on the CPU and on a GPU. TEST_ON_EACH_DEVICE instantiates them.
class DeviceTest : public testing::TestWithParam<Device> {
 protected:
  void SetUp() override {
    if (!device().is_cpu()) {
      SKIP_WITHOUT_GPU();
    }
  }
  static Device device() { return GetParam(); }
};

#define TEST_ON_EACH_DEVICE(Fixture)                                      \
  INSTANTIATE_TEST_SUITE_P(Cpu, Fixture, testing::Values(Device::cpu())); \
  INSTANTIATE_TEST_SUITE_P(Gpu, Fixture, testing::Values(Device::cuda()))

}  // namespace tilewave::test
