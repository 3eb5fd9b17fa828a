// The later stages of a transform, for every radix.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/fft/kernels/twiddled_stages.cpp"
#include <hwy/foreach_target.h>

#include "cpu/fft/kernels/loops.hpp"
#include "cpu/fft/kernels/streamed_dft.hpp"

TW_TARGET_BEGIN
namespace fft {
namespace {

template <class V, int Radix, bool ToInterleaved>
void twiddled_stage(const Step<LaneOf<V>>& step, const std::byte* in, std::byte* out, LaneOf<V> /*scale*/) {
  const std::ptrdiff_t in_leg = step.in_leg;
  const std::ptrdiff_t out_leg = step.out_leg;
  for_each_turn<false, ToInterleaved>(step, in, out, [&](const Turn& turn) TW_LAMBDA {
    const Legs from(turn.in, in_leg);
    const Legs to(turn.out, out_leg);
    const auto* twiddles = turn.items<std::complex<LaneOf<V>>>();
    streamed_dft<Radix, V>(
        [&](int r) TW_LAMBDA {
          if (r == 0) return load_point<V>(from[0]);
          // Larger butterflies have no registers to spare.
          if constexpr (Radix <= 6)
            return in_register(load_point<V>(from[r])) * broadcast<V>(twiddles[r - 1]);
          return load_point<V>(from[r]) * broadcast<V>(twiddles[r - 1]);
        },
        [&](int k, const Complex<V>& bin) TW_LAMBDA { store_point<ToInterleaved>(bin, to[k]); });
  });
}

}  // namespace

template <class V>
void add_twiddled_stages(KernelsOf<V>& kernels) {
  constexpr bool interleaving_matters = lanes_of<V> > 1;
  unroll<largest_cpu_radix + 1, 2>([&]<int Radix>() {
    kernels.twiddled_stage.split[Radix] = twiddled_stage<V, Radix, false>;
    kernels.twiddled_stage.to_interleaved[Radix] = twiddled_stage<V, Radix, interleaving_matters>;
  });
}

#define TW_INSTANTIATE(V) template void add_twiddled_stages<V>(KernelsOf<V>&);
TW_FOR_EACH_PART(TW_INSTANTIATE, float)
TW_FOR_EACH_PART(TW_INSTANTIATE, double)

}  // namespace fft
TW_TARGET_END
