// The first stage of a transform with a product before it, which hides behind its sums.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/fft/kernels/multiplied_stages.cpp"
#include <hwy/foreach_target.h>

#include "cpu/fft/kernels/loops.hpp"
#include "cpu/fft/kernels/streamed_dft.hpp"

TW_TARGET_BEGIN
namespace fft {
namespace {

template <class V, int Radix, bool ToInterleaved>
void multiplied_stage(const Step<LaneOf<V>>& step, const std::byte* in, std::byte* out, LaneOf<V> /*scale*/) {
  const std::ptrdiff_t out_leg = step.out_leg;
  for_each_turn<false, ToInterleaved>(step, in, out, [&](const Turn& turn) TW_LAMBDA {
    const Legs to(turn.out, out_leg);
    streamed_dft<Radix, V>(
        [&](int r) TW_LAMBDA {
          return load_point<V>(turn.in + turn.items<std::ptrdiff_t>()[r]) *
                 in_register(load_point<V>(turn.second_table + r * point_bytes<V>));
        },
        [&](int k, const Complex<V>& bin) TW_LAMBDA { store_point<ToInterleaved>(bin, to[k]); });
  });
}

}  // namespace

template <class V>
void add_multiplied_stages(KernelsOf<V>& kernels) {
  constexpr bool interleaving_matters = lanes_of<V> > 1;
  unroll<largest_cpu_radix + 1, 1>([&]<int Radix>() {
    kernels.multiplied_first_stage.split[Radix] = multiplied_stage<V, Radix, false>;
    kernels.multiplied_first_stage.to_interleaved[Radix] = multiplied_stage<V, Radix, interleaving_matters>;
  });
}

#define TW_INSTANTIATE(V) template void add_multiplied_stages<V>(KernelsOf<V>&);
TW_FOR_EACH_PART(TW_INSTANTIATE, float)
TW_FOR_EACH_PART(TW_INSTANTIATE, double)

}  // namespace fft
TW_TARGET_END
