#include "plan/fusion/placement.hpp"

#include <algorithm>
#include <limits>

#include "core/layout.hpp"
#include "math/integers.hpp"
#include "plan/elementwise/broadcast.hpp"

namespace tilewave::fusion {
namespace {

/// A dense layout with long rows padded to 16 bytes, without which a GPU would copy it before multiplying it.
Layout with_aligned_rows(Layout layout) {
  const std::int64_t size = size_of(layout.dtype);
  std::int64_t row = size;
  for (int axis = 0; axis < layout.rank(); ++axis) {
    if (layout.byte_strides[axis] == size) row = std::max(row, size * layout.shape[axis]);
  }
  if (row < 256) return layout;
  for (std::int64_t& stride : layout.byte_strides) {
    if (stride >= row) stride = stride / row * round_up<std::int64_t>(row, 16);
  }
  return layout;
}

}  // namespace

Placed seen_through(Placed memory, const IndexMap& map, const Dims& shape, bool is_padded) {
  memory.is_padded = is_padded;
  if (memory.is_number) return memory;
  const Dims strides = strides_through(map, memory.layout);
  // Frames overlap, but their samples are moved once.
  double elements = is_padded ? std::numeric_limits<double>::infinity() : 1;
  for (int axis = 0; axis < shape.size(); ++axis)
    elements *= strides[axis] == 0 ? 1 : static_cast<double>(shape[axis]);
  const std::int64_t all =
      std::min(memory.layout.element_count() * size_of(memory.layout.dtype), span_of(memory.layout).size());
  memory.location.bytes =
      static_cast<std::int64_t>(std::min(elements * size_of(memory.layout.dtype), static_cast<double>(all)));
  memory.location.offset = offset_through(map, memory.layout);
  memory.layout.shape = shape;
  memory.layout.byte_strides = strides;
  return memory;
}

bool Placement::is_factor(int node) const {
  return std::ranges::any_of(partition_.kernels, [&](const Kernel& kernel) {
    const auto reads = [&](int factor) {
      return partition_.uses[partition_.regions[kernel.regions[factor]].root].node == node;
    };
    return kernel.point_axis < 0 && !kernel.cores.empty() && (reads(1) || reads(2));
  });
}

Placed Placement::memory_of(int node) {
  const Layout& own = nodes_.list[node].layout;
  if (const auto* number = nodes_.list[node].as<Number>())
    return {{Location::Kind::number, number->index}, own, true};
  if (const auto* input = nodes_.list[node].as<Input>())
    return {
        {Location::Kind::input, input->index}, own, elementwise::is_host_value(elementwise::Operand(own))};
  if (const int result = partition_.result_of[node]; result >= 0) return result_memory(result);
  Layout dense = elementwise::cast_layout(own, own.dtype);
  dense.device = nodes_.device;
  if (!nodes_.device.is_cpu() && is_factor(node)) dense = with_aligned_rows(dense);
  const auto [entry, is_new] = temporaries_.try_emplace(node, static_cast<int>(temporary_sizes_.size()));
  if (is_new) temporary_sizes_.push_back(span_of(dense).size());
  return {{Location::Kind::temporary, entry->second}, dense};
}

}  // namespace tilewave::fusion
