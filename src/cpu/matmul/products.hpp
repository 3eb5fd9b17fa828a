// Covering a product that is in cache with the microkernels' tiles.
#pragma once

#include <cstdint>

#include "cpu/matmul/microkernels.hpp"

namespace tilewave::cpu::matmul {

/// Calls `visit(first row, height, count)` for the fewest tiles that cover the rows. They share them evenly,
/// since a tile of few sums has to wait for them.
template <class Visit>
void cut_rows(std::int64_t rows, std::int64_t most, const Visit& visit) {
  if (rows <= most) return visit(0, rows, 1);
  const std::int64_t tiles = (rows + most - 1) / most;
  const std::int64_t lower = rows / tiles;
  const std::int64_t taller = rows % tiles;
  if (taller > 0) visit(0, lower + 1, taller);
  visit(taller * (lower + 1), lower, tiles - taller);
}

/// In all three, `product` describes the first element of each matrix and how they lie. If it has a `count`,
/// it stands for a series of whole products.
///
/// A `panel_stride` says that b is in panels of the widest tile's columns.
template <class T>
void multiply_by_tiles(const Microkernels<T>& kernels, const TileSeries<T>& product, std::int64_t rows,
                       std::int64_t columns, std::int64_t panel_stride = 0);

/// For up to `sweep_rows` rows and a single product.
template <class T>
void multiply_by_sweeps(const Microkernels<T>& kernels, const TileSeries<T>& product, std::int64_t rows,
                        std::int64_t columns);

/// For factors that are both dense along the depth.
template <class T>
void multiply_by_dots(const Microkernels<T>& kernels, const TileSeries<T>& product, std::int64_t rows,
                      std::int64_t columns);

}  // namespace tilewave::cpu::matmul
