// The inner loops of CPU transforms, compiled once for each vector width. All else is plain C++ above them.
#pragma once

#include <array>
#include <bit>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <span>

#include "cpu/fft/interleaved_kernels.hpp"
#include "cpu/fft/step.hpp"
#include "plan/fft/cpu_limits.hpp"
#include "plan/fft/problem.hpp"

namespace tilewave::cpu::fft {

using tilewave::fft::Kind;

inline constexpr int most_lanes = 16;

/// Bins k and half - k of one row for `count` neighbouring k, all interleaved. It may run in place.
template <class T>
struct MirroredRun {
  const std::byte* front_in;
  const std::byte* back_in;  ///< The mirror of the first bin. Those of the others lie before it.
  std::byte* front_out;
  std::byte* back_out;
  const std::complex<T>* twiddles;
  std::int64_t count;
};

/// The forms of a kernel for the formats of its operands.
template <class Form>
struct ByFormat {
  Form split;
  Form from_interleaved;
  Form to_interleaved;

  const Form& operator()(const Panels& in, const Panels& out) const {
    return in.interleaved ? from_interleaved : out.interleaved ? to_interleaved : split;
  }
};

template <class T>
struct Kernels {
  using Kernel = typename Step<T>::Kernel;
  using ByRadix = std::array<Kernel, largest_cpu_radix + 1>;

  int lanes = 0;
  const char* name = "";
  /// Which of `lanes` neighbouring interleaved points each lane holds: the order that is cheapest to load.
  std::array<int, most_lanes> column_of_lane{};

  /// A butterfly, whose table is the offsets of the points to read. Its output is never interleaved.
  ByFormat<ByRadix> first_stage{};
  /// The same after multiplying the points by the second table's vector points. Its input is never
  /// interleaved.
  ByFormat<ByRadix> multiplied_first_stage{};
  /// A butterfly, whose table is the twiddles of all points but the first. Its input is never interleaved.
  ByFormat<ByRadix> twiddled_stage{};

  /// Copies a point, the i-th of the inner loop. Any table holds factors for it, and any second table the
  /// offsets to read from.
  ByFormat<Kernel> move{};
  /// The middle of Rader's algorithm, on dense bins in `out` that the inner loop counts: multiplies them by
  /// the table, and adds the first point of `in` to the first. That point plus the old first bin goes before
  /// `out`.
  Kernel rader_product = nullptr;

  /// Transforms an interleaved row of `in_leg` points, at least twice the lanes, by the defining sums. For
  /// each vector of the first half of the bins, the table has the roots of the first half of the points, from
  /// 1 on.
  Kernel whole_butterfly = nullptr;
  /// Transforms an interleaved row, indexed by whether it is inverse and by the logarithm of its length. For
  /// each vector of columns and each bin from 1 on, the table has the twiddles as (re, re, ...) and (-im, im,
  /// ...).
  std::array<std::array<Kernel, std::bit_width(unsigned{longest_whole_four_step})>, 2> whole_four_step{};

  /// Transposes a square tile.
  Kernel transposition = nullptr;
  /// Also multiplies it by twiddles: the table has that of the tile's first point, and the second table has
  /// the others' relative to that.
  Kernel twist = nullptr;
  /// A butterfly on interleaved points and a transposition, indexed by whether it is inverse. Its tile is
  /// half as many columns as lanes, and becomes that many dense points in each of some panels, `out_leg`
  /// apart.
  std::array<ByRadix, 2> fused_first_pass{};

  /// Transposes `count` scalars from each of `lanes` rows into vectors `step` bytes apart.
  void (*gather_rows)(const std::byte* const* rows, std::int64_t count, std::byte* vectors,
                      std::ptrdiff_t step) = nullptr;
  void (*scatter_rows)(const std::byte* vectors, std::ptrdiff_t step, std::int64_t count, T scale,
                       std::byte* const* rows) = nullptr;
  /// The same for rows that lie side by side, with `parts` (1 or 2) scalars in a point.
  void (*gather_columns)(const std::byte* first, std::ptrdiff_t stride, int parts, std::int64_t points,
                         std::byte* vectors, std::ptrdiff_t step) = nullptr;
  void (*scatter_columns)(const std::byte* vectors, std::ptrdiff_t step, int parts, std::int64_t points,
                          T scale, std::byte* first, std::ptrdiff_t stride) = nullptr;

  /// out = in * factors, for interleaved points. It may run in place.
  void (*multiply_row)(const std::byte* in, const std::complex<T>* factors, std::int64_t count,
                       std::byte* out) = nullptr;

  /// Takes a panel of as many bins as the inner loop counts, the transform of two real panels that each
  /// filled one part, and writes the first half of each one's bins, doubled. Their columns were in their
  /// natural order.
  Kernel separate_spectra = nullptr;
  /// Conjugates interleaved points and reverses their order. It may run in place.
  void (*mirror_row)(const std::byte* in, std::int64_t count, std::byte* out) = nullptr;
  /// Writes each interleaved point's real minus imaginary part, and their sums in the reverse order.
  void (*hartley_row)(const std::byte* in, std::int64_t count, std::byte* differences,
                      std::byte* sums) = nullptr;

  /// The step between a real spectrum and a packed one, indexed by whether the transform is inverse.
  std::array<void (*)(std::byte* bins, const std::complex<T>* twiddles, std::int64_t half), 2>
      untangle_panel{};
  std::array<void (*)(const MirroredRun<T>&), 2> untangle_row{};
  /// For a dense row whose packed spectrum has `in_leg` points.
  std::array<Kernel, 2> untangle_whole_row{};

  InterleavedKernels<T> interleaved;  ///< The set of one lane has none.

  std::ptrdiff_t vector_bytes() const { return lanes * std::ptrdiff_t{sizeof(T)}; }
  std::ptrdiff_t point_bytes() const { return 2 * vector_bytes(); }
  /// Vector points with no gaps, panels innermost.
  Panels dense(Place start, std::int64_t panels) const {
    return {start, panels * point_bytes(), {point_bytes()}};
  }
  bool is_dense(const Panels& layout, std::int64_t panels) const {
    return !layout.interleaved && layout.point == panels * point_bytes() &&
           (panels == 1 || layout.panel.step == point_bytes());
  }
};

/// One set for each width that this processor runs, the widest first. The last has one lane.
template <class T>
std::span<const Kernels<T>> available_kernels();

}  // namespace tilewave::cpu::fft
