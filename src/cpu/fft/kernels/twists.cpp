// The transposition and the twiddles between the two passes of a four-step.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/fft/kernels/twists.cpp"
#include <hwy/foreach_target.h>

#include "cpu/fft/kernels/interleaved_dft.hpp"
#include "cpu/fft/kernels/loops.hpp"

TW_TARGET_BEGIN
namespace fft {
namespace {

/// Calls `put(point, value)` for each transposed point of a square tile.
template <class V, class Put>
TW_INLINE void transpose_tile(const Legs<const std::byte>& from, const Put& put) {
  const auto row = [&](int lane) TW_LAMBDA { return from[column_of_lane<V>(lane)]; };
  TW_UNROLL
  for (int slice = 0; slice < slice_count<V>; ++slice) {
    V re[slice_size<V>];
    V im[slice_size<V>];
    load_transposed(row, 0, slice, re);
    load_transposed(row, vector_bytes<V>, slice, im);
    TW_UNROLL
    for (int i = 0; i < slice_size<V>; ++i)
      put(column_of_lane<V>(slice * slice_size<V> + i), Complex<V>{re[i], im[i]});
  }
}

template <class V>
void twist(const Step<LaneOf<V>>& step, const std::byte* in, std::byte* out, LaneOf<V> scale) {
  const V factor(step.scales ? scale : 1);
  const std::ptrdiff_t in_leg = step.in_leg;
  const std::ptrdiff_t out_leg = step.out_leg;
  for_each_turn<true, true>(step, in, out, [&](const Turn& turn) TW_LAMBDA {
    const Legs to(turn.out, out_leg);
    const Complex<V> first = load_point<V>(turn.table) * factor;
    transpose_tile<V>({turn.in, in_leg}, [&](int point, const Complex<V>& value) TW_LAMBDA {
      Complex<V> twiddle = first;
      if (point > 0) twiddle = first * in_register(load_point<V>(turn.second_table + point * point_bytes<V>));
      store_point(value * twiddle, to[point]);
    });
  });
}

template <class V>
struct Transposition {
  template <class Scale>
  static TW_INLINE void tile(const Turn& turn, std::ptrdiff_t in_leg, std::ptrdiff_t out_leg,
                             const Scale& scaled) {
    const Legs to(turn.out, out_leg);
    transpose_tile<V>({turn.in, in_leg}, [&](int point, const Complex<V>& value)
                                             TW_LAMBDA { store_point(scaled(value), to[point]); });
  }
};

/// Transposing interleaved points separates their parts for free.
template <class V, int Radix, bool Inverse>
struct FusedFirstPass {
  template <class Scale>
  static TW_INLINE void tile(const Turn& turn, std::ptrdiff_t in_leg, std::ptrdiff_t out_leg,
                             const Scale& scaled) {
    constexpr int lanes = lanes_of<V>;
    const Legs from(turn.in, in_leg);
    V x[Radix];
    TW_UNROLL
    for (int r = 0; r < Radix; ++r) x[r] = load<V>(from[r]);
    interleaved_dft<Inverse>(x);
    TW_UNROLL
    for (int panel = 0; panel < Radix / lanes; ++panel) {
      V parts[lanes];
      TW_UNROLL
      for (int lane = 0; lane < lanes; ++lane) parts[lane] = x[panel * lanes + column_of_lane<V>(lane)];
      transpose(parts);
      TW_UNROLL
      for (int point = 0; point < lanes / 2; ++point) {
        store_point(scaled(Complex<V>{parts[2 * point], parts[2 * point + 1]}),
                    turn.out + panel * out_leg + point * point_bytes<V>);
      }
    }
  }
};

template <class V, class Tiles>
void scaled_tiles(const Step<LaneOf<V>>& step, const std::byte* in, std::byte* out, LaneOf<V> scale) {
  const std::ptrdiff_t in_leg = step.in_leg;
  const std::ptrdiff_t out_leg = step.out_leg;
  const auto run = [&](const auto& scaled) TW_LAMBDA {
    for_each_turn<true, true>(
        step, in, out, [&](const Turn& turn) TW_LAMBDA { Tiles::tile(turn, in_leg, out_leg, scaled); });
  };
  if (step.scales && scale != 1)
    return run([&](const Complex<V>& point) TW_LAMBDA { return point * V(scale); });
  run([](const Complex<V>& point) TW_LAMBDA { return point; });
}

}  // namespace

template <class V>
void add_twists(KernelsOf<V>& kernels) {
  kernels.twist = twist<V>;
  kernels.transposition = scaled_tiles<V, Transposition<V>>;
  unroll<largest_cpu_radix + 1>([&]<int Radix>() {
    if constexpr (fuses_first_pass(Radix, lanes_of<V>)) {
      kernels.fused_first_pass[0][Radix] = scaled_tiles<V, FusedFirstPass<V, Radix, false>>;
      kernels.fused_first_pass[1][Radix] = scaled_tiles<V, FusedFirstPass<V, Radix, true>>;
    }
  });
}

#define TW_INSTANTIATE(V) template void add_twists<V>(KernelsOf<V>&);
TW_FOR_EACH_PART(TW_INSTANTIATE, float)
TW_FOR_EACH_PART(TW_INSTANTIATE, double)

}  // namespace fft
TW_TARGET_END
