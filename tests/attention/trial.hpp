// An attention of random values with chosen features and layouts, checked against the plain formula.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <random>
#include <vector>

#include "attention/reference.hpp"
#include "plan/attention/problem.hpp"
#include "support/gpu.hpp"

namespace tilewave::test {

using attention_plan::Form;

enum class Arrangement : std::uint8_t {
  dense,
  heads_inside,  ///< A view of [batch, length, heads, dim]. Packed arrays have their heads outside instead.
  padded,        ///< With 16 bytes after each row.
  transposed,    ///< With the last axis outside the one before.
  misaligned,    ///< One element past an aligned address, with an odd pitch.
  scattered,     ///< At an odd address, with every axis reversed and every second element left out.
};

enum class Pattern : std::uint8_t {
  noise,   ///< Hides a third of the keys.
  blocks,  ///< Rectangles that are wholly hidden, wholly open or noise.
};

struct AttentionTrial {
  DType type = DType::float32;
  Form form = Form::dense;
  /// The lengths of packed and paged sequences are random, up to `queries` and `keys`, which the first has.
  std::int64_t batch = 1, heads = 1, kv_heads = 1, queries = 1, keys = 1;
  std::int64_t key_dim = 64, value_dim = 64;
  AttentionOptions options;

  std::optional<DType> mask_type;
  Pattern pattern = Pattern::noise;
  unsigned mask_broadcasts = 0;  ///< A bit for each axis, the batch lowest.
  std::optional<DType> sinks_type;
  bool has_lengths = false;
  bool has_lse = true;
  DType index_type = DType::int32;
  std::int64_t page_size = 16;

  Arrangement q = Arrangement::dense, k = q, v = q, mask = q, out = q;
  unsigned seed = 1;
};

std::ostream& operator<<(std::ostream& out, const AttentionTrial& trial);

/// Random in what a kernel is compiled for. It is small in the rest.
AttentionTrial random_signature(std::mt19937& random);
/// Random in the rest, with about `work` multiply-adds at most.
AttentionTrial varied(AttentionTrial trial, std::mt19937& random, double work);

/// Each is exact in its array's type.
AttentionValues values_of(const AttentionTrial& trial);

/// For running a trial in another way than through `attention`, such as with a chosen plan.
using Runner = std::function<void(const AttentionInputs&, const AttentionOutputs&, const AttentionOptions&)>;

/// The problem that a back end gets for a trial's arrays.
attention_plan::Problem problem_of(const AttentionInputs& inputs, const AttentionOutputs& outputs,
                                   const AttentionOptions& options);

/// Lays `values` out as the trial says. Fails the test if anything but the outputs' elements is written.
AttentionResults run(const AttentionTrial& trial, const AttentionValues& values, Device device,
                     const Runner& runner = {});

/// Whether the error is at most twice the plain formula's, with NaN in every key and value that no query
/// sees.
testing::AssertionResult passes(const AttentionTrial& trial, AttentionValues values, Device device,
                                const Runner& runner = {});
inline testing::AssertionResult passes(const AttentionTrial& trial, Device device,
                                       const Runner& runner = {}) {
  return passes(trial, values_of(trial), device, runner);
}

/// Its tests run on the CPU and on a GPU.
class Attention : public testing::TestWithParam<Device> {
 protected:
  void SetUp() override {
    if (!device().is_cpu()) SKIP_WITHOUT_GPU();
  }

  static Device device() { return GetParam(); }
  /// The emulator is slow to run a kernel, and any GPU is slow to compile one.
  template <class T>
  static T by_device(const T& cpu, const T& gpu, const T& emulator) {
    return device().is_cpu() ? cpu : is_emulated() ? emulator : gpu;
  }
};

}  // namespace tilewave::test
