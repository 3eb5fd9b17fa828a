// What one fused kernel has to do, as the back ends see it. No problem is empty.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "math/matmul_tiling.hpp"
#include "plan/elementwise/expression.hpp"
#include "plan/fft/problem.hpp"
#include "tilewave/graph.hpp"

namespace tilewave::fusion {

using elementwise::most_steps;
inline constexpr int most_side_operands = most_sides;  ///< Beside a transform or a product.

/// An expression over arrays that have the result's shape, or are numbers: of rank 0 and on the CPU.
struct MapProblem {
  elementwise::Expression expression;  ///< It has at least one step, and at most elementwise::most_inputs.
  std::vector<Layout> operands;
  Layout result;
};

/// A matmul and the elementwise work after it. The operands are a, b and then the epilogue's.
struct ProductProblem {
  Layout a;
  Layout b;
  /// The expression's input 0 is the product, rounded to that input's type, and `operands` are the others.
  /// Without steps this is a plain matmul.
  MapProblem epilogue;
};

/// result[row, t] is the sum of frames[row, f, t - start - f * hop] over every f for which that is a sample,
/// or 0. Both have one type: float32, float64 or complex.
struct OverlapAddProblem {
  Layout frames;  ///< [rows..., frames, samples].
  Layout result;  ///< [rows..., length].
  std::int64_t hop;
  std::int64_t start;
  bool divides = false;  ///< Whether real sums are divided by a second operand, [length], dense and aligned.
};

/// Where an array has the element that goes with a point of a row: at `point * point_stride`, plus the row's
/// indices times `row_strides`, plus its side's position times `position_stride` if it `is_padded`.
struct RowOperand {
  DType type;
  bool is_number = false;  ///< One value in host memory. It may be padded too, with zeros.
  bool is_padded = false;
  std::int64_t point_stride = 0;
  std::int64_t position_stride = 0;
  Dims row_strides;
};

/// The position of a point in a padded signal: `start + point * point_step`, plus the row's indices times
/// `row_steps`. One outside [0, count) is brought inside by `mode`, with a single reflection or wrap. With
/// `zeros` nothing is read or written there.
struct Boundary {
  Padding mode;
  std::int64_t count;
  std::int64_t start;
  std::int64_t point_step;
  Dims row_steps;
};

/// The elementwise work on one side of a transform. An expression without steps has one input.
struct Side {
  elementwise::Expression expression;
  std::vector<RowOperand> operands;
  std::optional<Boundary> boundary;
};

/// A batch of rows, each of which is computed, transformed, perhaps changed and transformed back, and then
/// finished. The operands are those of `before`, `middle` and `after`, in that order. Of the FftProblems,
/// the strides and the batch mean nothing.
struct SpectralProblem {
  Dims rows;  ///< Merged, and finest first. None means one row.

  /// Gives the first `transform.input_count` points of each row, as `transform.input_type`. That is the
  /// transform's precision, real or complex.
  Side before;
  FftProblem transform;

  struct RoundTrip {
    Side middle;         ///< Input 0 is a bin of `transform`. It gives a bin of the same type.
    FftProblem inverse;  ///< An ifft after an fft, or an irfft after an rfft, of the same length.
  };
  std::optional<RoundTrip> round_trip;

  /// Point p of `after` and `result` is the last transform's `first_kept + p`.
  std::int64_t first_kept = 0;
  std::int64_t kept = 0;
  Side after;  ///< Input 0 is that point. Its boundary, if any, has `zeros` and is for the result alone.
  RowOperand result;

  const FftProblem& last() const { return round_trip ? round_trip->inverse : transform; }
};

/// A back end's way to run one problem. It may run on several threads at once.
class Executor {
 public:
  virtual ~Executor() = default;

  /// Each address is that of an array's origin, and has any alignment. No operand overlaps a result.
  virtual void run(std::span<const std::byte* const> operands, std::span<std::byte* const> results,
                   const Context& context) const = 0;
  /// How it works, as text for people. What it computes is said elsewhere.
  virtual std::string describe() const = 0;
  /// The size of the tables it keeps alive, which bounds how many plans are cached.
  virtual std::size_t table_bytes() const { return 0; }
  /// Its passes over memory, and the bytes that they move between one another.
  virtual int kernel_count() const { return 1; }
  virtual std::int64_t inner_bytes() const { return 0; }
};

}  // namespace tilewave::fusion
