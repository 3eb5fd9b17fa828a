// What the kernels share: reading the factors, and going through the depth.
#if defined(TILEWAVE_CPU_MATMUL_KERNELS_LOOPS) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEWAVE_CPU_MATMUL_KERNELS_LOOPS
#undef TILEWAVE_CPU_MATMUL_KERNELS_LOOPS
#else
#define TILEWAVE_CPU_MATMUL_KERNELS_LOOPS
#endif

#include "cpu/matmul/microkernels.hpp"
#include "cpu/simd/pack_primitives.hpp"
#include "cpu/simd/registers.hpp"
#include "math/cast.hpp"

TW_TARGET_BEGIN
namespace matmul {

using namespace cpu::matmul;

template <class T>
constexpr int line_elements = 64 / sizeof(T);

/// Calls `visit(i, address)` for `Count` addresses that are `stride` bytes apart, in threes that share a
/// base.
template <int Count, class T, class Visit>
TW_INLINE void for_each_line(const T* first, std::int64_t stride, const Visit& visit) {
  const auto* base = reinterpret_cast<const std::byte*>(first);
  TW_UNROLL
  for (int i = 0; i < Count; ++i) {
    if (i > 0 && i % 3 == 0) base = opaque(opaque(base + 2 * stride) + stride);
    visit(i, reinterpret_cast<const T*>(base + i % 3 * stride));
  }
}

/// An element of b.
template <DType B>
using Element = std::conditional_t<B == DType::float64, double,
                                   std::conditional_t<B == DType::float32, float, std::uint16_t>>;

/// Loads a vector of b as sums. If it `Masks`, that is of the first `count` elements.
template <DType B, bool Masks = false, class D>
TW_INLINE hn::Vec<D> load_b(D /*d*/, const Element<B>* address, std::int64_t count = 0) {
  const hn::Rebind<Element<B>, D> stored;
  const auto elements =
      Masks ? hn::MaskedLoad(hn::FirstN(stored, count), stored, address) : hn::LoadU(stored, address);
  if constexpr (size_of(B) == 2) {
    constexpr int lanes = hn::MaxLanes(D());
    const auto widened =
        CastStep<DType::float32, B>::apply(from_highway<Pack<unsigned short, lanes>>(elements));
    return to_highway(widened);
  } else {
    return elements;
  }
}

/// Calls `step()` `count` times, and lets the lookahead fetch its share before each `Turn` of them. Longer
/// turns ask for so many lines at once that the core stalls.
template <int Turn, class Step>
TW_INLINE void repeat(std::int64_t count, Lookahead& lookahead, std::int64_t work, const Step& step) {
  while (count > 0) {
    std::int64_t steps = count;
    if (lookahead.is_busy()) {
      if (steps >= 2 * Turn) steps = Turn;
      lookahead.advance(steps * work);
    }
    steps = opaque(steps);
    count -= steps;
    do step();
    while (--steps != 0);
  }
}

}  // namespace matmul
TW_TARGET_END

#endif
