#include "cuda/runtime/tensor_map.hpp"

#include <bit>

#include "cuda/runtime/context.hpp"

namespace tilewave::cuda {

tile::TensorMap make_tensor_map(const void* data, const MatrixStack& stack, TensorBox box, int device) {
  const TensorAxis axes[] = {{stack.rows, stack.row_stride, box.rows}, {stack.matrices, stack.matrix_stride}};
  return make_tensor_map(data, {stack.element_bytes, stack.columns, box.panel_bytes}, axes, device);
}

tile::TensorMap make_tensor_map(const void* data, TensorRows rows, std::span<const TensorAxis> axes,
                                int device) {
  // The driver's numbers for its unsigned types, and for its swizzles, which go by their size from 16 bytes.
  const int type = rows.element_bytes / 2;
  const int swizzle = std::countr_zero<unsigned>(rows.panel_bytes / 16);
  constexpr int promote_to_128_bytes = 2;
  std::uint64_t extents[4] = {rows.columns};
  std::uint64_t strides[3] = {};
  unsigned sides[4] = {static_cast<unsigned>(rows.panel_bytes / rows.element_bytes)};
  const unsigned steps[] = {1, 1, 1, 1};
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    extents[axis + 1] = axes[axis].extent;
    strides[axis] = axes[axis].stride;
    sides[axis + 1] = axes[axis].box;
  }

  const DeviceContext& context = context_of(device);
  const ContextScope scope(context);
  tile::TensorMap map;
  context.api.encode_tensor_map(&map, type, axes.size() + 1, data, extents, strides, sides, steps, 0, swizzle,
                                promote_to_128_bytes, 0);
  return map;
}

}  // namespace tilewave::cuda
