// One thread's work on a block of the result.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "cpu/convert.hpp"
#include "cpu/matmul/epilogue.hpp"
#include "cpu/matmul/microkernels.hpp"
#include "plan/matmul/cpu_plan.hpp"

namespace tilewave::cpu::matmul {

/// The most rows of a block whose sums are buffered. More would copy each block of b less often, and leave
/// the cache.
inline constexpr std::int64_t most_buffered_rows = 86 * tile_rows;

/// Reads a factor's elements as sums. An integer that meets a 16-bit float is rounded to that on the way.
class FactorConverter {
 public:
  FactorConverter(DType stored, DType common);
  void operator()(const std::byte* source, std::int64_t stride, void* target, std::int64_t count) const;

 private:
  std::optional<Converter> round_;
  Converter widen_;
};

/// T is the type of the sums.
template <class T>
class BlockProduct {
 public:
  BlockProduct(const matmul_plan::Problem& problem, const matmul_plan::CpuPlan& plan,
               const Microkernels<T>& kernels);

  /// Writes the result's block. It has at most the plan's `block_columns`.
  void compute(const Matrices& matrices, Range rows, Range columns) const;

  /// Sets the dense rows of `sums` to the block's sums over a range of the depth.
  void sum(const Matrices& matrices, Range rows, Range columns, Range depth, T* sums,
           std::int64_t pitch) const;

  /// Makes complete sums into results.
  void store(const Matrices& matrices, Range rows, Range columns, T* sums, std::int64_t pitch) const;

  /// Computes `count` whole matrices that follow each other along the first batch axis, if the plan copies
  /// nothing, and buffers sums only for an epilogue.
  void compute_series(const Matrices& matrices, std::int64_t count) const;

 private:
  /// Dense along its columns, unless `step` says otherwise.
  struct Block {
    const T* data;
    std::int64_t stride;
    std::int64_t step = 1;
  };

  /// Calls `finish(band, its sums)` as soon as a band of rows is complete. Unless `keeps_sums`, the next band
  /// may then take its place.
  template <class Finish>
  void sum_bands(const Matrices& matrices, Range rows, Range columns, Range depth, T* sums,
                 std::int64_t pitch, bool keeps_sums, const Finish& finish) const;
  void sum_series(const Matrices& matrices, std::int64_t count, T* sums, std::int64_t pitch,
                  std::int64_t matrix_pitch) const;
  Block read(const std::byte* data, const matmul_plan::Lines& lines, const FactorConverter& convert,
             Range outer, Range inner, T* buffer) const;
  void set_a(TileSeries<T>& series, const std::byte* data, Range rows, Range depth) const;
  void set_b(TileSeries<T>& series, const std::byte* data, Range columns, Range depth) const;
  std::int64_t multiply_down(TileSeries<T>& series, std::int64_t rows, std::int64_t columns) const;
  std::int64_t multiply_tall(TileSeries<T>& series, std::int64_t rows, std::int64_t columns) const;
  void multiply(TileSeries<T> series, std::int64_t rows, std::int64_t columns) const;

  matmul_plan::Problem problem_;
  matmul_plan::CpuPlan plan_;
  const Microkernels<T>& kernels_;
  FactorConverter convert_a_;
  FactorConverter convert_b_;
  Converter convert_out_;
  Move move_;
  Move move_out_;
  std::optional<Epilogue> epilogue_;
};

}  // namespace tilewave::cpu::matmul
