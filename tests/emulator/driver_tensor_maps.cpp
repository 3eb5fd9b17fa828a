// The emulated driver's tensor maps: those of three or four axes whose box is as wide as its swizzle.
#include <cstdint>

#include "emulator/driver.hpp"
#include "emulator/interface.hpp"

namespace emulator {

// NOLINTNEXTLINE(readability-identifier-naming): the driver chose this name.
EMULATOR_API Status cuTensorMapEncodeTiled(TensorMap* map, int type, unsigned rank, const unsigned char* data,
                                           const std::uint64_t* extents, const std::uint64_t* strides,
                                           const unsigned* box, const unsigned* /*steps*/, int /*interleave*/,
                                           int swizzle, int /*promotion*/, int /*filling*/) {
  const unsigned element_bytes = type == 0 ? 1 : 2 * type;  // Of the unsigned types.
  if (rank < 3 || rank > 4 || box[0] * element_bytes != 16U << swizzle)
    return refuse(Status::invalid_value, "a tensor map's box has a shape that is not emulated");
  *map = {data, {1, 1, 1, 1}, {}, {1, 1, 1, 1}};
  for (unsigned axis = 0; axis < rank; ++axis) {
    if (axis == 0 ? reinterpret_cast<std::uintptr_t>(data) % 16 != 0
                  : strides[axis - 1] % 16 != 0 || strides[axis - 1] >> 40 != 0) {
      return refuse(Status::invalid_value, "a tensor map's address or stride is misaligned or too large");
    }
    if ((extents[axis] - 1) >> 32 != 0 || box[axis] - 1 >= 256)
      return refuse(Status::invalid_value, "a tensor map's extent or box is zero or too large");
    map->extents[axis] = extents[axis];
    map->byte_strides[axis] = axis == 0 ? element_bytes : strides[axis - 1];
    map->box[axis] = box[axis];
  }
  return require_context();
}

}  // namespace emulator
