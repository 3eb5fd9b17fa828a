// Batches whose rows each take one lane: a group of rows is transposed into a panel, and back.
#include <cstring>

#include "core/parallel.hpp"
#include "cpu/fft/batch.hpp"
#include "cpu/fft/elements.hpp"
#include "math/integers.hpp"

namespace tilewave::cpu::fft {
namespace {

/// The rows of one panel. If there are too few, the last one takes the remaining lanes as well.
struct RowGroup {
  const std::byte* in[most_lanes];
  std::byte* out[most_lanes];
  bool is_one_run;  ///< Whether they fill the lanes and are neighbours along the batch's finest axis.
};

/// The transform of one dense panel from Buffer::in to Buffer::out.
template <class T>
struct PanelTransform {
  static std::unique_ptr<PanelTransform> make(const Kernels<T>& kernels, const FftPlan& plan,
                                              const FftShape& shape, Direction direction) {
    auto made = std::make_unique<PanelTransform>();
    made->tables = make_lane_transform(kernels, plan, shape, direction);
    made->tables->add_steps(made->program, kernels.dense({Buffer::in}, 1), kernels.dense({Buffer::out}, 1), 1,
                            {Buffer::scratch});
    return made;
  }
  std::size_t table_bytes() const { return tables->table_bytes() + program.bytes(); }

  std::unique_ptr<LaneTransform<T>> tables;
  Program<T> program;
};

template <class T>
class AcrossRows final : public BatchExecutor<T, PanelTransform<T>> {
  using Base = BatchExecutor<T, PanelTransform<T>>;
  using Base::kernels_, Base::packing_, Base::plan_, Base::problem_, Base::rows_, Base::scale_,
      Base::transform_, Base::twiddles_;

 public:
  AcrossRows(const FftProblem& problem, const CpuFftPlan& plan, const Kernels<T>& kernels)
      : Base(problem, plan, kernels, PanelTransform<T>::make),
        in_(side(problem.input_type, fft_in, problem.kind == Kind::rfft)),
        out_(side(problem.output_type(), fft_out, true)),
        reader_(problem.input_type, in_.parts == 2 ? complex_of(problem.precision) : problem.precision,
                problem.input_stride, problem.input_count),
        panel_bytes_(whole_lines((plan.shape.length + 1) * kernels.point_bytes())),
        scratch_bytes_(2 * panel_bytes_ + transform_->tables->scratch_points() * kernels.point_bytes()),
        groups_(ceil_div<std::int64_t>(rows_, kernels.lanes)),
        grain_(grain_for(plan.shape.length * kernels.point_bytes(), groups_)) {
    for (const Step<T>& step : transform_->program.steps()) program_.add(step);
    program_.divide(this->fetched_bytes(kernels.lanes));
  }

  void run(const std::byte* in, std::byte* out, const Context& /*context*/) const override {
    parallel_for(groups_, grain_, [&](std::int64_t begin, std::int64_t end) {
      std::byte* scratch = thread_scratch(ScratchUse::rows, scratch_bytes_);
      RowCursor cursor(problem_.batch, begin * kernels_.lanes);
      Lookahead upcoming;
      for (std::int64_t index = begin; index < end; ++index) {
        const RowGroup group = next_group(cursor, rows_ - index * kernels_.lanes, in, out);
        this->look_ahead(in + cursor.offset(fft_in), out + cursor.offset(fft_out), kernels_.lanes, upcoming);
        run_group(group, scratch, upcoming);
      }
    });
  }

 private:
  /// How the input or the output maps to a panel.
  struct Side {
    int parts;            ///< Scalars in an element.
    std::ptrdiff_t step;  ///< Between the vectors of neighbouring scalars.
    bool side_by_side;    ///< Whether neighbouring rows fill a vector, in the transform's own precision.
  };

  Side side(DType type, int operand, bool holds_samples) const {
    const bool fills_both_parts = is_complex(type) || (holds_samples && packing_ == Packing::pairs);
    return {parts_of(type), fills_both_parts ? kernels_.vector_bytes() : kernels_.point_bytes(),
            real_of(type) == problem_.precision && !problem_.batch.empty() &&
                problem_.batch[0].strides[operand] == size_of(type)};
  }

  RowGroup next_group(RowCursor& cursor, std::int64_t rows_left, const std::byte* in, std::byte* out) const {
    const int lanes = kernels_.lanes;
    RowGroup group;
    group.is_one_run = cursor.run_length() >= lanes && rows_left > 1;
    if (group.is_one_run) {
      const auto strides = problem_.batch[0].strides;
      in += cursor.offset(fft_in);
      out += cursor.offset(fft_out);
      for (int lane = 0; lane < lanes; ++lane) {
        group.in[lane] = in + lane * strides[fft_in];
        group.out[lane] = out + lane * strides[fft_out];
      }
      cursor.advance(lanes);
      return group;
    }
    for (int lane = 0; lane < lanes; ++lane) {
      group.in[lane] = in + cursor.offset(fft_in);
      group.out[lane] = out + cursor.offset(fft_out);
      if (--rows_left > 0) cursor.advance();
    }
    return group;
  }

