// The forms for packs of the steps in math/lanes.hpp. Include it after hwy/foreach_target.h and before math/.
//
// The compiler spells a pack's arithmetic well. Highway supplies what it does not: changes of width, float16,
// and the instructions that have no operator.
#if defined(TILEWAVE_CPU_SIMD_PACK) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEWAVE_CPU_SIMD_PACK
#undef TILEWAVE_CPU_SIMD_PACK
#else
#define TILEWAVE_CPU_SIMD_PACK
#endif

#include <hwy/highway.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "cpu/simd/vector.hpp"
#include "math/lanes.hpp"

TW_TARGET_BEGIN

/// How many values of `bytes` bytes fill a register.
constexpr int lanes_of_size(int bytes) {
  return HWY_TARGET == HWY_SCALAR ? 1 : static_cast<int>(hn::MaxLanes(hn::ScalableTag<uint8_t>())) / bytes;
}

/// Highway's name for a lane type: its 64-bit integers may be `long`.
template <class T>
using HighwayLane =
    SelectType<Floating<T>, T,
               SelectType<Signed<T>, hwy::SignedFromSize<sizeof(T)>, hwy::UnsignedFromSize<sizeof(T)>>>;

template <class V>
using TagOf = hn::FixedTag<HighwayLane<Lane<V>>, lane_count<V>>;

template <class V>
TW_INLINE hn::Vec<TagOf<V>> to_highway(V x) {
  HighwayLane<Lane<V>> lanes[lane_count<V>];
  std::memcpy(lanes, &x, sizeof x);
  return hn::LoadU(TagOf<V>(), lanes);
}

template <class V>
TW_INLINE V from_highway(hn::Vec<TagOf<V>> vector) {
  HighwayLane<Lane<V>> lanes[lane_count<V>];
  hn::StoreU(vector, TagOf<V>(), lanes);
  V x;
  std::memcpy(&x, lanes, sizeof x);
  return x;
}

template <class T, Packed V>
TW_INLINE Like<T, V> convert(V x) {
  using From = Lane<V>;
  using Result = Like<T, V>;
  constexpr bool integers = Integral<From> && Integral<T>;
  if constexpr (std::is_same_v<From, T> || (integers && sizeof(T) == sizeof(From))) {
    return bit_cast<Result>(x);
  } else if constexpr (integers && sizeof(T) < sizeof(From)) {
    using Narrow = UnsignedLike<Result>;
    return bit_cast<Result>(
        from_highway<Narrow>(hn::TruncateTo(TagOf<Narrow>(), to_highway(bit_cast<UnsignedLike<V>>(x)))));
  } else if constexpr (sizeof(From) < 4 && (Floating<T> || sizeof(T) == 8)) {
    return convert<T>(convert<int>(x));
  } else if constexpr (integers) {
    using Wide = SelectType<Signed<From>, SignedLike<Result>, UnsignedLike<Result>>;
    return bit_cast<Result>(from_highway<Wide>(hn::PromoteTo(TagOf<Wide>(), to_highway(x))));
  } else if constexpr (Floating<T> && sizeof(T) > sizeof(From) && Signed<From>) {
    return from_highway<Result>(hn::PromoteTo(TagOf<Result>(), to_highway(x)));
  } else if constexpr (Floating<T> && sizeof(T) > sizeof(From)) {
    return convert<T>(bit_cast<SignedLike<V>>(x ^ 0x80000000)) + 0x1p31;
  } else if constexpr (Floating<T> && sizeof(T) == sizeof(From)) {
    return from_highway<Result>(hn::ConvertTo(TagOf<Result>(), to_highway(x)));
  } else {
    return __builtin_convertvector(x, Result);
  }
}

template <Packed Mask>
TW_INLINE bool any(Mask mask) {
  return !hn::AllFalse(TagOf<Mask>(), hn::MaskFromVec(to_highway(mask)));
}

// GCC 12 compares and blends instead if an operand is a constant.
#if HWY_ARCH_X86 && HWY_TARGET < HWY_EMU128
template <Packed V>
  requires Floating<V>
