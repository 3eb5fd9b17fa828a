// Rows, and real columns, that are one butterfly each, as many at a time as a vector has points.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/fft/kernels/row_stages.cpp"
#include <hwy/foreach_target.h>

#include "cpu/fft/kernels/interleaved_dft.hpp"
#include "cpu/fft/kernels/runs.hpp"

TW_TARGET_BEGIN
namespace fft {
namespace {

/// Each half of a vector has rows of its own, so that loads and stores do the dearest step of a
/// transposition.
template <class V>
constexpr int half_side = std::max(1, side_of<V> / 2);

template <class V, int Length>
TW_INLINE void load_rows(const std::byte* in, const std::ptrdiff_t* offsets, V (&x)[Length]) {
  constexpr int side = half_side<V>;
  unroll<ceil_div(Length, side)>([&]<int Square>() TW_LAMBDA {
    constexpr int count = std::min(side, Length - Square * side);
    const std::byte* first = in + Square * side * point_bytes<LaneOf<V>>;
    V square[side];
    TW_UNROLL
    for (int row = 0; row < side; ++row) {
      if constexpr (side_of<V> == 1) {
        square[row] = load<V>(first);
      } else {
        square[row] =
            Combine(typename V::Tag(), load_first<count, HalfOf<V>>(first + offsets[side + row]).raw,
                    load_first<count, HalfOf<V>>(first + (row == 0 ? 0 : offsets[row])).raw);
      }
    }
    collect_columns<side / 2>(square);
    TW_UNROLL
    for (int i = 0; i < count; ++i) x[Square * side + i] = square[i];
  });
}

template <class V, int Length>
TW_INLINE void store_rows(const V (&x)[Length], std::byte* out, const std::ptrdiff_t* offsets) {
  std::byte* rows[side_of<V>];
  TW_UNROLL
  for (int row = 0; row < side_of<V>; ++row) rows[row] = out + (row == 0 ? 0 : offsets[row]);
  for_each_turned<half_side<V>>(x, [&]<int Count>(int row, std::ptrdiff_t offset, V points) TW_LAMBDA {
    if constexpr (side_of<V> == 1) {
      store(points, rows[0] + offset);
    } else {
      store_first<Count>(HalfOf<V>(LowerHalf(points.raw)), rows[row] + offset);
      store_first<Count>(HalfOf<V>(UpperHalf(typename HalfOf<V>::Tag(), points.raw)),
                         rows[half_side<V> + row] + offset);
    }
  });
}

/// Between the bins of a real row of 2 * Half samples and those of its pairs.
template <bool Inverse, int Half, class V>
TW_INLINE void untangle_bins(const V* in, V* out) {
  constexpr Precise scale = Inverse ? 1 : 0.5;
  unroll<(Half + 1) / 2, 1>([&]<int K>() TW_LAMBDA {
    constexpr Root w = directed_root<Inverse>(2 * K + Half, 4 * Half);
    untangle_points(in[K], in[Half - K], V(scale), {V(scale * w.re), alternating<V>(-scale * w.im)}, out[K],
                    out[Half - K]);
  });
  if constexpr (Half % 2 == 0) out[Half / 2] = in[Half / 2] * alternating<V>(2 * scale);
}

/// From pairs of samples to bins, or back. The pairs serve as scratch.
template <class V, int Half>
TW_INLINE void real_dft(V (&pairs)[Half], V (&bins)[Half + 1]) {
  interleaved_dft<false>(pairs);
  const V other = exchanged(pairs[0]);
  bins[0] = real_parts(pairs[0] + other);
  bins[Half] = real_parts(pairs[0] - other);
  untangle_bins<false, Half>(pairs, bins);
}

template <class V, int Half>
TW_INLINE void real_dft(V (&bins)[Half + 1], V (&pairs)[Half]) {
  pairs[0] = shuffle<pick_real_parts<V>>(bins[0] + bins[Half], bins[0] - bins[Half]);
  untangle_bins<true, Half>(bins, pairs);
  interleaved_dft<true>(pairs);
}

template <class V, int Radix, Kind Transform>
void row_stage(const Step<LaneOf<V>>& step, const std::byte* in, std::byte* out, LaneOf<V> scale) {
  for_each_run(step, in, out, [&](Turn turn) TW_LAMBDA {
    std::int64_t left = step.inner.count;
    do {
      const RowOffsets* offsets = turn.items<RowOffsets>() + (left < side_of<V> ? 1 : 0);
      V x[Radix + (Transform == Kind::irfft ? 1 : 0)];
      V y[Radix + (Transform == Kind::rfft ? 1 : 0)];
      load_rows(turn.in, offsets->in, x);
      if constexpr (Transform != Kind::fft) {
        real_dft(x, y);
      } else {
        interleaved_dft<false>(x);
        TW_UNROLL
        for (int k = 0; k < Radix; ++k) y[k] = x[k];
        if (step.in_leg < 0) {
          TW_UNROLL
          for (int k = 1; k < Radix; ++k) y[k] = x[Radix - k];
        }
      }
      scale_all(y, scale);
      store_rows(y, turn.out, offsets->out);
      turn.in += side_of<V> * step.inner.in.step;
      turn.out += side_of<V> * step.inner.out.step;
    } while ((left -= side_of<V>) > 0);
  });
}

template <class V>
constexpr int pick_zipped(int lane) {
  return lane % 2 * lanes_of<V> + lane / 2;
}

template <class V, int Part>
constexpr int pick_part(int lane) {
  return lane % side_of<V> * 2 + Part;
}

template <class V, int Half, bool Inverse>
void real_column_stage(const Step<LaneOf<V>>& step, const std::byte* in, std::byte* out, LaneOf<V> scale) {
  constexpr std::ptrdiff_t size = sizeof(LaneOf<V>);
  for_each_run(step, in, out, [&](const Turn& turn) TW_LAMBDA {
    for (std::int64_t done = 0; done < step.inner.count; done += side_of<V>) {
      const std::int64_t count = std::min<std::int64_t>(side_of<V>, step.inner.count - done);
      const Legs from(turn.in + done * (Inverse ? 2 : 1) * size, step.in_leg);
      const Legs to(turn.out + done * (Inverse ? 1 : 2) * size, step.out_leg);
      V pairs[Half];
      V bins[Half + 1];
      if constexpr (Inverse) {
        TW_UNROLL
        for (int k = 0; k <= Half; ++k) bins[k] = load_up_to<V>(from[k], 2 * count);
        real_dft(bins, pairs);
        scale_all(pairs, scale);
        V samples[2 * Half];
        TW_UNROLL
        for (int i = 0; i < Half; ++i) {
          samples[2 * i] = shuffle<pick_part<V, 0>>(pairs[i], pairs[i]);
          samples[2 * i + 1] = shuffle<pick_part<V, 1>>(pairs[i], pairs[i]);
        }
        store_some<1>(samples, to, count);
      } else {
        TW_UNROLL
        for (int i = 0; i < Half; ++i) {
          pairs[i] = shuffle<pick_zipped<V>>(load_some<1, V>(from[2 * i], count),
                                             load_some<1, V>(from[2 * i + 1], count));
        }
        real_dft(pairs, bins);
        scale_all(bins, scale);
        store_up_to<2>(bins, to, 2 * count);
      }
    }
  });
}

}  // namespace

template <class V>
void add_row_stages(KernelsOf<V>& kernels) {
  unroll<longest_row_stage + 1, 2>([&]<int Radix>() {
    const auto of = [&](Kind kind) -> auto& {
      return kernels.interleaved.row_stage[static_cast<int>(kind)][Radix];
    };
    if constexpr (has_row_stage(Radix, false, sizeof(V)))
      of(Kind::fft) = of(Kind::ifft) = row_stage<V, Radix, Kind::fft>;
    if constexpr (has_row_stage(Radix, true, sizeof(V))) {
      of(Kind::rfft) = row_stage<V, Radix, Kind::rfft>;
      of(Kind::irfft) = row_stage<V, Radix, Kind::irfft>;
    }
    if constexpr (Radix <= longest_real_column_stage) {
      kernels.interleaved.real_column_stage[Radix] = {real_column_stage<V, Radix, false>,
                                                      real_column_stage<V, Radix, true>};
    }
  });
}

#define TW_INSTANTIATE(V) template void add_row_stages<V>(KernelsOf<V>&);
TW_FOR_VECTOR_PART(TW_INSTANTIATE, float)
TW_FOR_VECTOR_PART(TW_INSTANTIATE, double)

}  // namespace fft
TW_TARGET_END
