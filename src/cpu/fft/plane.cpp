// Transforms along two axes, the second of which finds its planes still in the cache.
#include "cpu/fft/slices.hpp"

namespace tilewave::cpu::fft {
namespace {

/// Small planes are taken together up to this size, which trades the cost of a call against the nearest
/// cache.
constexpr std::int64_t slice_bytes = 32 << 10;
/// A core's share of the last cache.
constexpr std::int64_t largest_plane_bytes = 4 << 20;

std::int64_t bytes_of(const PlaneProblem& plane) {
  return plane.first.stored_length() * std::max(plane.second.stored_length(), plane.second.input_count) *
         size_of(plane.second.output_type());
}

bool ends_real(const PlaneProblem& plane) { return plane.first.output_type() != plane.second.output_type(); }

/// Along the two axes of a plane between its passes, if it has no gaps and the output's finer axis.
std::array<std::int64_t, 2> dense_strides(const PlaneProblem& plane) {
  const std::int64_t size = size_of(plane.first.output_type());
  if (!ends_real(plane) && std::abs(plane.first.output_stride) < std::abs(plane.second.output_stride))
    return {size, size * plane.first.stored_length()};
  return {size * plane.second.input_count, size};
}

FftProblem with_rows(FftProblem problem, const PerAxis<BatchAxis>& planes, const BatchAxis& rows) {
  problem.batch = planes;
  problem.batch.push_back(rows);
  merge_axes(problem.batch);
  return problem;
}

class Planes final : public FftExecutor {
 public:
  explicit Planes(const PlaneProblem& plane)
      : plane_(plane),
        slices_(std::array{plane.first, plane.second}, slice_bytes / bytes_of(plane)),
        // The bins before a real result do not fit in it. And in a small plane, loads would wait for the
        // stores of partial vectors next to them.
        has_scratch_(ends_real(plane) || bytes_of(plane) <= slice_bytes),
        first_stride_(has_scratch_ ? dense_strides(plane)[0] : plane.first.output_stride),
        second_stride_(has_scratch_ ? dense_strides(plane)[1] : plane.second.output_stride),
        first_(slices_, [&](int shape) { return first_problem(shape); }),
        second_(slices_, [&](int shape) { return second_problem(shape); }) {}

  void run(const std::byte* in, std::byte* out, const Context& context) const override {
    slices_.run(in, out, context, has_scratch_ ? slices_.items(0) * scratch_stride() : 0,
                [&](const Slice& slice) {
                  std::byte* between = has_scratch_ ? slice.scratch : slice.out;
                  first_.run(slice, slice.in, between);
                  second_.run(slice, between, slice.out);
                });
  }

  bool runs_in_place() const override { return true; }
  std::string describe() const override {
    return text("a plane at a time: ", first_.describe(), "; then ", second_.describe());
  }
  std::size_t table_bytes() const override { return first_.table_bytes() + second_.table_bytes(); }

 private:
  std::int64_t scratch_stride() const {
    return plane_.first.stored_length() * plane_.second.input_count * size_of(plane_.first.output_type());
  }

  /// A slice's planes, with those between the two passes as one operand.
  PerAxis<BatchAxis> planes(int shape, int between) const {
    PerAxis<BatchAxis> batch = slices_.batch(shape);
    std::int64_t stride = scratch_stride();
    for (BatchAxis& axis : batch) {
      axis.strides[between] = has_scratch_ ? stride : axis.strides[fft_out];
      stride *= axis.extent;
    }
    return batch;
  }

  FftProblem first_problem(int shape) const {
    FftProblem problem = with_rows(plane_.first, planes(shape, fft_out),
                                   {plane_.second.input_count, {second_stride_, plane_.second.input_stride}});
    problem.output_stride = first_stride_;
    return problem;
  }

  FftProblem second_problem(int shape) const {
    FftProblem problem =
        with_rows(plane_.second, planes(shape, fft_in),
                  {plane_.first.stored_length(), {plane_.first.output_stride, first_stride_}});
    problem.input_stride = second_stride_;
    return problem;
  }

  PlaneProblem plane_;
  Slices slices_;
  bool has_scratch_;
  std::int64_t first_stride_;  ///< Between the two passes, along the first one's axis.
  std::int64_t second_stride_;
  SlicePass first_;
  SlicePass second_;
};

}  // namespace

std::unique_ptr<FftExecutor> make_executor(const PlaneProblem& plane) {
  // Planes that are interleaved with one another share their cache lines.
  const auto is_interleaved = [&](int operand) {
    return is_strided(plane.first, operand) && is_strided(plane.second, operand);
  };
  if (bytes_of(plane) > largest_plane_bytes || is_interleaved(fft_in) || is_interleaved(fft_out))
    return nullptr;
  // Fourier transforms have kernels for short rows, which cosine and sine transforms lack.
  auto tiny = plane.first.trig ? make_tiny_planes(plane) : nullptr;
  return tiny ? std::move(tiny) : std::make_unique<Planes>(plane);
}

}  // namespace tilewave::cpu::fft
