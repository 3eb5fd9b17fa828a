#include "cuda/launch/fft/program.hpp"

#include <future>

#include "core/workspace.hpp"
#include "cuda/runtime/device.hpp"

namespace tilewave::cuda {

FftProgram::FftProgram(GpuSchedule schedule, int device, PointerAlignment alignment, const AddWork& add_work)
    : device_(Device::cuda(device)), schedule_(std::move(schedule)) {
  // A long transform's kernels compile side by side, while this thread computes the tables.
  const auto policy = schedule_.kernels.size() > 1 ? std::launch::async : std::launch::deferred;
  std::vector<FftKernelConfig> configs;
  std::vector<std::future<std::shared_ptr<const Kernel>>> compiling;
  for (const GpuKernel& kernel : schedule_.kernels) {
    configs.push_back(configure(schedule_, kernel, describe_device(device), alignment));
    if (add_work) add_work(kernel, configs.back());
    compiling.push_back(std::async(policy, Kernel::load, source_of(configs.back()), device));
  }
  for (std::size_t i = 0; i < configs.size(); ++i)
    launches_.emplace_back(schedule_, schedule_.kernels[i], configs[i], device);
  for (auto& kernel : compiling) kernels_.push_back(kernel.get());
}

void FftProgram::run(const std::byte* in, std::byte* out, const Context& context,
                     std::span<const std::byte* const> arrays) const {
  const Workspace workspace(schedule_.workspace_bytes, device_, context, pool_allocator());
  const auto writable = [&](Storage storage) {
    return storage == Storage::workspace ? workspace.data() : out;
  };
  for (std::size_t i = 0; i < launches_.size(); ++i) {
    const std::vector<GpuPass>& passes = schedule_.kernels[i].passes;
    const Storage source = passes.front().source.storage;
    launches_[i](*kernels_[i], source == Storage::input ? in : writable(source),
                 writable(passes.back().target.storage), arrays, context.stream);
  }
}

std::size_t FftProgram::table_bytes() const {
  TableOwners tables;
  for (const FftLaunch& launch : launches_) tables.insert(launch.tables().begin(), launch.tables().end());
  std::size_t bytes = 0;
  for (const auto& table : tables) bytes += table->size();
  return bytes;
}

}  // namespace tilewave::cuda
