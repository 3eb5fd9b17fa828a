// Makes a signal's elements from a line's points: scaling, cropping, unpacking and conjugating on the way.
#pragma once

#include "cuda/device/fft/elements.hpp"
#include "math/real_packing.hpp"

namespace tilewave::fft_kernel {

template <DType Precision, Port P, int Cluster, class Work>
class SignalStorer {
  using T = scalar::Stored<Precision>;

 public:
  static constexpr bool writes_tile = P.tile_pitch > 0;
  static constexpr bool is_chirped = P.chirped;

  TW_INLINE SignalStorer(const PassArguments& pass, char* data, const Work& work)
      : elements_(pass.target, data, work),
        half_length_(pass.half_length),
        scale_{static_cast<T>(pass.scale), static_cast<T>(pass.scale) * elements_.imaginary_sign()} {}

  TW_INLINE const Work& work() const { return elements_.work(); }

  TW_INLINE void operator()(const Line& line, Index point, const Complex<T>& raw) const {
    const Index index = elements_.index(line, point);
    const Complex<T> value = scaled(elements_.chirped(raw, index));
    if constexpr (P.format == Format::sample_pairs) {
      elements_.put_pair(line, index, value);
    } else {
      elements_.put(line, index, value);
    }
  }

  /// Stores what a point of the line and its mirror make together.
  TW_INLINE void operator()(const Line& line, Index point, const Complex<T>& own,
                            const Complex<T>& mirror) const {
    if constexpr (P.format == Format::woven_samples) {
      elements_.put_woven(line, point, scaled(own), scaled(mirror));
    } else {
      untangle(line, point, own, mirror);
    }
  }

 private:
  /// Stores a real signal's bins k and half_length - k, given the points with those indices. One that would
  /// be half_length itself may be anything, since point 0 stands for it. The scale has the factor of one
  /// half.
  TW_INLINE void untangle(const Line& line, Index point, Complex<T> own, Complex<T> mirror) const {
    const Index index = elements_.index(line, point);
    const Index mirror_index = index.taken_from(half_length_);
    // A line that holds both of two bins stores them once, and Bluestein's lines run on past the last.
    if (P.split || P.chirped) {
      if (mirror_index.is_below(line.is_own_mirror ? static_cast<int>(index.value()) : 0)) return;
    }
    own = elements_.chirped(own, index);
    mirror = elements_.chirped(mirror, mirror_index);
    if (point.distance == 0 && index.is_zero()) mirror = own;
    if (P.split && P.chirped && mirror_index.value() == 0) own = mirror;
    const auto bins = scalar::untangle(own, mirror, elements_.root(line, point));
    elements_.put(line, mirror_index, scaled(bins.mirror));
    elements_.put(line, index, scaled(bins.bin));
  }

  TW_INLINE Complex<T> scaled(const Complex<T>& value) const {
    if constexpr (P.is_inner) return value;
    return {value.re * scale_.re, value.im * scale_.im};
  }

  Elements<Precision, P, End::target, Cluster, Work> elements_;
  int half_length_;
  Complex<T> scale_;
};

}  // namespace tilewave::fft_kernel
