// Collects the kernel sets that this processor can run.
#include <vector>

#include "core/lasting.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/fft/kernels/sets.cpp"
#include <hwy/foreach_target.h>

#include "cpu/fft/kernels/points.hpp"

TW_TARGET_BEGIN
namespace fft {

template <class V>
void add_set(std::vector<KernelsOf<V>>& sets) {
  auto& kernels = sets.emplace_back();
  kernels.lanes = lanes_of<V>;
  kernels.name = lanes_of<V> == 1 ? "scalar" : hwy::TargetName(HWY_TARGET);
  for (int lane = 0; lane < lanes_of<V>; ++lane) kernels.column_of_lane[lane] = column_of_lane<V>(lane);
  add_first_stages<V>(kernels);
  add_multiplied_stages<V>(kernels);
  add_twiddled_stages<V>(kernels);
  add_whole_butterfly<V>(kernels);
  add_whole_four_steps<V>(kernels);
  add_twists<V>(kernels);
  add_transpositions<V>(kernels);
  add_real_spectra<V>(kernels);
  add_products<V>(kernels);
  if constexpr (lanes_of<V> > 1) {
    add_column_stages<V>(kernels);
    add_row_stages<V>(kernels);
    add_real_runs<V>(kernels);
  }
}

template <class T>
void add_sets([[maybe_unused]] std::vector<Kernels<T>>& sets) {
#define TW_ADD_SET(V) add_set<V>(sets);
  TW_FOR_EACH_PART(TW_ADD_SET, T)
}

}  // namespace fft
TW_TARGET_END

#if HWY_ONCE
namespace tilewave::cpu::fft {

template <class T>
std::span<const Kernels<T>> available_kernels() {
  // Narrower sets are kept beside the widest, because a short transform cannot fill wide vectors.
  return lasting([] {
    using AddSets = void (*)(std::vector<Kernels<T>>&);
    const std::pair<std::int64_t, AddSets> targets[] = {{HWY_AVX3, HWY_CHOOSE_AVX3(fft::add_sets<T>)},
                                                        {HWY_AVX2, HWY_CHOOSE_AVX2(fft::add_sets<T>)},
                                                        {HWY_SSE4, HWY_CHOOSE_SSE4(fft::add_sets<T>)},
                                                        {HWY_NEON, HWY_CHOOSE_NEON(fft::add_sets<T>)}};
    const std::int64_t optional = hwy::SupportedTargets() & ~HWY_STATIC_TARGET;
    std::vector<Kernels<T>> found;
    for (const auto& [target, add] : targets) {
      if (add != nullptr && (optional & target) != 0) add(found);
    }
    HWY_STATIC_DISPATCH(fft::add_sets<T>)(found);
    return found;
  });
}

template std::span<const Kernels<float>> available_kernels();
template std::span<const Kernels<double>> available_kernels();

}  // namespace tilewave::cpu::fft
#endif
