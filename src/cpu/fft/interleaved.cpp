// Batches of short transforms whose points stay interleaved, one program for each slice.
#include "cpu/fft/interleaved_steps.hpp"
#include "cpu/fft/slices.hpp"
#include "cpu/processor.hpp"
#include "plan/fft/cpu_interleaved.hpp"

namespace tilewave::cpu::fft {
namespace {

/// A slice's input, scratch and output should share the nearest cache, and give each step enough work to hide
/// its own start. A single stage only has to be worth finding.
constexpr std::int64_t slice_bytes = 8 << 10;
constexpr std::int64_t single_stage_bytes = 16 << 10;
/// A band of columns is narrow for the same reason, unless it comes from memory, which is slow to deliver
/// short runs.
constexpr std::int64_t line_bytes = 64;
constexpr std::int64_t near_run_bytes = 128;
constexpr std::int64_t far_run_bytes = 1024;
constexpr std::int64_t largest_band_bytes = 512 << 10;
constexpr std::int64_t least_bands = 32;

std::int64_t bytes_of_row(const FftProblem& problem) {
  return problem.output_length() * size_of(problem.output_type());
}

bool is_far(const FftProblem& problem) { return problem.rows() * bytes_of_row(problem) > cached_batch_bytes; }

std::int64_t rows_in_slice(const FftProblem& problem, bool is_single_stage) {
  const std::int64_t rows = (is_single_stage ? single_stage_bytes : slice_bytes) / bytes_of_row(problem);
  if (runs_along_rows(problem) && !is_single_stage) return rows;
  const std::int64_t size = size_of(problem.output_type());
  // Threads need enough bands to share.
  const std::int64_t far = std::min({far_run_bytes / size, largest_band_bytes / bytes_of_row(problem),
                                     is_far(problem) ? problem.rows() / least_bands : 0});
  const bool is_long =
      !problem.is_real() && near_run_bytes / size * bytes_of_row(problem) > largest_band_bytes;
  return round_up(std::max({rows, far, std::int64_t{1}}), (is_long ? line_bytes : near_run_bytes) / size);
}

/// The same rows in short runs, between which a single stage can pause to fetch.
PerAxis<BatchAxis> in_short_runs(const PerAxis<BatchAxis>& batch, std::int64_t run) {
  if (batch.size() != 1 || batch[0].extent % run != 0) return batch;
  const auto& [extent, strides] = batch[0];
  return {{run, strides}, {extent / run, {run * strides[0], run * strides[1]}}};
}

template <class T>
class Interleaved final : public FftExecutor {
 public:
  Interleaved(const FftProblem& problem, const CpuFftPlan& plan, const Kernels<T>& kernels)
      : slices_({&problem, 1}, rows_in_slice(problem, plan.transform.radices.size() <= 1), false),
        scale_(static_cast<T>(problem.scale)),
        slice_bytes_(slices_.items(0) * bytes_of_row(problem)),
        description_(
            text(name_of(plan.packing),
                 plan.transform.radices.empty() ? text("sums ", problem.length) : plan.transform.describe(),
                 "; ", kernels.name, ", ", kernels.lanes / 2, " interleaved ",
                 runs_along_rows(problem) ? "along rows" : "across neighbouring rows")) {
    const bool is_single_stage = plan.transform.radices.size() <= 1;
    // A single stage goes through memory in a few long runs, which AMD's cores fetch better by themselves.
    fetches_ = problem.is_slice || (slices_.fetches() && (is_intel || !is_single_stage));
    const std::int64_t run =
        runs_along_rows(problem) ? kernels.lanes / 2 : near_run_bytes / size_of(problem.output_type());
    for (int shape = 0; shape < slices_.shape_count(); ++shape) {
      FftProblem slice = problem;
      slice.batch = slices_.batch(shape);
      if (fetches_ && is_single_stage) slice.batch = in_short_runs(slice.batch, run);
      InterleavedSteps<T> steps(slice, plan, kernels);
      programs_[shape] = std::move(steps.program);
      if (fetches_) programs_[shape].divide(slice_bytes_);
      scratch_bytes_ = std::max(scratch_bytes_, steps.scratch_bytes);
    }
    is_small_ = slices_.count() == 1 && !fetches_ && scratch_bytes_ <= stack_bytes;
  }

  void run(const std::byte* in, std::byte* out, const Context& context) const override {
    is_small_ ? programs_[0].run_briefly(in, out, scale_) : run_slices(in, out, context);
  }

  bool runs_in_place() const override { return true; }
  std::string describe() const override { return description_; }
  std::size_t table_bytes() const override { return programs_[0].bytes() + programs_[1].bytes(); }

 private:
  [[gnu::noinline]] void run_slices(const std::byte* in, std::byte* out, const Context& context) const {
    slices_.run(in, out, context, 0, [&](const Slice& slice) {
      Lookahead upcoming;
      if (fetches_) NextSlice::take_share(slice_bytes_, upcoming);
      programs_[slice.shape].run(
          {slice.in, slice.out, nullptr, thread_scratch(ScratchUse::rows, scratch_bytes_)}, scale_, upcoming);
    });
  }

  Slices slices_;
  T scale_;
  std::int64_t slice_bytes_;
  bool fetches_;
  bool is_small_;  ///< Whether the cost of the call itself matters.
  std::string description_;
  std::array<Program<T>, 2> programs_;
  std::size_t scratch_bytes_ = 0;
};

}  // namespace

template <class T>
std::unique_ptr<FftExecutor> make_interleaved(const FftProblem& problem, const CpuFftPlan& plan,
                                              const Kernels<T>& kernels) {
  return std::make_unique<Interleaved<T>>(problem, plan, kernels);
}

template std::unique_ptr<FftExecutor> make_interleaved(const FftProblem&, const CpuFftPlan&,
                                                       const Kernels<float>&);
template std::unique_ptr<FftExecutor> make_interleaved(const FftProblem&, const CpuFftPlan&,
                                                       const Kernels<double>&);

}  // namespace tilewave::cpu::fft
