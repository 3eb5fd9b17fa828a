// Matrix products, with numpy.matmul's shapes.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "tilewave/device.hpp"
#include "tilewave/view.hpp"

namespace tilewave {

struct MatmulOptions {
  /// float16, bfloat16, float32 or float64, to which each sum is rounded once. By default the factors' common
  /// type.
  std::optional<DType> out_dtype;

  bool operator==(const MatmulOptions&) const = default;
};

/// The type, shape and device that `out` must have, with row-major strides. Throws what the product would.
TILEWAVE_EXPORT Layout matmul_layout(const Layout& a, const Layout& b, const MatmulOptions& options = {});

/// Multiplies the matrices in the last two axes, and broadcasts the others. A vector is a row as `a` and a
/// column as `b`. `out` may have any strides and may overlap the factors. Plans are cached.
TILEWAVE_EXPORT void matmul(const ConstView& a, const ConstView& b, const View& out,
                            const MatmulOptions& options = {}, const Context& context = {});

namespace detail {
class PreparedMatmul;
}

/// A product that is validated and planned once, for any arrays of the given layouts. It may run on several
/// threads at once.
class TILEWAVE_EXPORT MatmulPlan {
 public:
  MatmulPlan(const Layout& a, const Layout& b, const Layout& out, const MatmulOptions& options = {});

  void operator()(const void* a, const void* b, void* out, const Context& context = {}) const;

  /// The kernels and their tiles, as text for people.
  std::string describe() const;

 private:
  std::shared_ptr<const detail::PreparedMatmul> prepared_;
};

}  // namespace tilewave
