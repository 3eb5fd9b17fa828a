// Describing arrays to the copy engine of sm_90.
#pragma once

#include <cstdint>
#include <span>

#include "tilewave/tile/tensor_map.hpp"

namespace tilewave::cuda {

/// Equal matrices with dense rows. Strides are in bytes, and like the address are multiples of 16.
struct MatrixStack {
  int element_bytes;  ///< 2, 4 or 8.
  std::uint64_t matrices, rows, columns;
  std::uint64_t matrix_stride, row_stride;
};

/// What one copy moves: some rows of one panel of a shared tile.
struct TensorBox {
  int rows;
  int panel_bytes;
};

tile::TensorMap make_tensor_map(const void* data, const MatrixStack& stack, TensorBox box, int device);

struct TensorAxis {
  std::uint64_t extent;
  std::uint64_t stride;
  int box = 1;  ///< How far one copy reaches along it.
};

/// An array of dense rows along two or three more axes. One copy moves `panel_bytes` of each row.
struct TensorRows {
  int element_bytes;
  std::uint64_t columns;
  int panel_bytes;
};

tile::TensorMap make_tensor_map(const void* data, TensorRows rows, std::span<const TensorAxis> axes,
                                int device);

}  // namespace tilewave::cuda
