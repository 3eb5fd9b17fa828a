// Batches that run one row at a time, each spread over the lanes.
#include "core/parallel.hpp"
#include "core/retaining_allocator.hpp"
#include "core/workspace.hpp"
#include "cpu/fft/batch.hpp"
#include "cpu/fft/caller_rows.hpp"
#include "cpu/fft/odd_real.hpp"

namespace tilewave::cpu::fft {
namespace {

/// A thread keeps this much scratch for rows of its own. Rows that need more are shared by all threads.
constexpr std::size_t most_thread_workspace = std::size_t{5} << 19;

template <class T>
class WithinRow final : public BatchExecutor<T, RowTransform<T>> {
  using Base = BatchExecutor<T, RowTransform<T>>;
  using Base::kernels_, Base::packing_, Base::plan_, Base::problem_, Base::rows_, Base::scale_,
      Base::transform_, Base::twiddles_;

 public:
  WithinRow(const FftProblem& problem, const CpuFftPlan& plan, const Kernels<T>& kernels)
      : Base(problem, plan, kernels,
             plan.packing == Packing::columns ? make_odd_real_transform<T> : make_row_transform<T>),
        input_(problem.input_type,
               problem.kind == Kind::rfft && packing_ != Packing::real_parts ? problem.precision
                                                                             : complex_of(problem.precision),
               problem.input_stride, problem.input_count),
        output_(problem.output_type(), problem.output_type(), problem.output_stride, problem.output_length()),
        workspace_bytes_(transform_->workspace_bytes()),
        grain_(grain_for(plan.shape.length * point_bytes, rows_)) {}

  void run(const std::byte* in, std::byte* out, const Context& context) const override {
    const auto run_rows = [&](std::int64_t begin, std::int64_t end, std::byte* workspace) {
      RowCursor cursor(problem_.batch, begin);
      RowCall<T> call{scale_, workspace};
      for (std::int64_t row = begin; row < end; ++row) {
        const std::byte* row_in = in + cursor.offset(fft_in);
        std::byte* row_out = out + cursor.offset(fft_out);
        if (row + 1 < end) cursor.advance();
        this->look_ahead(in + cursor.offset(fft_in), out + cursor.offset(fft_out), 1, call.upcoming);
        run_row(row_in, row_out, call);
      }
    };
    if (workspace_bytes_ > most_thread_workspace) {
      return run_rows(0, rows_,
                      Workspace(workspace_bytes_, Device::cpu(), context, retaining_allocator()).data());
    }
    // A few long rows keep more threads busy if they take turns.
    const bool is_long = plan_.shape.length * std::int64_t{point_bytes} >= long_row_bytes;
    parallel_for(rows_, is_long && 2 * rows_ <= num_threads() ? rows_ : grain_,
                 [&](std::int64_t begin, std::int64_t end) {
                   run_rows(begin, end, thread_scratch(ScratchUse::rows, workspace_bytes_));
                 });
  }

 private:
  static constexpr std::size_t point_bytes = 2 * sizeof(T);

  bool packs_input() const { return problem_.kind == Kind::rfft && packing_ == Packing::pairs; }

  void run_row(const std::byte* in, std::byte* out, const RowCall<T>& call) const {
    const std::int64_t points = plan_.shape.length;
    const auto sink = [&](Kept kept) {
      return RowSink<T>(out, problem_.output_stride, kept, points, problem_.output_length());
    };
    if (packing_ == Packing::columns) {
      const RowSink<T> result(out, problem_.output_stride,
                              problem_.is_inverse() ? Kept::sample : Kept::complex, problem_.output_length(),
                              problem_.output_length());
      transform_->run(RowSource(input_, in, problem_.input_length(), 1), result, call);
    } else if (problem_.kind != Kind::irfft) {
      transform_->run(RowSource(input_, in, points, packs_input() ? 2 : 1), sink(Kept::complex), call);
      if (packs_input())
        untangle(RowSource(output_, out, points, 1), sink(Kept::complex), Direction::forward);
    } else if (packing_ == Packing::pairs) {
      untangle(RowSource(input_, in, points + 1, 1), sink(Kept::pair), Direction::inverse);
      transform_->run(RowSource(output_, out, points, 2), sink(Kept::pair), call);
    } else {
      transform_->run(HalfSpectrumSource<T>(input_, in), sink(Kept::real_part), call);
    }
  }

  /// Turns a packed spectrum into a real one, or the reverse. `in` and `out` may be the same row.
  void untangle(const Source& in, const Sink& out, Direction direction) const {
    untangle_ends(in, out, direction);
    constexpr std::int64_t chunk = 256;
    const std::int64_t half = plan_.shape.length;
    parallel_for(half / 2, 64 * chunk, [&](std::int64_t begin, std::int64_t end) {
      alignas(64) std::byte buffers[2][chunk * point_bytes];
      for (std::int64_t front = begin + 1; front <= end; front += chunk) {
        const std::int64_t count = std::min(chunk, end + 1 - front);
        const std::int64_t back = half - (front + count - 1);
        const std::ptrdiff_t last = (count - 1) * point_bytes;
        const std::byte* front_in = in.fetch(front, count, point_bytes, buffers[0]);
        const std::byte* back_in = in.fetch(back, count, point_bytes, buffers[1]);
        out.fill(front, count, point_bytes, buffers[0], [&](std::byte* front_out) {
          out.fill(back, count, point_bytes, buffers[1], [&](std::byte* back_out) {
            kernels_.untangle_row[static_cast<int>(direction)](
                {front_in, back_in + last, front_out, back_out + last, twiddles_->data() + front, count});
          });
        });
      }
    });
  }

  /// The first and the last bin of a real spectrum are real, and share the first bin of the packed one.
  void untangle_ends(const Source& in, const Sink& out, Direction direction) const {
    const std::int64_t half = plan_.shape.length;
    const auto get = [&](std::int64_t bin) {
      std::complex<T> value;
      in.copy(bin, 1, point_bytes, reinterpret_cast<std::byte*>(&value));
      return value;
    };
    const auto put = [&](std::int64_t bin, std::complex<T> value) {
      out.copy(bin, 1, point_bytes, reinterpret_cast<std::byte*>(&value));
    };
    const std::complex<T> first = get(0);
    if (direction == Direction::inverse) {
      const T last = get(half).real();
      put(0, {first.real() + last, first.real() - last});
    } else {
      put(0, 2 * (first.real() + first.imag()));
      put(half, 2 * (first.real() - first.imag()));
    }
  }

  ElementReader input_;
  ElementReader output_;  ///< The output also holds a packed spectrum for a while.
  std::size_t workspace_bytes_;
  std::int64_t grain_;
};

}  // namespace

template <class T>
std::unique_ptr<FftExecutor> make_within_row(const FftProblem& problem, const CpuFftPlan& plan,
                                             const Kernels<T>& kernels) {
  return std::make_unique<WithinRow<T>>(problem, plan, kernels);
}

template std::unique_ptr<FftExecutor> make_within_row(const FftProblem&, const CpuFftPlan&,
                                                      const Kernels<float>&);
template std::unique_ptr<FftExecutor> make_within_row(const FftProblem&, const CpuFftPlan&,
                                                      const Kernels<double>&);

}  // namespace tilewave::cpu::fft
