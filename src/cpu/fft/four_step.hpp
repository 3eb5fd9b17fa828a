// One row as a matrix: transform its columns, twist, and transform the columns of the transposed result.
#pragma once

#include <span>

#include "cpu/fft/sweeps.hpp"
#include "cpu/fft/twister.hpp"

namespace tilewave::cpu::fft {

/// The parts of any four-step.
template <class T>
class TwoPasses {
 protected:
  /// Each of the first pass's columns stands for `spread` of the matrix's.
  TwoPasses(const Kernels<T>& kernels, std::int64_t length, Direction direction, ColumnPass<T> first,
            ColumnPass<T> second, int spread);

  /// Adds the second pass as the last one.
  void add_second_pass();
  std::size_t passes_table_bytes() const;

  const Kernels<T>& kernels_;
  ColumnPass<T> first_;
  ColumnPass<T> second_;
  Twister<T> twister_;
  Matrix matrix_;
  Sweeps<T> sweeps_;
};

/// The first pass of complex points and the twist, which leave the transposed matrix in Buffer::matrix.
template <class T>
class FirstHalf : protected TwoPasses<T> {
 protected:
  FirstHalf(const Kernels<T>& kernels, const FftPlan& plan, Direction direction);
};

template <class T>
class FourStep final : public RowTransform<T>, private FirstHalf<T> {
 public:
  FourStep(const Kernels<T>& kernels, const FftPlan& plan, Direction direction);

  void run(const Source& in, const Sink& out, const RowCall<T>& call) const override;
  DenseProgram<T> dense_program() const override {
    return this->sweeps_.dense_program(this->matrix_.bytes());
  }
  std::size_t workspace_bytes() const override {
    return this->sweeps_.workspace_bytes() + this->matrix_.bytes();
  }
  std::size_t table_bytes() const override { return this->passes_table_bytes(); }

 private:
  std::size_t matrix_offset_;
};

/// A cyclic convolution with a fixed filter. Each band of the spectrum is made, multiplied and transformed
/// back while it is in the cache, so the spectrum is never sorted or stored.
template <class T>
class Convolution : private FirstHalf<T> {
 public:
  /// `spectrum` is the filter's, in natural order and divided by the length. `run` adds and sums only
  /// `with_offset`, for which the filter must have a real sum.
  Convolution(const Kernels<T>& kernels, const FftPlan& plan, std::span<const std::complex<T>> spectrum,
              bool with_offset);

  /// Convolves the scaled input, and adds `offset`. Returns the sum of the scaled input.
  std::complex<T> run(const Source& in, const Sink& out, const RowCall<T>& call,
                      std::complex<T> offset = 0) const;
  std::size_t workspace_bytes() const {
    return matrix_offset_ + this->matrix_.bytes() + whole_lines(sizeof(Ends));
  }
  std::size_t table_bytes() const { return this->passes_table_bytes() + twister_back_.table_bytes(); }

 private:
  /// What the first bin exchanges with the caller. It follows the matrix.
  struct Ends {
    T factor;
    std::complex<T> offset;
    std::complex<T> sum;
  };

  void add_product(Program<T>& program, const Band& band, std::span<const std::complex<T>> spectrum,
                   bool with_offset) const;

  ColumnPass<T> first_back_;
  std::unique_ptr<LaneTransform<T>> second_back_;
  Twister<T> twister_back_;
  T first_factor_;
  std::size_t matrix_offset_;
};

}  // namespace tilewave::cpu::fft
