// Everything that one kernel is compiled for.
#pragma once

#include "cuda/launch/fft/steps.hpp"
#include "cuda/runtime/kernel.hpp"
#include "plan/fft/gpu_schedule.hpp"

namespace tilewave::cuda {

/// The largest powers of two, up to 16, that divide the arrays' addresses.
struct PointerAlignment {
  int in = 16;
  int out = 16;
};

struct PassConfig {
  fft_kernel::Block block;
  fft_kernel::Port source;
  fft_kernel::Port target;
  BlockSteps steps;
  /// The types of its fused work, as text.
  std::string before = "Plain";
  std::string middle = "Plain";
  std::string after = "Plain";
};

struct FftKernelConfig {
  DType precision;
  KernelShape shape;
  fft_kernel::Start start;
  std::vector<PassConfig> passes;
  int rank = 0;  ///< The most axes that a pass has.
  int shared_bytes = 0;
  int shared_bytes_per_multiprocessor = 0;

  /// A word to which a launch adds an array's address, or from which on it writes a number.
  struct Patch {
    int word;
    int array;
    int number_bytes = 0;
  };
  std::vector<std::int64_t> words{0};  ///< The arguments of fused work.
  std::vector<Patch> patches;
};

FftKernelConfig configure(const GpuSchedule& schedule, const GpuKernel& kernel, const GpuDescription& gpu,
                          PointerAlignment alignment = {});

/// How many of a signal's first elements the first step may read, or the last step write.
std::int64_t elements_reached(const FftJob& job, const BlockSteps& steps, bool is_source);

KernelSource source_of(const FftKernelConfig& config);

}  // namespace tilewave::cuda
