// The kernels for short transforms, whose points stay interleaved as they are in the caller's arrays. A
// vector then holds half as many points as it has lanes, and nothing needs converting on the way in or out.
#pragma once

#include <array>

#include "cpu/fft/step.hpp"
#include "plan/fft/cpu_limits.hpp"

namespace tilewave::cpu::fft {

/// Where the rows of one vector lie. If there are too few, the last one takes the remaining places as well.
struct RowOffsets {
  std::ptrdiff_t in[8];
  std::ptrdiff_t out[8];
};

/// The inner loop of their steps counts the points of a dense run, or else rows, in any number. Factors in
/// tables are as `multiplied` takes them.
template <class T>
struct InterleavedKernels {
  using Kernel = typename Step<T>::Kernel;
  using ByRadix = std::array<Kernel, largest_cpu_radix + 1>;

  /// A butterfly down each column of a run, inverse if `in_leg` is negated. With a table, it multiplies the
  /// bins from 1 on by one factor each, and writes whole vectors. Without one, it scales.
  ByRadix column_stage{};
  /// The same with a factor for each column too. Each column becomes a row of whole vectors, and so do the
  /// columns that would fill the last vector.
  ByRadix turning_stage{};
  /// Transforms whole rows, indexed by their Kind and by the number of their packed points. The table has the
  /// RowOffsets of a full vector and of the last one. The complex transform is inverse if `in_leg` is
  /// negative.
  std::array<std::array<Kernel, longest_row_stage + 1>, 4> row_stage{};
  /// Transforms whole real columns, indexed by their pairs of samples and by whether it is the inverse.
  std::array<std::array<Kernel, 2>, longest_real_column_stage + 1> real_column_stage{};

  /// Multiplies rows of scalars by the table's matrix, indexed by the vectors in a row of that. A row has
  /// `in_leg` scalars and its product `out_leg`. With a second table, the second scalar does not count.
  std::array<Kernel, most_summed_vectors + 1> row_sums{};
  /// Between a real spectrum and a packed one of as many points as the run, indexed by whether the transform
  /// is inverse. The table has a scale, then the factors of the first half. The run fills two vectors, and
  /// packed spectra have room for one more point.
  std::array<Kernel, 2> untangle_run{};
  /// The same down each column of a run, for as many packed points as `inner.table`. The table has a scale,
  /// then a factor for each point of the first half. Spectra in the scratch have room for whole vectors.
  std::array<Kernel, 2> untangle_columns{};
  /// Makes points of a run of scalars and the one `in_leg` after it, or of zeros if that is 0. It writes
  /// whole pairs of vectors.
  Kernel zip = nullptr;
  /// The reverse, which drops the imaginary parts if `out_leg` is 0.
  Kernel unzip = nullptr;
  Kernel copy = nullptr;
  Kernel copy_doubled = nullptr;
  Kernel copy_real_parts = nullptr;
  Kernel clear = nullptr;
};

}  // namespace tilewave::cpu::fft
