// Cosine and sine transforms of planes whose sides are too short to fill vectors. A slice of them is
// transposed, so that each takes one lane.
#include "cpu/fft/slices.hpp"

namespace tilewave::cpu::fft {
namespace {

/// Larger planes fill vectors well enough that two transpositions cost more than they save.
constexpr std::int64_t largest_plane_bytes = 640;
/// A few vectors of planes share the cost of starting a pass, and still fit in the nearest cache.
constexpr std::int64_t planes_in_slice = 32;

/// Whether two axes cover a block of elements with no gaps.
bool is_dense(std::int64_t element, const Axis<1>& first, const Axis<1>& second) {
  PerAxis<Axis<1>> axes = {first, second};
  merge_axes(axes);
  return axes.size() == 1 && axes[0].strides[0] == element;
}

class TinyPlanes final : public FftExecutor {
 public:
  explicit TinyPlanes(const PlaneProblem& plane)
      : slices_(std::array{plane.first, plane.second}, planes_in_slice),
        in_{size_of(plane.first.input_type), plane.first.input_count * plane.second.input_count},
        between_{size_of(plane.first.output_type()), plane.first.stored_length() * plane.second.input_count},
        out_{size_of(plane.second.output_type()), plane.first.stored_length() * plane.second.stored_length()},
        first_(slices_,
               [&](int shape) {
                 return placed(plane.first, shape, plane.second.input_count,
                               {between_.size, plane.second.input_stride},
                               {between_.size * plane.second.input_count, plane.first.input_stride});
               }),
        second_(slices_, [&](int shape) {
          return placed(plane.second, shape, plane.first.stored_length(),
                        {plane.first.output_stride, between_.size * plane.second.input_count},
                        {plane.second.output_stride, between_.size});
        }) {}

  void run(const std::byte* in, std::byte* out, const Context& context) const override {
    const std::int64_t outer_bytes = whole_lines(std::max(in_.bytes(), out_.bytes()) * slices_.items(0));
    slices_.run(in, out, context, outer_bytes + between_.bytes() * slices_.items(0), [&](const Slice& slice) {
      const PerAxis<BatchAxis>& batch = slices_.batch(slice.shape);
      slices_.for_each_run(slice, fft_in, [&](std::int64_t offset, std::int64_t first, std::int64_t count) {
        in_.move({slice.scratch + first * in_.size, in_.size, in_.size * slices_.items(0)},
                 {const_cast<std::byte*>(slice.in) + offset, row_stride(batch, fft_in), in_.size}, count,
                 in_.points);
      });
      first_.run(slice, slice.scratch, slice.scratch + outer_bytes);
      second_.run(slice, slice.scratch + outer_bytes, slice.scratch);
      slices_.for_each_run(slice, fft_out, [&](std::int64_t offset, std::int64_t first, std::int64_t count) {
        out_.move({slice.out + offset, out_.size, row_stride(batch, fft_out)},
                  {slice.scratch + first * out_.size, out_.size * slices_.items(0), out_.size}, out_.points,
                  count);
      });
    });
  }

  bool runs_in_place() const override { return true; }
  std::string describe() const override {
    return text("a plane to a lane: ", first_.describe(), "; then ", second_.describe());
  }
  std::size_t table_bytes() const override { return first_.table_bytes() + second_.table_bytes(); }

 private:
  struct Block {
    std::int64_t size;  ///< Of an element.
    std::int64_t points;
    Move move = find_move(static_cast<int>(size));

    std::int64_t bytes() const { return size * points; }
  };
  using Strides = std::array<std::int64_t, 2>;

  /// A pass over transposed planes, given its strides in a single one.
  FftProblem placed(FftProblem problem, int shape, std::int64_t rows, Strides of_rows,
                    Strides of_points) const {
    const std::int64_t planes = slices_.items(0);
    problem.input_stride = of_points[fft_in] * planes;
    problem.output_stride = of_points[fft_out] * planes;
    problem.batch = {{slices_.items(shape), {size_of(problem.output_type()), size_of(problem.input_type)}},
                     {rows, {of_rows[fft_out] * planes, of_rows[fft_in] * planes}}};
    merge_axes(problem.batch);
    return problem;
  }

  Slices slices_;
  Block in_;
  Block between_;
  Block out_;
  SlicePass first_;
  SlicePass second_;
};

}  // namespace

std::unique_ptr<FftExecutor> make_tiny_planes(const PlaneProblem& plane) {
  const auto& [first, second] = plane;
  if (first.stored_length() * second.stored_length() * size_of(second.output_type()) > largest_plane_bytes ||
      first.rows() < planes_in_slice ||
      !is_dense(size_of(first.input_type), {first.input_count, {first.input_stride}},
                {second.input_count, {second.input_stride}}) ||
      !is_dense(size_of(second.output_type()), {first.stored_length(), {first.output_stride}},
                {second.stored_length(), {second.output_stride}})) {
    return nullptr;
  }
  return std::make_unique<TinyPlanes>(plane);
}

}  // namespace tilewave::cpu::fft
