// One kernel of a schedule, ready to be launched on any arrays of its layout.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "cuda/launch/fft/device_tables.hpp"

namespace tilewave::cuda {

class FftLaunch {
 public:
  /// Puts the kernel's tables on the device.
  FftLaunch(const GpuSchedule& schedule, const GpuKernel& kernel, const FftKernelConfig& config, int device);

  /// `arrays` are those of the fused work.
  void operator()(const Kernel& kernel, const void* source, void* target,
                  std::span<const std::byte* const> arrays, void* stream) const;

  const TableOwners& tables() const { return tables_; }

 private:
  template <class T>
  void append(const T& value);

  LaunchShape shape_;
  std::vector<FftKernelConfig::Patch> patches_;
  std::size_t words_start_ = 0;
  std::vector<std::byte> arguments_;  ///< A fft_kernel::Arguments, but for the two addresses at its start.
  TableOwners tables_;
};

}  // namespace tilewave::cuda
