// The program for one slice of a batch whose points stay interleaved.
#pragma once

#include <span>
#include <vector>

#include "cpu/fft/lane_transform.hpp"
#include "plan/fft/cpu_plan.hpp"

namespace tilewave::cpu::fft {

/// The first stage of a row turns it into a matrix in the scratch. From there on, rows and columns are alike:
/// each stage but the last works in place in the scratch, and the last one sorts as it writes.
template <class T>
class InterleavedSteps {
 public:
  InterleavedSteps(const FftProblem& slice, const CpuFftPlan& plan, const Kernels<T>& kernels);

  Program<T> program;
  std::size_t scratch_bytes = 0;

 private:
  /// Where the points of the slice's transforms lie.
  struct Array {
    Place start;
    std::ptrdiff_t point;
    std::vector<std::ptrdiff_t> items;  ///< A stride for each of `items_`.
  };

  Array callers(int operand) const;
  /// New scratch for `points` points of each item, which are `point` bytes apart.
  Array scratch(std::int64_t points, std::ptrdiff_t point);
  /// The same for all the points of the complex transform.
  Array scratch_points();
  /// Adds the steps that cover some loops and all the items.
  void add(Step<T> step, const Array& from, const Array& to, std::vector<Loop> loops = {});
  void add_turns(const Step<T>& step, std::span<const Loop> loops);
  /// Writes a factor to one place of two vectors of `side` points.
  void set_factor(std::byte* vectors, int side, std::int64_t place, std::complex<Wider<T>> factor) const;

  /// Within the scratch, steps also cover the zeros that fill the last vector. Whatever was there before
  /// could be subnormal, and slow.
  std::int64_t width(std::int64_t columns, const Array& from, const Array& to) const;
  /// Adds a step that treats `count` points of each transform alike.
  void add_run(Step<T> step, const Array& from, const Array& to, std::int64_t count);
  /// Returns where the points of the complex transform then lie.
  Array add_way_in(Packing packing);
  void add_way_out(const Array& bins, Packing packing);
  void add_columns(const Array& from, const Array& work, const Array& to, std::int64_t columns,
                   std::span<const int> radices);
  void add_rows(const Array& from, const Array& to);
  void add_untangling(const Array& from, const Array& to);
  void add_row_stage();
  void add_sums();

  const FftProblem& problem_;
  const InterleavedKernels<T>& kernels_;
  std::span<const int> radices_;
  std::int64_t length_;
  int side_;
  int sign_;  ///< Of the legs, negative for an inverse.
  bool along_rows_;
  Loop run_;                  ///< Over the rows that share vectors, if any do.
  PerAxis<BatchAxis> items_;  ///< The axes of the batch that no vector runs along.
};

}  // namespace tilewave::cpu::fft
