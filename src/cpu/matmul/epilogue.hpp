// The elementwise work on sums that are still in the cache.
#pragma once

#include <cstdint>

#include "cpu/elementwise/tiles.hpp"
#include "plan/matmul/problem.hpp"

namespace tilewave::cpu::matmul {

struct Range {
  std::int64_t first;
  std::int64_t count;
};

/// One matrix of each array.
struct Matrices {
  std::byte* out;
  const std::byte* a;
  const std::byte* b;
  const std::byte* const* sides;  ///< These still point to the batch's first matrices.
  std::int64_t index = 0;         ///< In the batch.
};

class Epilogue {
 public:
  /// It keeps a reference to `problem`, which has an epilogue.
  explicit Epilogue(const matmul_plan::Problem& problem);

  /// Writes a block of the result from its `sums`.
  void finish(const Matrices& matrices, Range rows, Range columns, Strided sums) const;

  /// Writes `count` whole matrices that follow each other along the first batch axis, from dense ones.
  void finish_series(const Matrices& matrices, std::int64_t count, std::byte* sums) const;

 private:
  /// The result, the sums and the sides.
  using Operands = std::array<Strided, 2 + most_sides>;

  Operands operands_of(const Matrices& matrices) const;
  void run(const Operands& operands, std::int64_t columns, std::int64_t rows) const;

  const matmul_plan::Problem& problem_;
  TileProgram program_;
};

}  // namespace tilewave::cpu::matmul
