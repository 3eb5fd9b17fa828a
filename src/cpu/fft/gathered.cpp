// Rows that lie side by side but are too long or too few to take a lane each. A slice of them is transposed
// into dense rows and back, so that each cache line serves all the rows in it.
#include "core/parallel.hpp"
#include "cpu/fft/slices.hpp"
#include "cpu/transfer.hpp"
#include "plan/fft/cpu_limits.hpp"

namespace tilewave::cpu::fft {
namespace {

/// Memory is slow to deliver shorter runs. Rows so long that they would need more scratch get shorter ones.
constexpr std::int64_t run_bytes = 128;
/// A transposition goes down so many points several times, and finds their lines in the nearest cache.
constexpr std::int64_t points_at_once = 32;

/// The input or the output, as the transform of dense rows sees it.
struct Side {
  Side(const FftProblem& problem, int operand)
      : type(operand == fft_out               ? problem.output_type()
             : is_complex(problem.input_type) ? complex_of(problem.precision)
                                              : problem.precision),
        points(operand == fft_in ? problem.input_count : problem.output_length()),
        point_stride(operand == fft_in ? problem.input_stride : problem.output_stride),
        row_stride(tilewave::row_stride(problem.batch, operand)),
        is_copied(point_stride != size_of(type) || (operand == fft_in && problem.input_type != type)),
        pitch(is_copied ? odd_lines(points * size_of(type)) : row_stride) {}

  std::int64_t scratch_bytes() const { return is_copied ? pitch : 0; }
  Strided callers(const std::byte* data) const {
    return {const_cast<std::byte*>(data), point_stride, row_stride};
  }
  Strided dense(const std::byte* data, std::byte* scratch) const {
    return is_copied ? Strided{scratch, size_of(type), pitch} : callers(data);
  }

  DType type;
  std::int64_t points;
  std::int64_t point_stride;
  std::int64_t row_stride;
  bool is_copied;
  std::int64_t pitch;
};

class Gathered final : public FftExecutor {
 public:
  explicit Gathered(const FftProblem& problem)
      : in_(problem, fft_in),
        out_(problem, fft_out),
        slices_({&problem, 1},
                std::min({run_length(problem.batch), run_bytes / size_of(out_.type),
                          most_gathered_bytes / (in_.scratch_bytes() + out_.scratch_bytes())})),
        gather_(problem.input_type, in_.type),
        scatter_(out_.type, out_.type),
        pass_(slices_, [&](int shape) {
          FftProblem dense = problem;
          dense.input_type = in_.type;
          dense.input_stride = size_of(in_.type);
          dense.output_stride = size_of(out_.type);
          dense.batch = {{slices_.items(shape), {out_.pitch, in_.pitch}}};
          merge_axes(dense.batch);
          return dense;
        }) {}

  void run(const std::byte* in, std::byte* out, const Context& context) const override {
    const std::int64_t in_bytes = in_.scratch_bytes() * slices_.items(0);
    slices_.run(in, out, context, in_bytes + out_.scratch_bytes() * slices_.items(0),
                [&](const Slice& slice) {
                  const std::int64_t rows = slices_.items(slice.shape);
                  const Strided dense_in = in_.dense(slice.in, slice.scratch);
                  const Strided dense_out = out_.dense(slice.out, slice.scratch + in_bytes);
                  parallel_for(in_.is_copied ? in_.points : 0, element_grain / rows,
                               [&](std::int64_t begin, std::int64_t end) {
                                 gather_(dense_in.from(begin, 0), in_.callers(slice.in).from(begin, 0),
                                         end - begin, rows);
                               });
                  pass_.run(slice, dense_in.data, dense_out.data);
                  parallel_for(out_.is_copied ? out_.points : 0, element_grain / rows,
                               [&](std::int64_t begin, std::int64_t end) {
                                 for (; begin < end; begin += points_at_once) {
                                   scatter_(out_.callers(slice.out).from(begin, 0), dense_out.from(begin, 0),
                                            std::min(points_at_once, end - begin), rows);
                                 }
                               });
                });
  }

  bool runs_in_place() const override { return true; }
  std::string describe() const override { return "gathered, " + pass_.describe(); }
  std::size_t table_bytes() const override { return pass_.table_bytes(); }

 private:
  Side in_;
  Side out_;
  Slices slices_;
  Transfer gather_;
  Transfer scatter_;
  SlicePass pass_;
};

}  // namespace

std::unique_ptr<FftExecutor> make_gathered(const FftProblem& problem) {
  return std::make_unique<Gathered>(problem);
}

}  // namespace tilewave::cpu::fft
