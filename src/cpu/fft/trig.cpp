// Cosine and sine transforms. A slice of rows goes back and forth between two buffers in the cache: it is
// read, reordered and weighted, transformed, weighted and reordered again, and written.
#include <cstring>

#include "cpu/fft/slices.hpp"
#include "cpu/fft/trig_side.hpp"
#include "cpu/transfer.hpp"
#include "math/integers.hpp"

namespace tilewave::cpu::fft {
namespace {

/// Enough rows for the Fourier transform to give each a lane if it likes, and few enough for the second
/// cache.
constexpr std::int64_t slice_bytes = 64 << 10;
/// Buffers that hold rows side by side have a long stride, which only the nearest cache serves well.
constexpr std::int64_t across_slice_bytes = 8 << 10;
/// Shorter rows fill vectors so poorly that it pays to transpose them.
constexpr std::int64_t shortest_dense_row = 48;
/// Fewer rows would not fill a vector.
constexpr std::int64_t fewest_across = 8;

template <class T>
struct TrigTables {
  explicit TrigTables(const TrigWeights<T>& weights) : input(weights.input), output(weights.output) {}
  std::size_t table_bytes() const { return 2 * (bytes_in(input.real) + bytes_in(output.real)); }

  SplitWeights<T> input;
  SplitWeights<T> output;
};

/// Whether the buffers should hold rows side by side, rather than one after another.
bool suits_running_across(const FftProblem& problem, const TrigTransform& trig) {
  return trig.length < shortest_dense_row || is_strided(problem, fft_in) || is_strided(problem, fft_out);
}

template <class T>
class Trig final : public FftExecutor {
 public:
  Trig(const FftProblem& problem, const TrigTransform& trig)
      : problem_(problem),
        trig_(trig),
        slices_(
            slices_of_rows(problem, suits_running_across(problem, trig) ? across_slice_bytes : slice_bytes)),
        across_(suits_running_across(problem, trig) && slices_.items(0) >= fewest_across),
        pitch_(round_up<std::int64_t>(
            std::max<std::int64_t>(problem.is_real() ? problem.length + 2 : 2 * problem.length, trig.length) *
                scalar,
            64)),
        tables_(shared_tables<TrigTables<T>>(
            text(trig.is_sine, ' ', trig.type, ' ', trig.orthogonalize, ' ', trig.length),
            [&] { return std::make_unique<TrigTables<T>>(weights_of<T>(trig)); })),
        input_(trig, fft_in, tables_->input, !across_),
        output_(trig, fft_out, tables_->output, !across_),
        gather_(problem.input_type, problem.precision),
        scatter_(problem.precision, problem.precision),
        pass_(slices_, [&](int shape) { return fourier_problem(shape); }) {}

  void run(const std::byte* in, std::byte* out, const Context& context) const override {
    const std::int64_t buffer_bytes = pitch_ * slices_.items(0);
    slices_.run(in, out, context, 2 * buffer_bytes, [&](const Slice& slice) {
      BufferPair buffers{slice.scratch, slice.scratch + buffer_bytes};
      read(slice, buffers);
      buffers.flip();
      pass_.run(slice, buffers.from, buffers.to);
      buffers.flip();
      write(slice, buffers);
    });
  }

  bool runs_in_place() const override { return true; }
  std::string describe() const override {
    return text(trig_.is_sine ? "sines" : "cosines", " of type ", trig_.type, " by ", pass_.describe());
  }
  std::size_t table_bytes() const override { return pass_.table_bytes() + tables_->table_bytes(); }

 private:
  static constexpr std::int64_t scalar = sizeof(T);

  struct BufferPair {
    std::byte* from;
    std::byte* to;

    void flip() { std::swap(from, to); }
  };

  /// A buffer's rows from `first` on.
  Strided tile(std::byte* buffer, std::int64_t element, std::int64_t first = 0) const {
    const std::int64_t row = across_ ? element : pitch_;
    return {buffer + first * row, across_ ? element * slices_.items(0) : element, row};
  }
  std::int64_t point_size(int operand) const {
    return problem_.kind == (operand == fft_in ? Kind::rfft : Kind::irfft) ? scalar : 2 * scalar;
  }
  bool is_dense(const Strided& rows) const {
    return (across_ ? rows.row_stride : rows.column_stride) == scalar;
  }

