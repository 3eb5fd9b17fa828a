// Covering attention's small matrix products with matmul's register tiles.
#pragma once

#include <cstdint>

#include "cpu/attention/lookahead.hpp"
#include "cpu/matmul/microkernels.hpp"

namespace tilewave::cpu::attention {

using Product = matmul::TileSeries<float>;

/// `product` describes the first element of each matrix, and how they lie.
void multiply_by_tiles(const matmul::Microkernels<float>& kernels, Product& product, std::int64_t rows,
                       std::int64_t columns, Lookahead& lookahead);
/// For factors that are both dense along the depth.
void multiply_by_dots(const matmul::Microkernels<float>& kernels, Product& product, std::int64_t rows,
                      std::int64_t columns, Lookahead& lookahead);

}  // namespace tilewave::cpu::attention
