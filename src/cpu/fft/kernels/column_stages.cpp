// Butterflies down the columns of interleaved points, for every radix.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/fft/kernels/column_stages.cpp"
#include <hwy/foreach_target.h>

#include "cpu/fft/kernels/interleaved_dft.hpp"
#include "cpu/fft/kernels/runs.hpp"

TW_TARGET_BEGIN
namespace fft {
namespace {

/// Reading all points but the first in reverse order makes a transform inverse.
template <class V, int Radix>
TW_INLINE void transform_columns(const std::byte* in, std::ptrdiff_t leg, std::int64_t columns,
                                 V (&x)[Radix]) {
  const Legs legs(leg < 0 ? in - (Radix - 1) * leg : in + leg, leg);
  const auto from = [&](int r) TW_LAMBDA { return r == 0 ? in : legs[r - 1]; };
  if (side_of<V> == 1 || columns >= side_of<V>) {
    TW_UNROLL
    for (int r = 0; r < Radix; ++r) x[r] = load<V>(from(r));
  } else {
    TW_UNROLL
    for (int r = 0; r < Radix; ++r) x[r] = load_some<2, V>(from(r), 2 * columns);
  }
  interleaved_dft<false>(x);
}

template <class V, int Radix>
void column_stage(const Step<LaneOf<V>>& step, const std::byte* in, std::byte* out, LaneOf<V> scale) {
  for_each_run(step, in, out, [&](Turn turn) TW_LAMBDA {
    std::int64_t left = step.inner.count;
    do {
      V x[Radix];
      transform_columns(turn.in, step.in_leg, left, x);
      if (turn.table == nullptr) {
        scale_all(x, scale);
      } else {
        TW_UNROLL
        for (int k = 1; k < Radix; ++k)
          x[k] = multiplied(x[k], load_factor<V>(turn.table + (k - 1) * 4 * sizeof(LaneOf<V>)));
      }
      store_up_to<2>(x, Legs(turn.out, step.out_leg), turn.table != nullptr ? lanes_of<V> : 2 * left);
      turn.in += vector_bytes<V>;
      turn.out += vector_bytes<V>;
    } while ((left -= side_of<V>) > 0);
  });
}

template <class V, int Radix>
void turning_stage(const Step<LaneOf<V>>& step, const std::byte* in, std::byte* out, LaneOf<V> /*scale*/) {
  constexpr std::ptrdiff_t pitch = ceil_div(Radix, side_of<V>) * vector_bytes<V>;
  for_each_run(step, in, out, [&](Turn turn) TW_LAMBDA {
    std::int64_t left = step.inner.count;
    do {
      V x[Radix];
      transform_columns(turn.in, step.in_leg, left, x);
      TW_UNROLL
      for (int k = 1; k < Radix; ++k)
        x[k] = multiplied(x[k], load_point<V>(turn.table + (k - 1) * point_bytes<V>));
      for_each_turned<side_of<V>>(x, [&]<int Count>(int row, std::ptrdiff_t offset, V points)
                                         TW_LAMBDA { store(points, turn.out + row * pitch + offset); });
      turn.in += vector_bytes<V>;
      turn.out += side_of<V> * pitch;
      turn.table += (Radix - 1) * point_bytes<V>;
    } while ((left -= side_of<V>) > 0);
  });
}

}  // namespace

template <class V>
void add_column_stages(KernelsOf<V>& kernels) {
  unroll<largest_cpu_radix + 1, 2>([&]<int Radix>() {
    kernels.interleaved.column_stage[Radix] = column_stage<V, Radix>;
    kernels.interleaved.turning_stage[Radix] = turning_stage<V, Radix>;
  });
}

#define TW_INSTANTIATE(V) template void add_column_stages<V>(KernelsOf<V>&);
TW_FOR_VECTOR_PART(TW_INSTANTIATE, float)
TW_FOR_VECTOR_PART(TW_INSTANTIATE, double)

}  // namespace fft
TW_TARGET_END
