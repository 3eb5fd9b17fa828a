// Batches of short dense rows, for which the cost of a call matters: they run as a single program.
#include "core/parallel.hpp"
#include "cpu/fft/batch.hpp"
#include "cpu/fft/row_transform.hpp"

namespace tilewave::cpu::fft {
namespace {

/// Rows are grouped up to this size, so that a step has enough work to hide its own start.
constexpr std::int64_t group_bytes = 2 << 10;

template <class T>
class DenseRows final : public BatchExecutor<T, RowTransform<T>> {
  using Base = BatchExecutor<T, RowTransform<T>>;
  using Base::kernels_, Base::packing_, Base::plan_, Base::problem_, Base::rows_, Base::scale_,
      Base::transform_, Base::twiddles_;

 public:
  DenseRows(const FftProblem& problem, const CpuFftPlan& plan, const Kernels<T>& kernels)
      : Base(problem, plan, kernels, make_row_transform<T>),
        row_(transform_->dense_program()),
        group_rows_(std::clamp<std::int64_t>(group_bytes / (plan_.shape.length * 2 * sizeof(T)), 1,
                                             run_length(problem_.batch))),
        grain_(grain_for(plan_.shape.length * group_rows_ * 2 * sizeof(T), rows_ / group_rows_) *
               group_rows_) {
    const auto untangle = [&](Buffer source, Direction direction) {
      one_row_.add({kernels_.untangle_whole_row[static_cast<int>(direction)],
                    {source},
                    {Buffer::out},
                    plan_.shape.length,
                    0,
                    twiddles_->data()});
    };
    if (problem_.kind == Kind::irfft) untangle(Buffer::in, Direction::inverse);
    for (Step<T> step : row_.program->steps()) {
      if (problem_.kind == Kind::irfft && step.in.buffer == Buffer::in) step.in.buffer = Buffer::out;
      one_row_.add(step);
    }
    if (problem_.kind == Kind::rfft) untangle(Buffer::out, Direction::forward);

    for (const Step<T>& step : one_row_.steps()) {
      group_.add(step,
                 {step.inner, step.outer, Loop{group_rows_, {row_stride(step.in)}, {row_stride(step.out)}}});
    }
    group_.divide(this->fetched_bytes(group_rows_));
  }

  void run(const std::byte* in, std::byte* out, const Context& /*context*/) const override {
    is_small_ ? one_row_.run_briefly(in, out, scale_, row_.matrix_bytes) : run_rows(in, out);
  }

 private:
  [[gnu::noinline]] void run_rows(const std::byte* in, std::byte* out) const {
    parallel_for(rows_, grain_, [&](std::int64_t begin, std::int64_t end) {
      std::byte* scratch =
          thread_scratch(ScratchUse::rows, group_rows_ * (row_.matrix_bytes + row_.scratch_bytes));
      Lookahead upcoming;
      for (RowCursor cursor(problem_.batch, begin); begin < end;) {
        const std::int64_t rows = std::min(end - begin, cursor.run_length()) >= group_rows_ ? group_rows_ : 1;
        const Buffers buffers{in + cursor.offset(fft_in), out + cursor.offset(fft_out), scratch,
                              scratch + group_rows_ * row_.matrix_bytes};
        cursor.advance(rows);
        begin += rows;
        this->look_ahead(in + cursor.offset(fft_in), out + cursor.offset(fft_out), rows, upcoming);
        (rows == group_rows_ ? group_ : one_row_).run(buffers, scale_, upcoming);
      }
    });
  }

  std::ptrdiff_t row_stride(const Place& place) const {
    if (place.buffer == Buffer::matrix) return row_.matrix_bytes;
    if (place.buffer == Buffer::scratch) return row_.scratch_bytes;
    return tilewave::row_stride(problem_.batch, place.buffer == Buffer::in ? fft_in : fft_out);
  }

  DenseProgram<T> row_;
  std::int64_t group_rows_;
  std::int64_t grain_;
  bool is_small_ = rows_ == 1 && row_.matrix_bytes + row_.scratch_bytes <= std::ptrdiff_t{stack_bytes};
  Program<T> one_row_;
  Program<T> group_;
};

}  // namespace

template <class T>
std::unique_ptr<FftExecutor> make_dense_rows(const FftProblem& problem, const CpuFftPlan& plan,
                                             const Kernels<T>& kernels) {
  return std::make_unique<DenseRows<T>>(problem, plan, kernels);
}

template std::unique_ptr<FftExecutor> make_dense_rows(const FftProblem&, const CpuFftPlan&,
                                                      const Kernels<float>&);
template std::unique_ptr<FftExecutor> make_dense_rows(const FftProblem&, const CpuFftPlan&,
                                                      const Kernels<double>&);

}  // namespace tilewave::cpu::fft
