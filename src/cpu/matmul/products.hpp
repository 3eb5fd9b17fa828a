// Covering a product that is in cache with the microkernels' tiles.
#pragma once

#include <cstdint>

#include "cpu/matmul/microkernels.hpp"

namespace tilewave::cpu::matmul {

/// In both, `product` describes the first element of each matrix and how they lie. If it has a `count`, it
/// stands for a series of whole products.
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
