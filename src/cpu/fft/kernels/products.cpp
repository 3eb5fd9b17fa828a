// The pointwise steps of convolutions.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/fft/kernels/products.cpp"
#include <hwy/foreach_target.h>

#include "cpu/fft/kernels/loops.hpp"

TW_TARGET_BEGIN
namespace fft {
namespace {

template <class V, bool FromInterleaved, bool ToInterleaved, bool Permutes, bool Multiplies>
TW_INLINE void move_as(const Step<LaneOf<V>>& step, const std::byte* in, std::byte* out) {
  // The points of a panel are the inner loop, whose strides are too few to need the general loop's loads.
  const Loop points = step.inner;
  const Turn first{in, out};
  run_loop<FromInterleaved, ToInterleaved>(step.outer, first, [&](const Turn& panel) TW_LAMBDA {
    const auto* factors = static_cast<const std::complex<LaneOf<V>>*>(step.table);
    const auto* order = static_cast<const std::ptrdiff_t*>(step.second_table);
    for (std::int64_t i = 0; i < points.count; ++i) {
      Complex<V> point =
          load_point<V, FromInterleaved>(panel.in + (Permutes ? order[i] : i * points.in.step));
      if constexpr (Multiplies) point = in_register(point) * broadcast<V>(factors[i]);
      store_point<ToInterleaved>(point, panel.out + i * points.out.step);
    }
  });
}

template <class V, bool FromInterleaved, bool ToInterleaved>
void move(const Step<LaneOf<V>>& step, const std::byte* in, std::byte* out, LaneOf<V> /*scale*/) {
  if (step.second_table != nullptr) {
    if (step.table != nullptr) return move_as<V, FromInterleaved, ToInterleaved, true, true>(step, in, out);
    return move_as<V, FromInterleaved, ToInterleaved, true, false>(step, in, out);
  }
  if (step.table != nullptr) return move_as<V, FromInterleaved, ToInterleaved, false, true>(step, in, out);
  move_as<V, FromInterleaved, ToInterleaved, false, false>(step, in, out);
}

template <class V>
void rader_product(const Step<LaneOf<V>>& step, const std::byte* in, std::byte* out, LaneOf<V> /*scale*/) {
  const std::ptrdiff_t point = step.out_leg;
  const std::int64_t count = step.inner.count;
  const auto* factors = static_cast<const std::complex<LaneOf<V>>*>(step.table);
  for (std::ptrdiff_t panel = 0; panel < point; panel += point_bytes<V>) {
    std::byte* bin = out + panel;
    const Complex<V> sum = load_point<V>(bin);
    const Complex<V> first = load_point<V>(in + panel);
    store_point(first + sum, bin - point);
    store_point(sum * broadcast<V>(factors[0]) + first, bin);
    for (std::int64_t k = 1; k < count; ++k) {
      bin += point;
      store_point(in_register(load_point<V>(bin)) * broadcast<V>(factors[k]), bin);
    }
  }
}

struct RowProduct {
  const std::byte* in;
  const std::byte* factors;
  std::byte* out;

  template <class V>
  TW_INLINE Complex<V> get(std::ptrdiff_t at) const {
    return load_point<V, true>(in + at) * load_point<V, true>(factors + at);
  }
  template <class V>
  TW_INLINE void put(const Complex<V>& product, std::ptrdiff_t at) const {
    store_point<true>(product, out + at);
  }
};

template <class V>
void multiply_row(const std::byte* in, const std::complex<LaneOf<V>>* factors, std::int64_t count,
                  std::byte* out) {
  along_row<V>(RowProduct{in, reinterpret_cast<const std::byte*>(factors), out}, count);
}

}  // namespace

template <class V>
void add_products(KernelsOf<V>& kernels) {
  kernels.move = {move<V, false, false>, move<V, true, false>, move<V, false, true>};

  kernels.multiply_row = multiply_row<V>;
  kernels.rader_product = rader_product<V>;
}

#define TW_INSTANTIATE(V) template void add_products<V>(KernelsOf<V>&);
TW_FOR_EACH_PART(TW_INSTANTIATE, float)
TW_FOR_EACH_PART(TW_INSTANTIATE, double)

}  // namespace fft
TW_TARGET_END
