#include "cuda/launch/matmul/executor.hpp"

#include <algorithm>
#include <cstring>
#include <future>

#include "core/cache.hpp"
#include "core/layout.hpp"
#include "core/workspace.hpp"
#include "cuda/launch/matmul/program.hpp"
#include "cuda/launch/portable.hpp"
#include "cuda/runtime/device.hpp"
#include "cuda/runtime/memory.hpp"

namespace tilewave::cuda {
namespace {

using namespace matmul_plan;

class PlannedExecutor final : public Executor {
 public:
  PlannedExecutor(const Problem& problem, const GpuPlan& plan, int device)
      : program_(make_matmul_program(problem, plan, describe_device(device))),
        plan_(plan),
        problem_(problem),
        device_(device) {
    // A program's kernels compile side by side.
    const auto policy =
        program_.pack || program_.launches.size() > 1 ? std::launch::async : std::launch::deferred;
    std::vector<std::future<std::shared_ptr<const Kernel>>> loading;
    loading.reserve(program_.launches.size());
    for (const MatmulLaunch& launch : program_.launches)
      loading.push_back(std::async(policy, Kernel::load, launch.source, device));
    if (program_.pack) pack_ = Kernel::load(program_.pack->source, device);
    for (auto& kernel : loading) kernels_.push_back(kernel.get());
  }

  void run(const std::byte* first, const std::byte* second, const std::byte* const* sides, std::byte* result,
           const Context& context) const override {
    const Workspace workspace(program_.workspace_bytes, Device::cuda(device_), context, pool_allocator());
    const std::byte* given[] = {result, program_.swapped ? second : first, program_.swapped ? first : second};
    const auto address = [&](const MatmulPlaces& places, Role role) {
      const std::optional<std::size_t>& place = places[role];
      return reinterpret_cast<char*>(place ? workspace.data() + *place : const_cast<std::byte*>(given[role]));
    };

    if (const auto& pack = program_.pack) {
      matmul_kernel::PackArguments arguments = pack->arguments;
      arguments.a.source = address({}, a);
      arguments.b.source = address({}, b);
      arguments.a.target = address(pack->places, a);
      arguments.b.target = address(pack->places, b);
      pack_->launch(pack->shape, &arguments, context.stream);
    }
    for (std::size_t i = 0; i < kernels_.size(); ++i) {
      const MatmulLaunch& launch = program_.launches[i];
      matmul_kernel::FusedArguments arguments;
      static_cast<matmul_kernel::Arguments&>(arguments) = launch.arguments;
      for (int side = 0; side < std::ssize(launch.sides); ++side) {
        matmul_kernel::Side& own = arguments.sides[side] = launch.sides[side];
        if (problem_.is_number[side]) {
          std::memcpy(own.number, sides[side], size_of(problem_[side_role(side)].type));
        } else {
          own.data = reinterpret_cast<const char*>(sides[side]);
        }
      }
      arguments.plain_b.data = address({}, b);
      arguments.a.data = address(launch.places, a);
      arguments.b.data = address(launch.places, b);
      arguments.out.data = address(launch.places, out);
      if (const auto& copies = launch.a_copies)
        arguments.a_map = make_tensor_map(arguments.a.data, copies->stack, copies->box, device_);
      if (const auto& copies = launch.b_copies)
        arguments.b_map = make_tensor_map(arguments.b.data, copies->stack, copies->box, device_);
      kernels_[i]->launch(launch.shape, &arguments, context.stream);
    }
  }

  std::string describe() const override { return plan_.describe(problem_.type); }

 private:
  MatmulProgram program_;
  GpuPlan plan_;
  Problem problem_;
  int device_;
  std::shared_ptr<const Kernel> pack_;
  std::vector<std::shared_ptr<const Kernel>> kernels_;
};

class AligningExecutor final : public Executor {
 public:
  AligningExecutor(const Problem& problem, int device)
      : problem_(problem), gpu_(gpu_to_plan_for(device)), device_(device) {}

  void run(const std::byte* first, const std::byte* second, const std::byte* const* sides, std::byte* result,
           const Context& context) const override {
    std::array<const std::byte*, first_side + most_sides> addresses{result, problem_.swapped ? second : first,
                                                                    problem_.swapped ? first : second};
    for (int side = 0; side < problem_.side_count(); ++side)
      addresses[side_role(side)] = problem_.is_number[side] ? nullptr : sides[side];
    const int count = first_side + problem_.side_count();
    const auto alignment = [&](int role) {
      return alignment_of(reinterpret_cast<std::uintptr_t>(addresses[role]));
    };
    std::uint64_t key = 0;
    for (int role = 0; role < count; ++role) key = key * 32 + alignment(role);
    const auto plan = [&] {
      Problem problem = problem_;
      for (int role = 0; role < count; ++role) problem.arrays[role].address_alignment = alignment(role);
      return std::make_shared<PlannedExecutor>(problem, choose_gpu_plan(problem, gpu_), device_);
    };
    planned_.get(key, plan)->run(first, second, sides, result, context);
  }

  std::string describe() const override { return choose_gpu_plan(problem_, gpu_).describe(problem_.type); }

 private:
  Problem problem_;
  GpuDescription gpu_;
  int device_;
  mutable Cache<std::uint64_t, PlannedExecutor> planned_{16};
};

}  // namespace

std::unique_ptr<Executor> make_matmul_executor(const Problem& problem, int device) {
  return std::make_unique<AligningExecutor>(problem, device);
}

std::unique_ptr<Executor> make_matmul_executor(const Problem& problem, const GpuPlan& plan, int device) {
  return std::make_unique<PlannedExecutor>(problem, plan, device);
}

}  // namespace tilewave::cuda
