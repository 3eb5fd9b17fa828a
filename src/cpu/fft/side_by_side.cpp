// Complex rows that lie side by side, as they do along any axis but the last. Neighbours are already the
// lanes of vector points, so the first stage reads the caller's array and the last one writes it.
#include "core/parallel.hpp"
#include "cpu/fft/batch.hpp"
#include "math/integers.hpp"

namespace tilewave::cpu::fft {
namespace {

// A band of panels that stays in the nearest cache is the quickest to transform. But memory is slow to
// deliver short runs, which matters more as long as the band stays in some cache and every thread has a few.
constexpr std::int64_t nearest_band_bytes = 8 << 10;
constexpr std::int64_t near_run_bytes = 256;
constexpr std::int64_t far_run_bytes = 1024;
constexpr std::int64_t largest_band_bytes = 1 << 20;
constexpr std::int64_t least_bands = 32;

template <class T>
class SideBySide final : public FftExecutor {
 public:
  SideBySide(const FftProblem& problem, const CpuFftPlan& plan, const Kernels<T>& kernels)
      : problem_(problem),
        kernels_(kernels),
        description_(text(plan.transform.describe(), "; ", kernels.name, ", ", kernels.lanes,
                          " lanes across neighbouring rows")),
        transform_(make_lane_transform(kernels, plan.transform, plan.shape, direction_of(problem))),
        scales_(problem.scale == 1 ? 0 : problem.length, static_cast<T>(problem.scale)),
        streams_(problem.rows() * problem.length * point_bytes > cached_batch_bytes),
        bands_(problem.batch) {
    const std::int64_t columns = bands_[0].extent;
    const bool is_ragged = columns % kernels.lanes != 0;
    bands_[0] = {columns / kernels.lanes, {kernels.point_bytes(), kernels.point_bytes()}};
    // Where one panel spans all the neighbours, a band takes its panels from the next axis.
    if (!is_ragged && bands_[0].extent == 1 && bands_.size() > 1) bands_ = {bands_.begin() + 1, bands_.end()};
    const BatchAxis panels = bands_[0];
    const std::int64_t width = std::min(panels.extent, band_width());
    const std::int64_t count = ceil_div(panels.extent, width);
    bands_[0] = {count, {width * panels.strides[0], width * panels.strides[1]}};

    // A ragged panel overlaps the one before it, which it must therefore read before that is written.
    const std::int64_t last_width = panels.extent - (count - 1) * width + (is_ragged ? 1 : 0);
    const std::ptrdiff_t last_start =
        is_ragged ? (columns - kernels.lanes) * point_bytes - (count - 1) * width * kernels.point_bytes()
                  : Stride{}.furthest;
    if (count > 1) band_ = program_for(width, panels, Stride{}.furthest);
    last_band_ = program_for(last_width, panels, last_start);
    scratch_bytes_ = std::max(width, last_width) * (transform_->scratch_points() + std::ssize(scales_)) *
                     kernels.point_bytes();
    run_bytes_ = width * kernels.point_bytes();
    for (const BatchAxis& axis : bands_) band_count_ *= axis.extent;
    grain_ = grain_for(problem.length * width * kernels.point_bytes(), band_count_);
  }

  void run(const std::byte* in, std::byte* out, const Context& /*context*/) const override {
    parallel_for(band_count_, grain_, [&](std::int64_t begin, std::int64_t end) {
      std::byte* scratch = thread_scratch(ScratchUse::rows, scratch_bytes_);
      Lookahead upcoming;
      for (RowCursor cursor(bands_, begin); begin < end; ++begin) {
        const Program<T>& program = cursor.run_length() == 1 ? last_band_ : band_;
        const Buffers buffers{in + cursor.offset(fft_in), out + cursor.offset(fft_out), nullptr, scratch};
        cursor.advance();
        if (streams_) {
          upcoming[0] = {in + cursor.offset(fft_in), run_bytes_, problem_.length, problem_.input_stride};
          if (in != out)
            upcoming[1] = {out + cursor.offset(fft_out), run_bytes_, problem_.length, problem_.output_stride};
        } else {
          NextSlice::take_share(run_bytes_ * problem_.length, upcoming);
        }
        program.run(buffers, 1, upcoming);
      }
    });
  }

  bool runs_in_place() const override { return true; }
  std::string describe() const override { return description_; }
  std::size_t table_bytes() const override {
    return transform_->table_bytes() + bytes_in(scales_) + band_.bytes() + last_band_.bytes();
  }

 private:
  static constexpr std::ptrdiff_t point_bytes = 2 * sizeof(T);

  std::int64_t band_width() const {
    const std::int64_t panel_bytes = problem_.length * kernels_.point_bytes();
    const std::int64_t nearest = std::max<std::int64_t>(1, nearest_band_bytes / panel_bytes);
    const std::int64_t widest =
        std::min({(streams_ ? far_run_bytes : near_run_bytes) / kernels_.point_bytes(),
                  largest_band_bytes / panel_bytes, problem_.rows() / kernels_.lanes / least_bands});
    return std::max(nearest, widest);
  }

  Program<T> program_for(std::int64_t width, const BatchAxis& panels, std::ptrdiff_t last_start) {
    const Panels in{{Buffer::in}, problem_.input_stride, {panels.strides[fft_in], last_start}, true};
    const Panels out{{Buffer::out}, problem_.output_stride, {panels.strides[fft_out], last_start}, true};
    const Panels unscaled = kernels_.dense({Buffer::scratch}, width);
    Program<T> program;
    transform_->add_steps(program, in, scales_.empty() ? out : unscaled, width,
                          unscaled.start + std::ssize(scales_) * unscaled.point);
    if (!scales_.empty())
      program.add(moving(kernels_, unscaled, out, problem_.length, width, scales_.data()));
    if (streams_) program.divide(problem_.length * unscaled.point);
    return program;
  }

  FftProblem problem_;
  const Kernels<T>& kernels_;
  std::string description_;
  std::unique_ptr<LaneTransform<T>> transform_;
  std::vector<std::complex<T>> scales_;  ///< One for each point, unless they would all be 1.
  bool streams_;
  PerAxis<BatchAxis> bands_;
  Program<T> band_;
  Program<T> last_band_;  ///< At the end of the finest axis.
  std::size_t scratch_bytes_;
  std::ptrdiff_t run_bytes_;
  std::int64_t band_count_ = 1;
  std::int64_t grain_;
};

}  // namespace

template <class T>
std::unique_ptr<FftExecutor> make_side_by_side(const FftProblem& problem, const CpuFftPlan& plan,
                                               const Kernels<T>& kernels) {
  return std::make_unique<SideBySide<T>>(problem, plan, kernels);
}

template std::unique_ptr<FftExecutor> make_side_by_side(const FftProblem&, const CpuFftPlan&,
                                                        const Kernels<float>&);
template std::unique_ptr<FftExecutor> make_side_by_side(const FftProblem&, const CpuFftPlan&,
                                                        const Kernels<double>&);

}  // namespace tilewave::cpu::fft
