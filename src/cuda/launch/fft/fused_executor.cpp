#include "cuda/launch/fft/fused_executor.hpp"

#include <algorithm>

#include "core/cache.hpp"
#include "core/layout.hpp"
#include "cuda/launch/fft/fused_work.hpp"
#include "cuda/launch/fft/program.hpp"
#include "cuda/runtime/device.hpp"
#include "plan/fusion/gpu_spectral.hpp"

namespace tilewave::cuda {
namespace {

constexpr int most_arrays = 3 * fusion::most_side_operands + 1;

class SpectralExecutor final : public fusion::Executor {
 public:
  SpectralExecutor(const fusion::SpectralProblem& problem, int device)
      : problem_(problem),
        device_(device),
        widest_(widest_accesses(problem)),
        usual_(program_for(fusion::schedule_spectral(problem, describe_device(device)), widest_)) {}

  void run(std::span<const std::byte* const> operands, std::span<std::byte* const> results,
           const Context& context) const override {
    std::array<const std::byte*, most_arrays> arrays;
    *std::ranges::copy(operands, arrays.begin()).out = results[0];
    std::array<int, most_arrays> all_alignments;
    const std::span alignments(all_alignments.data(), widest_.size());
    std::ranges::transform(widest_, arrays, alignments.begin(), [](int widest, const std::byte* address) {
      return alignment_of(reinterpret_cast<std::uintptr_t>(address) | widest);
    });
    const auto program = std::ranges::equal(alignments, widest_)
                             ? usual_
                             : others_.get({alignments.begin(), alignments.end()},
                                           [&] { return program_for(schedule(), alignments); });
    program->run(operands[0], results[0], context, arrays);
  }

  std::string describe() const override { return schedule().describe(); }
  std::size_t table_bytes() const override { return usual_->table_bytes(); }
  int kernel_count() const override { return static_cast<int>(schedule().kernels.size()); }

  std::int64_t inner_bytes() const override {
    const FftJob& job = schedule().jobs[0];
    return 2 * job.problem.rows() * job.worked_length() * size_of(complex_of(job.problem.precision)) *
           (kernel_count() - 1);
  }

 private:
  const GpuSchedule& schedule() const { return usual_->schedule(); }

  /// For each array, the alignment beyond which no more helps.
  static std::vector<int> widest_accesses(const fusion::SpectralProblem& problem) {
    std::vector<int> widest;
    const auto add = [&](const fusion::RowOperand& array) {
      widest.push_back(array.is_number ? 1 : 2 * size_of(real_of(array.type)));
    };
    std::ranges::for_each(problem.before.operands, add);
    if (problem.round_trip) std::ranges::for_each(problem.round_trip->middle.operands, add);
    std::ranges::for_each(problem.after.operands, add);
    widest.push_back(problem.last().trig ? 16 : 2 * size_of(real_of(problem.result.type)));
    return widest;
  }

  std::shared_ptr<const FftProgram> program_for(const GpuSchedule& schedule,
                                                std::span<const int> alignments) const {
    return std::make_shared<FftProgram>(
        schedule, device_, PointerAlignment{alignments.front(), alignments.back()},
        [&](const GpuKernel& kernel, FftKernelConfig& config) {
          add_fused_work(problem_, alignments, schedule.jobs[0], kernel, config);
        });
  }

  fusion::SpectralProblem problem_;
  int device_;
  std::vector<int> widest_;
  std::shared_ptr<const FftProgram> usual_;
  mutable Cache<std::string, FftProgram> others_{8};  // By the arrays' alignments.
};

}  // namespace

std::unique_ptr<const fusion::Executor> make_spectral_executor(const fusion::SpectralProblem& problem,
                                                               int device) {
  return std::make_unique<SpectralExecutor>(problem, device);
}

}  // namespace tilewave::cuda
