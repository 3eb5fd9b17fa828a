// A validated batch of transforms, as the planner and the back ends see it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "core/axes.hpp"
#include "tilewave/fft.hpp"

namespace tilewave {

/// An axis that a batch runs over. Its strides are indexed by `fft_out` and `fft_in`.
using BatchAxis = Axis<2>;
inline constexpr int fft_out = 0;
inline constexpr int fft_in = 1;

/// The rows along a batch's finest axis, and the distance between them.
inline std::int64_t run_length(const PerAxis<BatchAxis>& batch) {
  return batch.empty() ? 1 : batch[0].extent;
}
inline std::int64_t row_stride(const PerAxis<BatchAxis>& batch, int operand) {
  return batch.empty() ? 0 : batch[0].strides[operand];
}

/// A cosine or sine transform of real rows. plan/fft/trig.hpp reduces it to a Fourier transform.
struct TrigTransform {
  bool is_sine;
  int type;  ///< From 1 to 4.
  bool orthogonalize;
  std::int64_t length;
};

struct FftProblem {
  fft::Kind kind;            ///< fft, ifft, rfft or irfft: the others are reduced to these.
  std::int64_t length;       ///< n, from 1 to fft::max_length.
  DType precision;           ///< float32 or float64.
  DType input_type;          ///< Any type but float8. Real for rfft.
  std::int64_t input_count;  ///< Points read from each row, maybe 0. The rest of input_length() are zeros.
  std::int64_t input_stride;
  std::int64_t output_stride;    ///< Like all strides here, in bytes.
  PerAxis<BatchAxis> batch;      ///< Merged, finest output stride first, none empty. No axes means one row.
  double scale;                  ///< Multiplies the unnormalised transform.
  bool conjugates_bins = false;  ///< Makes irfft into hfft, and rfft into ihfft.
  /// If present, `kind` and `length` are those of its TrigRecipe, while the rows in memory are its own: real,
  /// with `input_count` samples read and `trig->length` written.
  std::optional<TrigTransform> trig;
  /// Whether the rows are a slice of a larger batch, whose next one is worth fetching meanwhile.
  bool is_slice = false;

  bool is_inverse() const { return kind == fft::Kind::ifft || kind == fft::Kind::irfft; }
  bool is_real() const { return kind == fft::Kind::rfft || kind == fft::Kind::irfft; }
  std::int64_t input_length() const { return kind == fft::Kind::irfft ? length / 2 + 1 : length; }
  std::int64_t output_length() const { return kind == fft::Kind::rfft ? length / 2 + 1 : length; }
  /// The elements in a row of the output.
  std::int64_t stored_length() const { return trig ? trig->length : output_length(); }
  DType output_type() const { return trig || kind == fft::Kind::irfft ? precision : complex_of(precision); }
  std::int64_t rows() const {
    std::int64_t count = 1;
    for (const BatchAxis& axis : batch) count *= axis.extent;
    return count;
  }
};

/// Whether a step of `row_bytes` to the next row is shorter than one of `point_bytes` to the next point.
inline bool is_nearer(std::int64_t row_bytes, std::int64_t point_bytes) {
  return row_bytes != 0 && std::abs(row_bytes) < std::abs(point_bytes);
}

/// Whether an operand's rows are interleaved, as they are along any axis but the last of a dense array.
inline bool is_strided(const FftProblem& problem, int operand) {
  const std::int64_t stride = operand == fft_in ? problem.input_stride : problem.output_stride;
  return std::ranges::any_of(problem.batch,
                             [&](const BatchAxis& axis) { return is_nearer(axis.strides[operand], stride); });
}

/// Transforms along two axes, one after the other, which a back end may run while a plane is on the chip.
/// Each has the input's and the output's stride along its own axis, and both have the batch of the remaining
/// axes.
struct PlaneProblem {
  FftProblem first;
  FftProblem second;
};

/// A problem made ready to run by a back end. It may run on several threads at once.
class FftExecutor {
 public:
  virtual ~FftExecutor() = default;

  /// `in` and `out` have any alignment. They do not overlap, unless `runs_in_place()` and they are the same
  /// array: the same address, type and strides, of which the input may have fewer points.
  virtual void run(const std::byte* in, std::byte* out, const Context& context) const = 0;
  virtual bool runs_in_place() const = 0;
  virtual std::string describe() const = 0;
  /// The size of the tables it keeps alive, which bounds how many executors are cached.
  virtual std::size_t table_bytes() const = 0;
};

}  // namespace tilewave
