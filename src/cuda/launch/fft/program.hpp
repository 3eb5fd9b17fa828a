// The kernels and tables of a schedule, for arrays of one alignment.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "cuda/launch/fft/launch.hpp"

namespace tilewave::cuda {

class FftProgram {
 public:
  /// Adds the fused work to a kernel's configuration.
  using AddWork = std::function<void(const GpuKernel&, FftKernelConfig&)>;

  FftProgram(GpuSchedule schedule, int device, PointerAlignment alignment = {}, const AddWork& add_work = {});

  /// `arrays` are those of the fused work.
  void run(const std::byte* in, std::byte* out, const Context& context,
           std::span<const std::byte* const> arrays = {}) const;

  const GpuSchedule& schedule() const { return schedule_; }
  std::size_t table_bytes() const;

 private:
  Device device_;
  GpuSchedule schedule_;
  std::vector<FftLaunch> launches_;
  std::vector<std::shared_ptr<const Kernel>> kernels_;
};

}  // namespace tilewave::cuda
