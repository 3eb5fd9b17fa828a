// Fourier, cosine and sine transforms of any length, over one axis or several, with scipy.fft's meaning.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "tilewave/device.hpp"
#include "tilewave/view.hpp"

namespace tilewave::fft {

/// The longest transform, in points.
inline constexpr std::int64_t max_length = std::int64_t{1} << 30;

enum class Kind : std::uint8_t { fft, ifft, rfft, irfft, hfft, ihfft, dct, idct, dst, idst };

#define TILEWAVE_FFT_KINDS(X) X(fft) X(ifft) X(rfft) X(irfft) X(hfft) X(ihfft) X(dct) X(idct) X(dst) X(idst)

/// Which direction is divided by the length; `ortho` divides both by its square root.
enum class Norm : std::uint8_t { backward, ortho, forward };

struct Options {
  /// The length of the transform, to which the input is cropped or padded with zeros. By default the axis's
  /// extent m, or 2(m - 1) for irfft and hfft.
  std::optional<std::int64_t> n;
  std::int64_t axis = -1;
  Norm norm = Norm::backward;
  int type = 2;                       ///< Of a cosine or sine transform, from 1 to 4.
  std::optional<bool> orthogonalize;  ///< Likewise. By default, whether `norm` is ortho.
};

/// For a transform over several axes, of which the last listed is the real one.
struct OptionsN {
  std::optional<Dims> s;     ///< A length for each of `axes`. -1 stands for the axis's extent.
  std::optional<Dims> axes;  ///< By default the last s.size(), or all.
  Norm norm = Norm::backward;
  int type = 2;
  std::optional<bool> orthogonalize;

  bool operator==(const OptionsN&) const = default;
};

/// The type, shape and device that `out` must have, with row-major strides. Throws what the transform would.
TILEWAVE_EXPORT Layout result_layout(Kind kind, const Layout& x, const Options& options = {});
TILEWAVE_EXPORT Layout result_layout_n(Kind kind, const Layout& x, const OptionsN& options = {});

/// Transforms `x` into `out`, which may have any strides and may overlap `x`. Plans are cached.
TILEWAVE_EXPORT void transform(Kind kind, const ConstView& x, const View& out, const Options& options = {},
                               const Context& context = {});
TILEWAVE_EXPORT void transform_n(Kind kind, const ConstView& x, const View& out, const OptionsN& options = {},
                                 const Context& context = {});

// Each kind by its own name: fft(x, out, options, context) over one axis and fftn(...) over several, and so
// on.
#define TILEWAVE_NAME_TRANSFORM(name)                                                    \
  inline void name(const ConstView& x, const View& out, const Options& options = {},     \
                   const Context& context = {}) {                                        \
    transform(Kind::name, x, out, options, context);                                     \
  }                                                                                      \
  inline void name##n(const ConstView& x, const View& out, const OptionsN& options = {}, \
                      const Context& context = {}) {                                     \
    transform_n(Kind::name, x, out, options, context);                                   \
  }
TILEWAVE_FFT_KINDS(TILEWAVE_NAME_TRANSFORM)
#undef TILEWAVE_NAME_TRANSFORM

/// Copies `x` with the bin of zero frequency moved to the middle of `axes`, by default all. `out` has x's
/// type and shape.
TILEWAVE_EXPORT void fftshift(const ConstView& x, const View& out, const std::optional<Dims>& axes = {},
                              const Context& context = {});
/// The inverse of fftshift, from which it differs for odd extents.
TILEWAVE_EXPORT void ifftshift(const ConstView& x, const View& out, const std::optional<Dims>& axes = {},
                               const Context& context = {});

/// The length from `target` on whose transform is expected to take least time. It is the same on every
/// machine.
TILEWAVE_EXPORT std::int64_t next_fast_len(std::int64_t target, bool real = false);

namespace detail {
class Prepared;
}

/// A transform that is validated and planned once, for any arrays of the given layouts. Copies share their
/// tables, and a plan may run on several threads at once.
class TILEWAVE_EXPORT Plan {
 public:
  Plan(Kind kind, const Layout& x, const Layout& out, const Options& options = {});

  static Plan over_axes(Kind kind, const Layout& x, const Layout& out, const OptionsN& options = {});

  void operator()(const void* x, void* out, const Context& context = {}) const;

  /// The algorithm, its stages and, on a GPU, its kernels, as text for people.
  std::string describe() const;

 private:
  explicit Plan(std::shared_ptr<const detail::Prepared> prepared);

  std::shared_ptr<const detail::Prepared> prepared_;
};

}  // namespace tilewave::fft
