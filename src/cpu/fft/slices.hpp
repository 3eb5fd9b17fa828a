// A batch cut into slices that stay in a cache while several passes work on them.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <span>

#include "cpu/elementwise/move.hpp"
#include "cpu/fft/batch.hpp"
#include "cpu/fft/family.hpp"

namespace tilewave::cpu::fft {

struct Slice {
  const std::byte* in;
  std::byte* out;
  int shape;  ///< Which of Slices::batch it has.
  std::byte* scratch;
  const Context& context;
};

class Slices {
 public:
  /// An item is a row of one pass, or a plane of two, and the batch is the first's. A slice has at most
  /// `most_items`, but at least one. Work that `has_threads` of its own can share one slice among them.
  Slices(std::span<const FftProblem> passes, std::int64_t most_items, bool has_threads = true);

  std::int64_t count() const { return count_; }
  /// Whether the passes over a slice are to fetch the next one.
  bool fetches() const { return footprint_[0].runs > 0; }
  /// Slices have shape 0, except that those at the end of the axis that is cut may have a smaller shape 1.
  int shape_count() const { return items_[1] == items_[0] ? 1 : 2; }
  const PerAxis<BatchAxis>& batch(int shape) const { return batches_[shape]; }
  std::int64_t items(int shape) const { return items_[shape]; }

  /// Shares the slices among threads or, if they are few and large, leaves the threads to `body`.
  template <class Body>
  void run(const std::byte* in, std::byte* out, const Context& context, std::size_t scratch_bytes,
           const Body& body) const {
    if (count_ > 1 || scratch_bytes > stack_bytes)
      return run_all(in, out, context, scratch_bytes, std::cref(body));
    alignas(64) std::byte scratch[stack_bytes];
    body(Slice{in, out, 0, scratch, context});
  }

  /// Calls `body(offset, first, count)` for each run of a slice's items along the finest axis.
  template <class Body>
  void for_each_run(const Slice& slice, int operand, const Body& body) const {
    RowCursor cursor(batches_[slice.shape], 0);
    const std::int64_t count = cursor.run_length();
    for (std::int64_t first = 0; first < items_[slice.shape]; first += count, cursor.advance(count))
      body(cursor.offset(operand), first, count);
  }

 private:
  void run_all(const std::byte* in, std::byte* out, const Context& context, std::size_t scratch_bytes,
               const std::function<void(const Slice&)>& body) const;

  std::array<PerAxis<BatchAxis>, 2> batches_;
  std::array<std::int64_t, 2> items_{1, 1};
  PerAxis<BatchAxis> outer_;  ///< From slice to slice, starting with the axis that is cut.
  std::int64_t count_ = 1;
  std::int64_t slice_bytes_;
  int passes_;
  bool has_threads_;
  Lookahead
      footprint_;  ///< Of a slice, in the input and the output. Empty unless it is worth fetching ahead.
};

/// One pass of transforms, made ready for each shape of slice.
class SlicePass {
 public:
  SlicePass() = default;
  SlicePass(const Slices& slices, const std::function<FftProblem(int shape)>& problem_of) {
    for (int shape = 0; shape < slices.shape_count(); ++shape) {
      FftProblem problem = problem_of(shape);
      problem.is_slice = problem.is_slice || slices.fetches();
      executors_[shape] = make_executor(problem);
    }
  }

  void run(const Slice& slice, const std::byte* in, std::byte* out) const {
    executors_[slice.shape]->run(in, out, slice.context);
  }
  std::string describe() const { return executors_[0]->describe(); }
  std::size_t table_bytes() const {
    return executors_[0]->table_bytes() + (executors_[1] ? executors_[1]->table_bytes() : 0);
  }

 private:
  std::array<std::unique_ptr<const FftExecutor>, 2> executors_;
};

/// Slices of about `bytes`, or more where that takes rows which lie side by side to fill cache lines.
Slices slices_of_rows(const FftProblem& problem, std::int64_t bytes);

/// The fewest elements of a row that are worth waking a thread for, in a pass that only moves them.
inline constexpr std::int64_t element_grain = 1 << 15;

/// The columns of a tile from one on, in steps.
inline Strided from_column(const Strided& tile, std::int64_t column, std::int64_t step = 1) {
  return {tile.data + column * tile.column_stride, step * tile.column_stride, tile.row_stride};
}

}  // namespace tilewave::cpu::fft
