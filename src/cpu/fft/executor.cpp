#include "cpu/fft/executor.hpp"

#include <algorithm>
#include <vector>

#include "cpu/fft/batch.hpp"
#include "cpu/fft/family.hpp"
#include "cpu/processor.hpp"

namespace tilewave::cpu {
namespace {

template <class T>
std::unique_ptr<FftExecutor> make_executor(const FftProblem& problem, int most_vector_bytes) {
  const auto sets = fft::available_kernels<T>();
  std::vector<int> widths;
  for (const fft::Kernels<T>& kernels : sets) {
    if (kernels.lanes == 1 || kernels.vector_bytes() <= most_vector_bytes) widths.push_back(kernels.lanes);
  }
  const CpuFftPlan plan = plan_cpu_fft(problem, widths, is_intel);
  if (plan.schedule == CpuSchedule::gathered) return fft::make_gathered(problem);
  const fft::Kernels<T>& kernels = *std::ranges::find(sets, plan.lanes, &fft::Kernels<T>::lanes);
  if (plan.schedule == CpuSchedule::across_rows) {
    return runs_side_by_side(problem, plan.lanes) ? fft::make_side_by_side(problem, plan, kernels)
                                                  : fft::make_across_rows(problem, plan, kernels);
  }
  if (plan.schedule == CpuSchedule::interleaved) return fft::make_interleaved(problem, plan, kernels);
  if (plan.schedule == CpuSchedule::dense_rows) return fft::make_dense_rows(problem, plan, kernels);
  return fft::make_within_row(problem, plan, kernels);
}

}  // namespace

std::unique_ptr<FftExecutor> make_fft_executor(const FftProblem& problem, int most_vector_bytes) {
  return problem.precision == DType::float32 ? make_executor<float>(problem, most_vector_bytes)
                                             : make_executor<double>(problem, most_vector_bytes);
}

}  // namespace tilewave::cpu