  FftProblem fourier_problem(int shape) const {
    const Strided in = tile(nullptr, point_size(fft_in));
    const Strided out = tile(nullptr, point_size(fft_out));
    FftProblem fourier{
        .kind = problem_.kind,
        .length = problem_.length,
        .precision = problem_.precision,
        .input_type = problem_.kind == Kind::rfft ? problem_.precision : complex_of(problem_.precision),
        .input_count = problem_.input_length(),
        .input_stride = in.column_stride,
        .output_stride = out.column_stride,
        .batch = {{slices_.items(shape), {out.row_stride, in.row_stride}}},
        .scale = problem_.scale};
    merge_axes(fourier.batch);
    return fourier;
  }

  /// Calls `body(the caller's rows, first, count)` for each run of a slice.
  template <class Body>
  void for_each_run(const Slice& slice, int operand, const Body& body) const {
    const Strided rows = callers_rows(slice, operand);
    slices_.for_each_run(slice, operand, [&](std::int64_t offset, std::int64_t first, std::int64_t count) {
      body(Strided{rows.data + offset, rows.column_stride, rows.row_stride}, first, count);
    });
  }
  Strided callers_rows(const Slice& slice, int operand) const {
    const std::int64_t stride = row_stride(slices_.batch(slice.shape), operand);
    if (operand == fft_out) return {slice.out, problem_.output_stride, stride};
    return {const_cast<std::byte*>(slice.in), problem_.input_stride, stride};
  }

  /// Leaves the points in `buffers.to`.
  void read(const Slice& slice, BufferPair& buffers) const {
    const std::int64_t rows = slices_.items(slice.shape);
    const auto first_step = [&](const Strided& samples, std::int64_t first, std::int64_t count) {
      if (input_.deals()) return input_.deal(samples, tile(buffers.to, scalar, first), count);
      input_.weigh(samples, tile(buffers.to, point_size(fft_in), first), count);
    };
    if (problem_.input_type == problem_.precision && problem_.input_count == trig_.length &&
        is_dense(callers_rows(slice, fft_in))) {
      for_each_run(slice, fft_in, first_step);
    } else {
      if (problem_.input_count < trig_.length) std::memset(buffers.from, 0, pitch_ * slices_.items(0));
      for_each_run(slice, fft_in, [&](const Strided& samples, std::int64_t first, std::int64_t count) {
        gather_(tile(buffers.from, scalar, first), samples, problem_.input_count, count);
      });
      first_step(tile(buffers.from, scalar), 0, rows);
    }
    if (!input_.deals() || !input_.weighs()) return;
    buffers.flip();
    input_.weigh(tile(buffers.from, scalar), tile(buffers.to, point_size(fft_in)), rows);
  }

  /// Finds the points in `buffers.from`.
  void write(const Slice& slice, BufferPair& buffers) const {
    const std::int64_t rows = slices_.items(slice.shape);
    if (output_.deals() && output_.weighs()) {
      output_.weigh(tile(buffers.to, scalar), tile(buffers.from, point_size(fft_out)), rows);
      buffers.flip();
    }
    const auto last_step = [&](const Strided& samples, std::int64_t first, std::int64_t count) {
      if (output_.deals()) return output_.deal(samples, tile(buffers.from, scalar, first), count);
      output_.weigh(samples, tile(buffers.from, point_size(fft_out), first), count);
    };
    if (is_dense(callers_rows(slice, fft_out))) return for_each_run(slice, fft_out, last_step);
    last_step(tile(buffers.to, scalar), 0, rows);
    for_each_run(slice, fft_out, [&](const Strided& samples, std::int64_t first, std::int64_t count) {
      scatter_(samples, tile(buffers.to, scalar, first), trig_.length, count);
    });
  }

  FftProblem problem_;
  TrigTransform trig_;
  Slices slices_;
  bool across_;
  std::int64_t pitch_;  ///< The bytes of a buffer for each row.
  std::shared_ptr<const TrigTables<T>> tables_;
  TrigSideRunner<T> input_;
  TrigSideRunner<T> output_;
  Transfer gather_;
  Transfer scatter_;
  SlicePass pass_;
};

}  // namespace

std::unique_ptr<FftExecutor> make_trig(const FftProblem& problem) {
  const TrigTransform trig = problem.trig.value();
  if (problem.precision == DType::float32) return std::make_unique<Trig<float>>(problem, trig);
  return std::make_unique<Trig<double>>(problem, trig);
}

}  // namespace tilewave::cpu::fft
