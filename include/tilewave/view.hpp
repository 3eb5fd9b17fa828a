// Non-owning strided views, the arguments of every operation.
#pragma once

#include <complex>
#include <cstdint>
#include <iosfwd>
#include <type_traits>

#include "tilewave/device.hpp"
#include "tilewave/dims.hpp"
#include "tilewave/dtype.hpp"

namespace tilewave {

TILEWAVE_EXPORT std::ostream& operator<<(std::ostream& out, DType type);

/// Everything about an array but its address. Strides are in bytes, and may be zero, negative or misaligned.
struct TILEWAVE_EXPORT Layout {
  DType dtype = DType::float32;
  Dims shape;
  Dims byte_strides;
  Device device;

  /// Row-major and dense. Throws if an extent is negative or the size in bytes overflows.
  static Layout contiguous(DType dtype, const Dims& shape, Device device = {});

  int rank() const { return shape.size(); }
  std::int64_t element_count() const;
  bool operator==(const Layout&) const = default;
};

struct ConstView : Layout {
  const void* data = nullptr;
};

struct View : Layout {
  void* data = nullptr;

  operator ConstView() const { return {*this, data}; }  // NOLINT(google-explicit-constructor)
};

/// The DType of a C++ arithmetic or std::complex type.
template <class T>
constexpr DType dtype_of() {
  if constexpr (std::is_same_v<T, bool>) {
    return DType::boolean;
  } else if constexpr (std::is_integral_v<T>) {
    int code = static_cast<int>(std::is_signed_v<T> ? DType::int8 : DType::uint8);
    while (size_of(static_cast<DType>(code)) != sizeof(T)) ++code;
    return static_cast<DType>(code);
  } else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
    return sizeof(T) == 4 ? DType::float32 : DType::float64;
  } else {
    static_assert(std::is_same_v<T, std::complex<typename T::value_type>>,
                  "tilewave has no such element type");
    return complex_of(dtype_of<typename T::value_type>());
  }
}

/// A row-major view of `data`: a View, or a ConstView if `T` is const.
template <class T>
auto view(T* data, const Dims& shape, Device device = {}) {
  using Result = std::conditional_t<std::is_const_v<T>, ConstView, View>;
  return Result{Layout::contiguous(dtype_of<std::remove_const_t<T>>(), shape, device), data};
}

/// A view of `data` with strides counted in elements.
template <class T>
auto strided_view(T* data, const Dims& shape, const Dims& strides, Device device = {}) {
  auto result = view(data, shape, device);
  result.byte_strides = strides;
  for (std::int64_t& stride : result.byte_strides) stride *= std::int64_t{sizeof(T)};
  return result;
}

}  // namespace tilewave
