#include "cpu/fft/odd_real.hpp"

#include <cstring>

#include "core/parallel.hpp"
#include "cpu/fft/four_step.hpp"

namespace tilewave::cpu::fft {
namespace {

/// Calls `visit(row, column, count, done)` for each part of a run of points that lies in one row of a matrix.
template <class Visit>
void for_each_part(std::int64_t first, std::int64_t count, std::int64_t columns, const Visit& visit) {
  std::int64_t column = first % columns;
  for (std::int64_t row = first / columns, done = 0; done < count; ++row, column = 0) {
    const std::int64_t part = std::min(count - done, columns - column);
    visit(row, column, part, done);
    done += part;
  }
}

/// A four-step whose first pass takes two real panels as one complex one. Their spectra are then separated,
/// and as they are symmetric, the second pass needs only half of their bins.
template <class T>
class RealFourStep final : public RowTransform<T>, private TwoPasses<T> {
  using Base = TwoPasses<T>;
  using Base::first_, Base::kernels_, Base::matrix_, Base::second_, Base::sweeps_, Base::twister_;

 public:
  RealFourStep(const Kernels<T>& kernels, const FftPlan& plan)
      : Base(kernels, plan.length, Direction::forward,
             {kernels, plan.parts[0],
              ceil_div<std::int64_t>(plan.parts[1].length, 2 * kernels.lanes) * kernels.lanes,
              Direction::forward},
             {kernels, plan.parts[1], plan.parts[0].length / 2 + 1, Direction::forward}, 2),
        rows_(plan.parts[0].length),
        columns_(plan.parts[1].length) {
    const std::ptrdiff_t separated_bytes = whole_lines(first_.band_bytes() / rows_ * (rows_ + 2));
    sweeps_.add_pass(
        first_, Sweeps<T>::Access::reads,
        first_.band_bytes() + std::max(separated_bytes, first_.scratch_bytes()),
        [&](Program<T>& program, const Band& band, Panels row) { add_first_pass(program, band, row); });
    this->add_second_pass();
  }

  void run(const Source& in, const Sink& out, const RowCall<T>& call) const override {
    const SourceOf padded_rows([&](std::int64_t first, std::int64_t count, std::byte* to) {
      for_each_part(2 * first, 2 * count, 2 * first_.whole().columns,
                    [&](auto row, auto column, auto part, auto done) {
                      const std::int64_t present = std::clamp<std::int64_t>(columns_ - column, 0, part);
                      std::byte* run = to + done * sizeof(T);
                      if (present > 0) in.copy(row * columns_ + column, present, sizeof(T), run);
                      std::memset(run + present * sizeof(T), 0, (part - present) * sizeof(T));
                    });
    });
    const SinkOf half_spectrum([&](std::int64_t first, std::int64_t count, std::byte* from) {
      for_each_part(first, count, rows_ / 2 + 1, [&](auto row, auto column, auto part, auto done) {
        write_bins(row, column, part, from + done * point_bytes, out);
      });
    });
    // Separating two spectra doubles them.
    sweeps_.run(padded_rows, half_spectrum, call.workspace + sweeps_.workspace_bytes(),
                {call.scale / 2, call.workspace, call.upcoming});
  }

  std::size_t workspace_bytes() const override { return sweeps_.workspace_bytes() + matrix_.bytes(); }
  std::size_t table_bytes() const override { return this->passes_table_bytes(); }

 private:
  static constexpr std::size_t point_bytes = 2 * sizeof(T);

  void add_first_pass(Program<T>& program, const Band& band, Panels row) {
    row.interleaved = false;
    const Panels packed = kernels_.dense({Buffer::scratch}, band.panels);
    const Panels halves = kernels_.dense(packed.start + first_.band_bytes(), 2 * band.panels);
    first_.transform().add_steps(program, row, packed, band.panels, halves.start);
    program.add({.kernel = kernels_.separate_spectra,
                 .in = packed.start,
                 .out = halves.start,
                 .in_leg = packed.point,
                 .out_leg = halves.point,
                 .inner = {rows_},
                 .outer = {band.panels, packed.panel, {2 * halves.panel.step}}});
    program.add(twister_.transposing(halves, band * 2, matrix_.band(second_.whole()), second_.whole(), true));
  }

