// The middle of a fused round trip: the work on the bins, between the last butterfly of a transform and the
// first of its inverse.
#pragma once

#include "cuda/device/fft/butterflies.hpp"

namespace tilewave::fft_kernel {

template <class T, Bins Kind, bool Scales, class Work>
class Middle {
 public:
  static constexpr bool is_plain = false;

  TW_INLINE explicit Middle(const SideArguments& given) : pass_(given.pass), work_(given) {}

  /// The number of a line's point among the signal's bins.
  template <Block B>
  TW_INLINE Index bin(const Line& line, Index point) const {
    return B.split ? Index{line.shift + point.base * pass_.bin_step, point.distance * pass_.bin_step} : point;
  }

  TW_INLINE T scale() const { return static_cast<T>(pass_.forward_scale); }

  TW_INLINE Complex<T> operator()(const Line& line, Index bin, Complex<T> value) const {
    if constexpr (Scales) value = value * scale();
    if constexpr (Kind != Bins::folded) return worked(line, bin, value);
    // The work is defined on the lower half of the bins, and the upper half is its mirror image.
    const bool is_upper = !bin.is_below(pass_.half_length + 1);
    const T sign = is_upper ? -1 : 1;
    const auto own = static_cast<int>(bin.value());
    value = worked(line, {is_upper ? 2 * pass_.half_length + 1 - own : own},
                   {value.re, bin.is_zero() ? 0 : value.im * sign});
    return {value.re, bin.is_zero() ? 0 : value.im * sign};
  }

  /// Turns points k and h - k of a packed real signal's spectrum into those of the result's, times half of
  /// the scale. `root` is the one that untangles them, times the same.
  TW_INLINE void pair(const Line& line, Index bin, Complex<T> root, Complex<T>& own,
                      Complex<T>& mirror) const {
    untangle(own, mirror, root);
    own = conj(worked(line, bin, own));
    mirror = conj(worked(line, bin.taken_from(pass_.half_length), mirror));
    if (bin.is_zero()) own.im = mirror.im = 0;
    untangle(own, mirror, root);
    own = conj(own);
    mirror = conj(mirror);
  }

 private:
  TW_INLINE Complex<T> worked(const Line& line, Index bin, const Complex<T>& value) const {
    return work_.template evaluate<1>(line, bin, true, Run<Complex<T>, 1>{{value}}).items[0];
  }

  /// As scalar::untangle, but its last sums are multiply-adds, which scale for nothing.
  TW_INLINE void untangle(Complex<T>& own, Complex<T>& mirror, const Complex<T>& root) const {
    const Complex<T> even = own + conj(mirror);
    const Complex<T> odd = Complex<T>{own.im + mirror.im, mirror.re - own.re} * root;
    own = scale_add(even, scale(), odd);
    mirror = scale_add(conj(even), scale(), {-odd.re, odd.im});
  }

  const PassArguments& pass_;
  Work work_;
};

/// A real signal's bin needs point k and point h - k, which are outputs of two butterflies, so an item is
/// both. The mirror of butterfly 0 is that butterfly again, with the twiddle factor after the last: that
/// rotates its outputs by one place, which is just how they pair up. Likewise for line 0 in a later pass.
template <class T, Block B, Step S, class Middle>
TW_INLINE void convolve_pairs(const PassArguments& pass, const LineAxis* axes, const Middle& middle) {
  constexpr bool is_apart = B.mirrored_axis >= 0;
  constexpr unsigned rounds = ceil_div(S.items, B.threads);
  TW_ROLLED
  for (unsigned round = 0; round < rounds; ++round) {
    const Item<B.threads> item{{round, 0, rounds - 1}, threadIdx.x};
    if (item.number().high >= S.items && item.number().value >= S.items) break;
    const int slot = evaluate<S.line>(item);
    const int point = evaluate<S.point>(item);
    const int mirror_point = S.point_step - int{is_apart} - point;
    const auto points_of = [&](int line_offset, int first) TW_LAMBDA {
      return shared_points<T>() + evaluate<S.offset>(item) + line_offset +
             evaluate<S.position>({static_cast<unsigned>(first)});
    };
    Complex<T>* const own_points = points_of(0, point);
    Complex<T>* const mirror_points = is_apart ? points_of(B.lines / 2 * B.line_offset, mirror_point)
                                               : points_of(0, point == 0 ? 0 : mirror_point);

    Complex<T> own[S.radix];
    Complex<T> mirror[S.radix];
    TW_UNROLL
    for (int r = 0; r < S.radix; ++r) {
      own[r] = own_points[r * S.offset_step];
      mirror[r] = mirror_points[r * S.offset_step];
    }
    const Line line = locate<B>(pass, axes, slot);
    forward_butterfly<T, B, S>(pass, line, point, own);
    forward_butterfly<T, B, S>(pass, is_apart ? locate<B>(pass, axes, slot + B.lines / 2) : line,
                               mirror_point, mirror);

    Complex<T> root = entry<T>(pass.tables.spectrum, {point}) * middle.scale();
    if constexpr (is_apart) root = root * entry<T>(pass.tables.spectrum, {line.shift, S.point_step});
    scalar::unroll<S.radix>([&]<int R>() TW_LAMBDA {
      middle.pair(line, middle.template bin<B>(line, {point, R * S.point_step}),
                  root_of_point<R, S.radix>(root), own[R], mirror[S.radix - 1 - R]);
    });

    // The mirror goes first, since that of butterfly 0 is not wanted.
    inverse_butterfly(mirror);
    TW_UNROLL
    for (int r = 0; r < S.radix; ++r) mirror_points[r * S.offset_step] = mirror[r];
    inverse_butterfly(own);
    TW_UNROLL
    for (int r = 0; r < S.radix; ++r) own_points[r * S.offset_step] = own[r];
  }
}

}  // namespace tilewave::fft_kernel
