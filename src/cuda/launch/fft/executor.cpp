#include "cuda/launch/fft/executor.hpp"

#include <algorithm>
#include <optional>

#include "core/cache.hpp"
#include "core/layout.hpp"
#include "cuda/launch/fft/program.hpp"
#include "cuda/runtime/device.hpp"
#include "plan/fft/gpu_machine.hpp"

namespace tilewave::cuda {
namespace {

class Executor final : public FftExecutor {
 public:
  Executor(GpuSchedule schedule, int device) : device_(device), usual_(std::move(schedule), device) {}

  void run(const std::byte* in, std::byte* out, const Context& context) const override {
    const GpuSchedule& schedule = usual_.schedule();
    // Addresses that are aligned to the widest access are as good as any.
    const int point_bytes = schedule.kernels[0].passes[0].work.point_bytes;
    const PointerAlignment best{point_bytes,
                                schedule.kernels.back().passes.back().work.target.woven ? 16 : point_bytes};
    const PointerAlignment alignment{std::min(best.in, alignment_of(reinterpret_cast<std::uintptr_t>(in))),
                                     std::min(best.out, alignment_of(reinterpret_cast<std::uintptr_t>(out)))};
    // One kernel reads a line whole before it writes it. Several may not rest in the output if that is the
    // input.
    const bool in_place = in == out && schedule.kernels.size() > 1 && schedule.workspace_bytes == 0;
    if (alignment.in == best.in && alignment.out == best.out && !in_place)
      return usual_.run(in, out, context);

    const auto make = [&] {
      return std::make_shared<FftProgram>(
          in_place ? schedule_fft(schedule.jobs[0], describe_device(device_), true) : schedule, device_,
          alignment);
    };
    others_.get((alignment.in * 32 + alignment.out) * 2 + int{in_place}, make)->run(in, out, context);
  }

  bool runs_in_place() const override { return true; }
  std::string describe() const override { return usual_.schedule().describe(); }
  std::size_t table_bytes() const override { return usual_.table_bytes(); }

 private:
  int device_;
  FftProgram usual_;
  mutable Cache<int, FftProgram> others_{8};
};

}  // namespace

std::unique_ptr<FftExecutor> make_fft_executor(const FftProblem& problem, int device) {
  const GpuDescription& gpu = describe_device(device);
  return std::make_unique<Executor>(schedule_fft(plan_gpu_fft(problem, gpu), gpu), device);
}

std::unique_ptr<FftExecutor> make_fft_executor(const PlaneProblem& problem, int device) {
  std::optional<GpuSchedule> schedule = plan_gpu_plane(problem, describe_device(device));
  return schedule ? std::make_unique<Executor>(std::move(*schedule), device) : nullptr;
}

}  // namespace tilewave::cuda