TW_INLINE V lesser(V a, V b) {
  return from_highway<V>(hn::Min(to_highway(a), to_highway(b)));
}

template <Packed V>
  requires Floating<V>
TW_INLINE V greater_of(V a, V b) {
  return from_highway<V>(hn::Max(to_highway(a), to_highway(b)));
}

template <Packed V, class T>
TW_INLINE V clamp(V x, T low, T high) {
  return lesser(splat<V>(high), greater_of(splat<V>(low), x));
}
#endif

/// Two masks as one with lanes of half the width.
template <Packed Mask>
TW_INLINE auto narrow_masks(Mask low, Mask high) {
  using Narrow = Pack<UnsignedOfSize<sizeof(Lane<Mask>) / 2>, 2 * lane_count<Mask>>;
#if HWY_TARGET == HWY_AVX2
  // Saturating keeps a mask of any width, in half the shuffles that picking lanes takes.
  return bit_cast<Narrow>(
      _mm256_permute4x64_epi64(_mm256_packs_epi16(bit_cast<__m256i>(low), bit_cast<__m256i>(high)), 0xD8));
#else
  return from_highway<Narrow>(
      ConcatEven(TagOf<Narrow>(), to_highway(bit_cast<Narrow>(high)), to_highway(bit_cast<Narrow>(low))));
#endif
}

// Highway's emulation of these, on the other targets, loses infinities and does not round.
#if HWY_TARGET <= HWY_AVX2 || (HWY_ARCH_ARM_A64 && HWY_TARGET < HWY_EMU128)
template <Packed V>
TW_INLINE Like<float, V> from_float16(V code) {
  using Float = Like<float, V>;
  const hn::Rebind<hwy::float16_t, TagOf<V>> halves;
  return from_highway<Float>(hn::PromoteTo(TagOf<Float>(), hn::BitCast(halves, to_highway(code))));
}

template <Packed V>
TW_INLINE Like<unsigned short, V> to_float16(V x) {
  using Code = Like<unsigned short, V>;
  const hn::Rebind<hwy::float16_t, TagOf<V>> halves;
  return from_highway<Code>(hn::BitCast(TagOf<Code>(), hn::DemoteTo(halves, to_highway(x))));
}
#endif

/// Reads a Stored of any number of lanes, at any alignment.
template <class V>
TW_INLINE V load_pack(const std::byte* address) {
  V x;
  if constexpr (ComplexValued<V> && lane_count<V> > 1) {
    using Part = decltype(x.re);
    hn::Vec<TagOf<Part>> re;
    hn::Vec<TagOf<Part>> im;
    hn::LoadInterleaved2(TagOf<Part>(), reinterpret_cast<const Lane<V>*>(address), re, im);
    x = {from_highway<Part>(re), from_highway<Part>(im)};
  } else {
    std::memcpy(&x, address, sizeof x);
  }
  return x;
}

template <class V>
TW_INLINE void store_pack(std::byte* address, V x) {
  if constexpr (ComplexValued<V> && lane_count<V> > 1) {
    hn::StoreInterleaved2(to_highway(x.re), to_highway(x.im), TagOf<decltype(x.re)>(),
                          reinterpret_cast<Lane<V>*>(address));
  } else {
    std::memcpy(address, &x, sizeof x);
  }
}

/// The same past the caches, where the pack's size and address allow. Other threads see it after
/// hwy::FlushStream.
template <class V>
TW_INLINE void stream_pack(std::byte* address, V x) {
  if constexpr (HWY_ARCH_X86 && Packed<V> && sizeof x >= 16) {
    using Words = Pack<unsigned, sizeof x / 4>;
    if (reinterpret_cast<std::uintptr_t>(address) % sizeof x == 0)
      return hn::Stream(to_highway(bit_cast<Words>(x)), TagOf<Words>(),
                        reinterpret_cast<std::uint32_t*>(address));
  }
  store_pack(address, x);
}

TW_TARGET_END

#endif
