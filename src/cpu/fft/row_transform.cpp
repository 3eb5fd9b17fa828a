#include "cpu/fft/row_transform.hpp"

#include <cstring>

#include "core/huge_pages.hpp"
#include "cpu/fft/four_step.hpp"
#include "cpu/fft/one_kernel.hpp"

namespace tilewave::cpu::fft {
namespace {

/// The spectrum of a longer filter is made by the transform's own kernels, which takes a fraction of the time
/// and the memory that a wider type does, and makes the error a fifth larger.
constexpr std::int64_t longest_wide_filter = 1 << 18;

template <class T>
BluesteinTables<T> row_bluestein_tables(const Kernels<T>& kernels, const FftPlan& convolution,
                                        const FftShape& shape, Direction direction) {
  const std::int64_t padded = convolution.length;
  if (padded <= longest_wide_filter) return directed(bluestein_tables<T>(shape, padded), direction);
  BluesteinTables<T> tables{bluestein_chirp<T>(shape.length), vector_on_huge_pages<std::complex<T>>(padded)};
  for (std::int64_t k = 0; k < shape.length; ++k) {
    tables.chirp[k] = directed(tables.chirp[k], direction);
    if (k < shape.outputs) tables.spectrum[k] = std::conj(tables.chirp[k]);
    if (k > 0 && k < shape.inputs) tables.spectrum[padded - k] = std::conj(tables.chirp[k]);
  }
  const FourStep<T> transform(kernels, convolution, Direction::forward);
  const AlignedBytes workspace(transform.workspace_bytes());
  auto* filter = reinterpret_cast<std::byte*>(tables.spectrum.data());
  transform.run(DenseSource(filter), DenseSink(filter),
                {static_cast<T>(1 / static_cast<double>(padded)), workspace.data()});
  return tables;
}

/// A convolution whose source and sink multiply by the chirp, and pad and crop.
template <class T>
class RowBluestein final : public RowTransform<T> {
 public:
  RowBluestein(const Kernels<T>& kernels, const FftPlan& plan, const FftShape& shape,
               BluesteinTables<T> tables)
      : kernels_(kernels),
        shape_(shape),
        chirp_(std::move(tables.chirp)),
        convolution_(kernels, plan.parts[0], tables.spectrum, false) {}

  void run(const Source& in, const Sink& out, const RowCall<T>& call) const override {
    constexpr std::size_t bytes = 2 * sizeof(T);
    const SourceOf source([&](std::int64_t first, std::int64_t count, std::byte* to) {
      const std::int64_t present = std::clamp<std::int64_t>(shape_.inputs - first, 0, count);
      if (present > 0)
        kernels_.multiply_row(in.fetch(first, present, bytes, to), &chirp_[first], present, to);
      if (present < count) std::memset(to + present * bytes, 0, (count - present) * bytes);
    });
    const SinkOf sink([&](std::int64_t first, std::int64_t count, std::byte* from) {
      const std::int64_t wanted = std::min(shape_.outputs - first, count);
      if (wanted <= 0) return;
      out.fill(first, wanted, bytes, from,
               [&](std::byte* to) { kernels_.multiply_row(from, &chirp_[first], wanted, to); });
    });
    convolution_.run(source, sink, call);
  }

  std::size_t workspace_bytes() const override { return convolution_.workspace_bytes(); }
  std::size_t table_bytes() const override { return bytes_in(chirp_) + convolution_.table_bytes(); }

 private:
  const Kernels<T>& kernels_;
  FftShape shape_;
  std::vector<std::complex<T>> chirp_;
  Convolution<T> convolution_;
};

/// A convolution whose source and sink permute.
template <class T>
class RowRader final : public RowTransform<T> {
 public:
  RowRader(const Kernels<T>& kernels, const FftPlan& plan, RaderTables<T> tables, Direction direction)
      : prime_(plan.length),
        inputs_(std::move(tables.powers)),
        convolution_(kernels, plan.parts[0], tables.spectrum, true) {
    for (std::int64_t q = 0; q < prime_ - 1; ++q) {
      const std::int32_t bin = inputs_[q == 0 ? 0 : prime_ - 1 - q];
      outputs_.push_back(direction == Direction::inverse ? static_cast<std::int32_t>(prime_) - bin : bin);
    }
  }

  void run(const Source& in, const Sink& out, const RowCall<T>& call) const override {
    std::byte* buffer = call.workspace + convolution_.workspace_bytes();
    const std::byte* row = in.fetch(0, prime_, bytes, buffer);
    std::complex<T> first_point;
    std::memcpy(&first_point, row, bytes);
    first_point *= call.scale;
    out.fill(0, prime_, bytes, buffer, [&](std::byte* result) {
      const SourceOf source([&](std::int64_t first, std::int64_t count, std::byte* to) {
        gather(row, &inputs_[first], count, to);
      });
      const SinkOf sink([&](std::int64_t first, std::int64_t count, std::byte* from) {
        scatter(from, &outputs_[first], count, result);
      });

      const std::complex<T> total = first_point + convolution_.run(source, sink, call, first_point);
      std::memcpy(result, &total, bytes);
    });
  }

  std::size_t workspace_bytes() const override { return convolution_.workspace_bytes() + prime_ * bytes; }
  std::size_t table_bytes() const override { return 2 * bytes_in(inputs_) + convolution_.table_bytes(); }

 private:
  static constexpr std::size_t bytes = 2 * sizeof(T);

  static void gather(const std::byte* row, const std::int32_t* indices, std::int64_t count, std::byte* to) {
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < count; ++i) std::memcpy(to + i * bytes, row + indices[i] * bytes, bytes);
  }

  static void scatter(const std::byte* from, const std::int32_t* indices, std::int64_t count,
                      std::byte* row) {
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < count; ++i) std::memcpy(row + indices[i] * bytes, from + i * bytes, bytes);
  }

  std::int64_t prime_;
  std::vector<std::int32_t> inputs_;
  std::vector<std::int32_t> outputs_;
  Convolution<T> convolution_;
};

}  // namespace

template <class T>
std::unique_ptr<RowTransform<T>> make_row_transform(const Kernels<T>& kernels, const FftPlan& plan,
                                                    const FftShape& shape, Direction direction) {
  if (auto transform = make_one_kernel_transform(kernels, plan, direction)) return transform;
  if (plan.algorithm == FftAlgorithm::rader) {
    return std::make_unique<RowRader<T>>(kernels, plan, rader_tables<T>(plan.length), direction);
  }
  if (plan.algorithm == FftAlgorithm::bluestein) {
    return std::make_unique<RowBluestein<T>>(kernels, plan, shape,
                                             row_bluestein_tables(kernels, plan.parts[0], shape, direction));
  }
  return std::make_unique<FourStep<T>>(kernels, plan, direction);
}

template std::unique_ptr<RowTransform<float>> make_row_transform(const Kernels<float>&, const FftPlan&,
                                                                 const FftShape&, Direction);
template std::unique_ptr<RowTransform<double>> make_row_transform(const Kernels<double>&, const FftPlan&,
                                                                  const FftShape&, Direction);

}  // namespace tilewave::cpu::fft
