// A short row as one butterfly, whose bins are spread over the lanes.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/fft/kernels/whole_butterfly.cpp"
#include <hwy/foreach_target.h>

#include "cpu/fft/kernels/loops.hpp"

TW_TARGET_BEGIN
namespace fft {
namespace {

/// Mirrored points share their cosines and sines, and so do mirrored bins.
template <class V>
class MirroredSums {
  using T = LaneOf<V>;
  static constexpr int lanes = lanes_of<V>;

 public:
  TW_INLINE MirroredSums(const std::byte* row, std::int64_t length, T scale)
      : length_(length), pairs_(length / 2), first_(load_point<T>(row) * scale) {
    for (std::int64_t next = 1; next <= pairs_; next += lanes) {
      const std::int64_t index = std::min(next, pairs_ + 1 - lanes);
      const Complex<V> point = load_point<V, true>(row + index * point_bytes<T>);
      const Complex<V> mirror = reversed(load_point<V, true>(row + mirrors(index)));
      store_point<true>((point + mirror) * V(scale), sums_ + (index - 1) * point_bytes<T>);
      store_point<true>((point - mirror) * V(scale), differences_ + (index - 1) * point_bytes<T>);
    }
  }

  /// Writes `Count` vectors of bins from `next` on, and their mirrors. Bin 0 has none.
  template <int Count>
  TW_INLINE void write_bins(std::int64_t next, const std::byte* roots, std::byte* row) const {
    Complex<V> even[Count];
    Complex<V> odd[Count];
    TW_UNROLL
    for (int i = 0; i < Count; ++i) {
      even[i] = {V(first_.re), V(first_.im)};
      odd[i] = {V(0), V(0)};
    }
    const std::ptrdiff_t table_row = pairs_ * point_bytes<V>;
    for (std::ptrdiff_t at = 0; at < pairs_ * point_bytes<T>; at += point_bytes<T>, roots += point_bytes<V>) {
      const Complex<T> sum = load_point<T>(sums_ + at);
      const Complex<T> difference = load_point<T>(differences_ + at);
      TW_UNROLL
      for (int i = 0; i < Count; ++i) {
        const Complex<V> root = in_register(load_point<V>(roots + i * table_row));
        even[i] = scale_add(Complex<V>{V(sum.re), V(sum.im)}, root.re, even[i]);
        odd[i] = scale_add(Complex<V>{V(difference.re), V(difference.im)}, root.im, odd[i]);
      }
    }
    TW_UNROLL
    for (int i = 0; i < Count; ++i) {
      const std::int64_t bin = std::min(next + i * lanes, pairs_ + 1 - lanes);
      const Complex<V> mirrored = reversed(Complex<V>{even[i].re + odd[i].im, even[i].im - odd[i].re});
      if (bin == 0) {
        alignas(64) std::byte points[point_bytes<V>];
        store_point<true>(mirrored, points);
        std::memcpy(row + mirrors(0), points, point_bytes<V> - point_bytes<T>);
      } else {
        store_point<true>(mirrored, row + mirrors(bin));
      }
      store_point<true>(Complex<V>{even[i].re - odd[i].im, even[i].im + odd[i].re},
                        row + bin * point_bytes<T>);
    }
  }

 private:
  /// Where the mirrors of a vector of points begin.
  TW_INLINE std::ptrdiff_t mirrors(std::int64_t index) const {
    return (length_ - index - (lanes - 1)) * point_bytes<T>;
  }

  std::int64_t length_;
  std::int64_t pairs_;
  Complex<T> first_;
  alignas(64) std::byte sums_[longest_whole_butterfly / 2 * point_bytes<T>];
  alignas(64) std::byte differences_[longest_whole_butterfly / 2 * point_bytes<T>];
};

template <class V>
void whole_butterfly(const Step<LaneOf<V>>& step, const std::byte* in, std::byte* out, LaneOf<V> scale) {
  constexpr int lanes = lanes_of<V>;
  const std::int64_t length = step.in_leg;
  const std::int64_t bins = length / 2 + 1;
  for_each_turn<false, false>(step, in, out, [&](const Turn& turn) TW_LAMBDA {
    const MirroredSums<V> sums(turn.in, length, scale);
    // Two vectors at a time are enough independent sums to keep the multipliers busy.
    for (std::int64_t next = 0; next < bins; next += 2 * lanes) {
      const std::byte* roots = turn.table + next / lanes * (length / 2) * point_bytes<V>;
      if (next + lanes < bins) {
        sums.template write_bins<2>(next, roots, turn.out);
      } else {
        sums.template write_bins<1>(next, roots, turn.out);
      }
    }
  });
}

}  // namespace

template <class V>
void add_whole_butterfly(KernelsOf<V>& kernels) {
  kernels.whole_butterfly = whole_butterfly<V>;
}

#define TW_INSTANTIATE(V) template void add_whole_butterfly<V>(KernelsOf<V>&);
TW_FOR_EACH_PART(TW_INSTANTIATE, float)
TW_FOR_EACH_PART(TW_INSTANTIATE, double)

}  // namespace fft
TW_TARGET_END
