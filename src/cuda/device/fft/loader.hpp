// Makes a line's points from a signal's elements: padding, packing and conjugating on the way.
#pragma once

#include "cuda/device/fft/elements.hpp"
#include "math/real_packing.hpp"

namespace tilewave::fft_kernel {

template <DType Precision, Port P, int Cluster, class Work>
class SignalLoader {
  using T = scalar::Stored<Precision>;

 public:
  static constexpr bool reads_tile = P.tile_pitch > 0;

  TW_INLINE SignalLoader(const PassArguments& pass, char* data, const Work& work)
      : elements_(pass.source, data, work), half_length_(pass.half_length) {}

  TW_INLINE const Work& work() const { return elements_.work(); }
  TW_INLINE const char* data() const { return elements_.data(); }

  /// The points of one item, `Spacing` apart. All but the first `Loaded` are zero.
  template <int Loaded, int Spacing, int Radix>
  TW_INLINE void read(const Line& line, int first, Complex<T> (&x)[Radix]) const {
    if constexpr (P.format == Format::tangled_bins && !P.chirped) {
      const Complex<T> root = elements_.root(line, {first});
      scalar::unroll<Radix>([&]<int R>() TW_LAMBDA { x[R] = root_of_point<R, Radix>(root); });
      TW_UNROLL
      for (int r = 0; r < Radix; ++r)
        x[r] = tangled_bin(line, elements_.index(line, {first, r * Spacing}), x[r]);
    } else {
      TW_UNROLL
      for (int r = 0; r < Radix; ++r)
        x[r] = r < Loaded ? point_at(line, {first, r * Spacing, Spacing}) : Complex<T>{};
    }
  }

 private:
  TW_INLINE Complex<T> point_at(const Line& line, Index point) const {
    const Index index = elements_.index(line, point);
    if constexpr (P.format == Format::points) {
      return elements_.chirped(element(line, index), index);
    } else if constexpr (P.format == Format::sample_pairs) {
      return elements_.chirped(elements_.get_pair(line, index), index);
    } else if constexpr (P.format == Format::tangled_bins) {
      return elements_.chirped(tangled_bin(line, index, elements_.root(line, point)), index);
    } else {
      // Every bin stands for its mirror too, but for the first. The storer's scale has the factor of two.
      const Complex<T> bin = element(line, index);
      return elements_.chirped(index.is_zero() ? Complex<T>{bin.re / 2, 0} : bin, index);
    }
  }

  TW_INLINE Complex<T> element(const Line& line, Index index, bool is_wanted = true) const {
    const Complex<T> value = elements_.get(line, index, is_wanted && elements_.has(index));
    constexpr bool may_conjugate = !P.is_inner && (is_complex(P.type) || P.folds == 2);
    return {value.re, may_conjugate ? value.im * elements_.imaginary_sign() : value.im};
  }

  TW_INLINE Complex<T> tangled_bin(const Line& line, Index index, const Complex<T>& root) const {
    const bool inside = !P.chirped || index.is_below(half_length_);
    Complex<T> bin = element(line, index, inside);
    Complex<T> mirror = element(line, index.taken_from(half_length_), inside);
    // A real signal's first and last bins are real, whatever is stored.
    if (index.is_zero()) bin.im = mirror.im = 0;
    return scalar::untangle(bin, mirror, root).bin;
  }

  Elements<Precision, P, End::source, Cluster, Work> elements_;
  int half_length_;
};

}  // namespace tilewave::fft_kernel
