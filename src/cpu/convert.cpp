#include "cpu/convert.hpp"

#include <algorithm>
#include <cstring>

namespace tilewave::cpu {

Converter::Converter(DType from, DType to)
    : gather_(find_move(size_of(from))),
      cast_(from == to ? nullptr : find_cast_loop(from, to)),
      source_size_(size_of(from)),
      target_size_(size_of(to)) {}

void Converter::operator()(const std::byte* source, std::int64_t stride, void* target,
                           std::int64_t count) const {
  if (count == 0) return;  // The addresses may then be null.
  auto* from = const_cast<std::byte*>(source);
  auto* to = static_cast<std::byte*>(target);
  if (cast_ == nullptr) return gather_({to, target_size_, 0}, {from, stride, 0}, count, 1);

  const auto cast = [&](std::byte* results, std::byte* elements, std::int64_t columns) {
    const Rows operands[] = {{results, 0, true}, {elements, 0, true}};
    cast_(operands, columns, 1);
  };
  if (stride == source_size_ && count >= widest_pack) return cast(to, from, count);

  constexpr std::int64_t block = 4 * widest_pack;
  constexpr int widest_element = size_of(DType::complex128);
  alignas(64) std::byte gathered[block * widest_element];
  for (std::int64_t first = 0; first < count; first += block) {
    const std::int64_t columns = std::min(block, count - first);
    if (columns < widest_pack) std::memset(gathered, 0, widest_pack * source_size_);
    gather_({gathered, source_size_, 0}, {from + first * stride, stride, 0}, columns, 1);
    if (columns >= widest_pack) {
      cast(to + first * target_size_, gathered, columns);
    } else {
      alignas(64) std::byte padded[widest_pack * widest_element];
      cast(padded, gathered, columns);
      std::memcpy(to + first * target_size_, padded, columns * target_size_);
    }
  }
}

}  // namespace tilewave::cpu