  void run_group(const RowGroup& group, std::byte* scratch, const Lookahead& upcoming) const {
    std::byte* points = scratch;
    std::byte* result = points + panel_bytes_;

    load(group, points, result);
    if (problem_.kind == Kind::irfft) pack_spectrum(points);
    program_.run({points, result, nullptr, result + panel_bytes_}, 1, upcoming);
    if (problem_.kind == Kind::rfft && packing_ == Packing::pairs) {
      std::memcpy(result + plan_.shape.length * kernels_.point_bytes(), result, kernels_.point_bytes());
      kernels_.untangle_panel[0](result, twiddles_->data(), plan_.shape.length);
    }
    store(group, result, points);
  }

  void load(const RowGroup& group, std::byte* points, std::byte* staging) const {
    const std::int64_t count = problem_.input_count;
    const bool has_nyquist_bin = problem_.kind == Kind::irfft && packing_ == Packing::pairs;
    const std::int64_t needed = (plan_.shape.length + (has_nyquist_bin ? 1 : 0)) * kernels_.point_bytes();
    const std::int64_t filled = in_.step == kernels_.vector_bytes() ? count * in_.parts * in_.step : 0;
    if (filled < needed) std::memset(points + filled, 0, needed - filled);

    if (in_.side_by_side && group.is_one_run) {
      return kernels_.gather_columns(group.in[0], problem_.input_stride, in_.parts, count, points, in_.step);
    }
    if (reader_.is_dense(count)) return kernels_.gather_rows(group.in, count * in_.parts, points, in_.step);
    const std::byte* rows[most_lanes];
    for (int lane = 0; lane < kernels_.lanes; ++lane, staging += count * in_.parts * sizeof(T)) {
      reader_.read(group.in[lane], 0, count, staging);
      rows[lane] = staging;
    }
    kernels_.gather_rows(rows, count * in_.parts, points, in_.step);
  }

  void pack_spectrum(std::byte* bins) const {
    const std::ptrdiff_t vector = kernels_.vector_bytes();
    std::memset(bins + vector, 0, vector);
    if (packing_ == Packing::pairs) {
      std::memset(bins + plan_.shape.length * kernels_.point_bytes() + vector, 0, vector);
      kernels_.untangle_panel[1](bins, twiddles_->data(), plan_.shape.length);
    } else {
      // Every other bin stands for its mirror too.
      for (int lane = 0; lane < kernels_.lanes; ++lane) reinterpret_cast<T*>(bins)[lane] /= 2;
    }
  }

  void store(const RowGroup& group, const std::byte* points, std::byte* staging) const {
    const std::int64_t count = problem_.output_length();
    const std::int64_t stride = problem_.output_stride;
    const std::int64_t size = out_.parts * sizeof(T);
    if (out_.side_by_side && group.is_one_run) {
      return kernels_.scatter_columns(points, out_.step, out_.parts, count, scale_, group.out[0], stride);
    }
    if (stride == size)
      return kernels_.scatter_rows(points, out_.step, count * out_.parts, scale_, group.out);
    std::byte* rows[most_lanes];
    for (int lane = 0; lane < kernels_.lanes; ++lane) rows[lane] = staging + lane * count * size;
    kernels_.scatter_rows(points, out_.step, count * out_.parts, scale_, rows);
    for (int lane = 0; lane < kernels_.lanes; ++lane) {
      write_elements<T>(rows[lane], size, out_.parts, count, group.out[lane], stride);
    }
  }

  Side in_;
  Side out_;
  ElementReader reader_;
  std::size_t panel_bytes_;
  std::size_t scratch_bytes_;
  std::int64_t groups_;
  std::int64_t grain_;
  Program<T> program_;
};

}  // namespace

template <class T>
std::unique_ptr<FftExecutor> make_across_rows(const FftProblem& problem, const CpuFftPlan& plan,
                                              const Kernels<T>& kernels) {
  return std::make_unique<AcrossRows<T>>(problem, plan, kernels);
}

template std::unique_ptr<FftExecutor> make_across_rows(const FftProblem&, const CpuFftPlan&,
                                                       const Kernels<float>&);
template std::unique_ptr<FftExecutor> make_across_rows(const FftProblem&, const CpuFftPlan&,
                                                       const Kernels<double>&);

}  // namespace tilewave::cpu::fft