  /// The second half of the matrix holds the mirrors of the bins that the first half lacks.
  void write_bins(std::int64_t row, std::int64_t column, std::int64_t count, std::byte* bins,
                  const Sink& out) const {
    const std::int64_t bin = row * rows_ + column;
    if (2 * row < columns_) {
      if (bin == 0) std::memset(bins + sizeof(T), 0, sizeof(T));
      return out.copy(bin, count, point_bytes, bins);
    }
    const std::int64_t known = column == 0 ? 1 : 0;
    if (count == known) return;
    bins += known * point_bytes;
    out.fill(rows_ * columns_ - (bin + count - 1), count - known, point_bytes, bins,
             [&](std::byte* to) { kernels_.mirror_row(bins, count - known, to); });
  }

  std::int64_t rows_;
  std::int64_t columns_;
};

/// The Hartley transform, whose bins are the real minus the imaginary parts of Fourier's, is its own inverse.
/// So the inverse real transform is the forward one between two such differences.
template <class T>
class InverseByHartley final : public RowTransform<T> {
 public:
  InverseByHartley(const Kernels<T>& kernels, const FftPlan& plan)
      : kernels_(kernels), length_(plan.length), forward_(kernels, plan) {}

  void run(const Source& in, const Sink& out, const RowCall<T>& call) const override {
    std::byte* row = call.workspace + forward_.workspace_bytes();
    to_hartley(in, DenseSink(row));
    forward_.run(DenseSource(row), DenseSink(row), call);
    to_hartley(DenseSource(row), out);
  }

  std::size_t workspace_bytes() const override {
    return forward_.workspace_bytes() + (length_ + 1) * sizeof(T);
  }
  std::size_t table_bytes() const override { return forward_.table_bytes(); }

 private:
  void to_hartley(const Source& bins, const Sink& samples) const {
    constexpr std::int64_t chunk = 256;
    constexpr std::size_t scalar = sizeof(T);
    alignas(T) std::byte first_bin[2 * scalar];
    bins.copy(0, 1, 2 * scalar, first_bin);
    samples.copy(0, 1, scalar, first_bin);
    parallel_for(length_ / 2, 64 * chunk, [&](std::int64_t begin, std::int64_t end) {
      alignas(64) std::byte buffers[4][chunk * scalar];
      for (std::int64_t first = begin + 1; first <= end; first += chunk) {
        const std::int64_t count = std::min(chunk, end + 1 - first);
        const std::byte* run = bins.fetch(first, count, 2 * scalar, reinterpret_cast<std::byte*>(buffers));
        samples.fill(first, count, scalar, buffers[2], [&](std::byte* front) {
          samples.fill(length_ - (first + count - 1), count, scalar, buffers[3],
                       [&](std::byte* back) { kernels_.hartley_row(run, count, front, back); });
        });
      }
    });
  }

  const Kernels<T>& kernels_;
  std::int64_t length_;
  RealFourStep<T> forward_;
};

}  // namespace

template <class T>
std::unique_ptr<RowTransform<T>> make_odd_real_transform(const Kernels<T>& kernels, const FftPlan& plan,
                                                         const FftShape& /*shape*/, Direction direction) {
  if (direction == Direction::inverse) return std::make_unique<InverseByHartley<T>>(kernels, plan);
  return std::make_unique<RealFourStep<T>>(kernels, plan);
}

template std::unique_ptr<RowTransform<float>> make_odd_real_transform(const Kernels<float>&, const FftPlan&,
                                                                      const FftShape&, Direction);
template std::unique_ptr<RowTransform<double>> make_odd_real_transform(const Kernels<double>&, const FftPlan&,
                                                                       const FftShape&, Direction);

}  // namespace tilewave::cpu::fft
