#include "cuda/launch/elementwise/executor.hpp"

#include <atomic>
#include <bitset>
#include <cstring>
#include <vector>

#include "core/cache.hpp"
#include "core/text.hpp"
#include "cuda/launch/elementwise/source.hpp"
#include "cuda/runtime/device.hpp"
#include "plan/elementwise/gpu_plan.hpp"

namespace tilewave::cuda {
namespace {

using elementwise::Addresses;
using elementwise::OperandArguments;
using Arguments = elementwise::WalkArguments<max_rank, elementwise::most_operands>;

/// The arguments of a kernel, whose arrays are shorter than a plan's.
std::vector<std::byte> packed_arguments(const elementwise::GpuPlan& plan) {
  std::vector<std::byte> packed;
  const auto append = [&](auto items) {
    for (const std::byte byte : std::as_bytes(items)) packed.push_back(byte);
  };
  const int operands = plan.walk.inputs + 1;
  append(std::span(&plan.arguments.geometry, 1));
  append(std::span(plan.arguments.operands, operands));
  for (const auto& axis : std::span(plan.arguments.axes, std::max(plan.walk.rank, 1))) {
    append(std::span(&axis.extent, 1));
    append(std::span(axis.strides, operands));
  }
  append(std::span(plan.arguments.steps, operands));
  append(std::span(&plan.arguments.planes, 1));
  return packed;
}

struct Launch {
  LaunchShape shape;
  std::vector<std::byte> arguments;
  std::shared_ptr<const Kernel> kernel;
};

/// Each operand's address modulo 16, in four bits.
using Phases = std::bitset<4 * elementwise::most_operands>;

class Executor final : public elementwise::Executor {
 public:
  Executor(const elementwise::Problem& problem, int device, const GpuDescription& gpu)
      : problem_(problem), device_(device), gpu_(gpu) {}

  void run(Addresses data, void* stream) const override {
    std::uintptr_t addresses = 0;
    for (int operand = 0; operand < problem_.operand_count(); ++operand)
      addresses |= problem_.is_number[operand] ? 0 : reinterpret_cast<std::uintptr_t>(data[operand]);
    if (addresses % 16 != 0) return enqueue(*launch_for(data), data, stream);
    if (aligned_.load(std::memory_order_acquire) == nullptr) {
      std::shared_ptr<const Launch> launch = launch_for(data);
      if (const Launch* none = nullptr; aligned_.compare_exchange_strong(none, launch.get()))
        aligned_owner_ = std::move(launch);
    }
    enqueue(*aligned_.load(std::memory_order_acquire), data, stream);
  }

  std::string describe() const override { return text(plan_for_gpu(problem_, {}, gpu_)); }

 private:
  void enqueue(const Launch& launch, Addresses data, void* stream) const {
    alignas(Arguments) std::byte arguments[sizeof(Arguments)];
    std::ranges::copy(launch.arguments, arguments);
    auto* operands = reinterpret_cast<OperandArguments*>(arguments + offsetof(Arguments, operands));
    for (int index = 0; index < problem_.operand_count(); ++index) {
      OperandArguments& operand = operands[index];
      if (problem_.is_number[index]) {
        std::memcpy(operand.number, data[index], problem_.size_of(index));
      } else {
        operand.base = reinterpret_cast<unsigned char*>(data[index]) - operand.origin;
      }
    }
    launch.kernel->launch(launch.shape, arguments, stream);
  }

  /// The plan depends on how the arrays are aligned, which only a call can tell.
  std::shared_ptr<const Launch> launch_for(Addresses data) const {
    elementwise::PerOperand<int> phases{};
    Phases key;
    for (int operand = 0; operand < problem_.operand_count(); ++operand) {
      if (!problem_.is_number[operand])
        phases[operand] = reinterpret_cast<std::uintptr_t>(data[operand]) % 16;
      key = key << 4 | Phases(phases[operand]);
    }
    return launches_.get(key, [&] {
      const elementwise::GpuPlan plan = plan_for_gpu(problem_, phases, gpu_);
      return std::make_shared<Launch>(
          Launch{{plan.blocks, plan.threads, plan.shared_bytes},
                 packed_arguments(plan),
                 Kernel::load(elementwise_source(plan.walk, problem_.expression), device_)});
    });
  }

  elementwise::Problem problem_;
  int device_;
  GpuDescription gpu_;
  mutable Cache<Phases, Launch> launches_{64};
  // The launch for aligned arrays, which nearly every call has, is found without a lock.
  mutable std::atomic<const Launch*> aligned_ = nullptr;
  mutable std::shared_ptr<const Launch> aligned_owner_;
};

}  // namespace

std::unique_ptr<const elementwise::Executor> make_elementwise_executor(const elementwise::Problem& problem,
                                                                       int device) {
  return make_elementwise_executor(problem, device, describe_device(device));
}

std::unique_ptr<const elementwise::Executor> make_elementwise_executor(const elementwise::Problem& problem,
                                                                       int device,
                                                                       const GpuDescription& gpu) {
  return std::make_unique<Executor>(problem, device, gpu);
}

}  // namespace tilewave::cuda
