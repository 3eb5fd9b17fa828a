// Loading, storing and transposing vector points, for Highway's vectors and for plain scalars.
#if defined(TILEWAVE_CPU_FFT_KERNELS_POINTS) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEWAVE_CPU_FFT_KERNELS_POINTS
#undef TILEWAVE_CPU_FFT_KERNELS_POINTS
#else
#define TILEWAVE_CPU_FFT_KERNELS_POINTS
#endif

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "cpu/fft/kernels.hpp"
#include "cpu/simd/registers.hpp"
#include "math/complex.hpp"
#include "math/unroll.hpp"

// The part types that this target compiles kernels for. Scalars need no more than one target, and emulated
// vectors would be slower than they are.
#undef TW_FOR_VECTOR_PART
#undef TW_FOR_SCALAR_PART
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
#define TW_FOR_VECTOR_PART(MACRO, T)
#else
#define TW_FOR_VECTOR_PART(MACRO, T) MACRO(Vector<hn::ScalableTag<T>>)
#endif
#if HWY_TARGET == HWY_STATIC_TARGET
#define TW_FOR_SCALAR_PART(MACRO, T) MACRO(T)
#else
#define TW_FOR_SCALAR_PART(MACRO, T)
#endif
#define TW_FOR_EACH_PART(MACRO, T) TW_FOR_VECTOR_PART(MACRO, T) TW_FOR_SCALAR_PART(MACRO, T)

TW_TARGET_BEGIN
namespace fft {

using namespace cpu::fft;

template <class V>
struct PartTraits {
  using Lane = V;
  static constexpr int lanes = 1;
};
template <class D>
struct PartTraits<Vector<D>> {
  using Lane = hn::TFromD<D>;
  static constexpr int lanes = Vector<D>::lanes;
};

template <class V>
using LaneOf = typename PartTraits<V>::Lane;
template <class V>
inline constexpr int lanes_of = PartTraits<V>::lanes;
template <class V>
using KernelsOf = Kernels<LaneOf<V>>;
template <class V>
inline constexpr std::ptrdiff_t vector_bytes = sizeof(V);
template <class V>
inline constexpr std::ptrdiff_t point_bytes = 2 * sizeof(V);

// Each source file fills in its own part of a kernel set.
template <class V>
void add_first_stages(KernelsOf<V>& kernels);
template <class V>
void add_multiplied_stages(KernelsOf<V>& kernels);
template <class V>
void add_twiddled_stages(KernelsOf<V>& kernels);
template <class V>
void add_whole_butterfly(KernelsOf<V>& kernels);
template <class V>
void add_whole_four_steps(KernelsOf<V>& kernels);
template <class V>
void add_twists(KernelsOf<V>& kernels);
template <class V>
void add_transpositions(KernelsOf<V>& kernels);
template <class V>
void add_real_spectra(KernelsOf<V>& kernels);
template <class V>
void add_products(KernelsOf<V>& kernels);
template <class V>
void add_column_stages(KernelsOf<V>& kernels);
template <class V>
void add_row_stages(KernelsOf<V>& kernels);
template <class V>
void add_real_runs(KernelsOf<V>& kernels);

template <class V>
TW_INLINE V load(const std::byte* from) {
  if constexpr (lanes_of<V> == 1) {
    V value;
    std::memcpy(&value, from, sizeof value);
    return value;
  } else {
    return hn::LoadU(typename V::Tag(), reinterpret_cast<const LaneOf<V>*>(from));
  }
}

template <class V>
TW_INLINE void store(V value, std::byte* to) {
  if constexpr (lanes_of<V> == 1) {
    std::memcpy(to, &value, sizeof value);
  } else {
    hn::StoreU(value.raw, typename V::Tag(), reinterpret_cast<LaneOf<V>*>(to));
  }
}

template <auto Pick, class V, int... Lanes>
TW_INLINE V shuffle(V a, V b, std::integer_sequence<int, Lanes...> /*lanes*/) {
#if __has_builtin(__builtin_shufflevector)
  a.raw.raw = __builtin_shufflevector(a.raw.raw, b.raw.raw, Pick(Lanes)...);
#else
  a.raw.raw = __builtin_shuffle(a.raw.raw, b.raw.raw, decltype(a.raw.raw < b.raw.raw){Pick(Lanes)...});
#endif
  return a;
}

/// Lane i of the result is lane Pick(i) of a followed by b. Highway names few of the two-source shuffles that
/// take one instruction, whereas the compiler finds them all.
template <auto Pick, class V>
TW_INLINE V shuffle(V a, V b) {
  if constexpr (lanes_of<V> == 1) {
    return Pick(0) == 0 ? a : b;
  } else {
    return shuffle<Pick>(a, b, std::make_integer_sequence<int, lanes_of<V>>());
  }
}

/// 256-bit shuffles are cheap only within 128-bit blocks, which leaves the middle quarters exchanged.
template <class V>
constexpr int column_of_lane(int lane) {
  if (sizeof(V) != 32) return lane;
  constexpr int quarter = std::max(1, lanes_of<V> / 4);
  const int index = lane / quarter;
  return index == 1 ? lane + quarter : index == 2 ? lane - quarter : lane;
}

/// Which column a lane holds: its own, or the one that is cheapest to load.
enum class LaneOrder : std::uint8_t { natural, cheapest };

template <class V, int Part>
constexpr int pick_part(int lane) {
  return 2 * column_of_lane<V>(lane) + Part;
}

template <class V, int Half>
constexpr int pick_interleaved(int lane) {
  const int scalar = Half * lanes_of<V> + lane;
  return scalar % 2 * lanes_of<V> + column_of_lane<V>(scalar / 2);
}

template <class V, int Half>
constexpr int pick_halves(int lane) {
  constexpr int half = lanes_of<V> / 2;
  return lane / half * lanes_of<V> + Half * half + lane % half;
}

/// Exchanges the middle quarters of interleaved points, if that is what makes the cheapest order the natural
/// one.
template <LaneOrder Order, class V>
TW_INLINE void reorder(V& first, V& second) {
  if constexpr (Order == LaneOrder::natural && sizeof(V) == 32) {
    const V lower = shuffle<pick_halves<V, 0>>(first, second);
    second = shuffle<pick_halves<V, 1>>(first, second);
    first = lower;
  }
}

template <class V, bool Interleaved = false, LaneOrder Order = LaneOrder::cheapest>
TW_INLINE Complex<V> load_point(const std::byte* from) {
  V first = load<V>(from);
  V second = load<V>(from + vector_bytes<V>);
  if constexpr (Interleaved) {
    reorder<Order>(first, second);
    return {shuffle<pick_part<V, 0>>(first, second), shuffle<pick_part<V, 1>>(first, second)};
  } else {
    return {first, second};
  }
}

template <bool Interleaved = false, LaneOrder Order = LaneOrder::cheapest, class V>
TW_INLINE void store_point(const Complex<V>& point, std::byte* to) {
  if constexpr (Interleaved) {
    V first = shuffle<pick_interleaved<V, 0>>(point.re, point.im);
    V second = shuffle<pick_interleaved<V, 1>>(point.re, point.im);
    reorder<Order>(first, second);
    store(first, to);
    store(second, to + vector_bytes<V>);
  } else {
    store(point.re, to);
    store(point.im, to + vector_bytes<V>);
  }
}

template <class V>
TW_INLINE Complex<V> broadcast(const std::complex<LaneOf<V>>& value) {
  return {V(value.real()), V(value.imag())};
}

template <class V>
constexpr int pick_reversed(int lane) {
  return lanes_of<V> - 1 - lane;
}

template <class V>
TW_INLINE Complex<V> reversed(const Complex<V>& a) {
  return {shuffle<pick_reversed<V>>(a.re, a.re), shuffle<pick_reversed<V>>(a.im, a.im)};
}

/// One step of a transposition: pieces of `Piece` lanes from a and b alternate within groups of lanes. The
/// groups are 128-bit blocks while the pieces are smaller, as in the processor's own instructions.
template <class V, int Count, int Piece, int Half>
constexpr int pick_pieces(int lane) {
  constexpr int group = std::max(2 * Piece, std::min<int>(Count, 16 / sizeof(LaneOf<V>)));
  const int piece = lane % group / Piece;
  return piece % 2 * lanes_of<V> + lane / group * group + Half * group / 2 + piece / 2 * Piece + lane % Piece;
}

/// Transposes each square of Count lanes in Count vectors.
template <int Piece = 1, class V, int Count>
TW_INLINE void transpose(V (&vectors)[Count]) {
  if constexpr (Piece < Count) {
    // The first step in a block of four lanes settles the upper bit of the column, and the second the lower.
    constexpr bool crossed = Count >= 4 && sizeof(LaneOf<V>) == 4 && Piece == 2;
    V before[Count];
    TW_UNROLL
    for (int i = 0; i < Count; ++i) before[i] = vectors[i];
    TW_UNROLL
    for (int i = 0; i < Count; ++i) {
      if ((i & Piece) != 0) continue;
      const int low = crossed ? i + (i & 1) : i;
      vectors[low] = shuffle<pick_pieces<V, Count, Piece, 0>>(before[i], before[i + Piece]);
      vectors[crossed ? low + 1 : i + Piece] =
          shuffle<pick_pieces<V, Count, Piece, 1>>(before[i], before[i + Piece]);
    }
    transpose<2 * Piece>(vectors);
  }
}

/// A square tile is transposed in this many slices, each of `slice_size` vectors.
template <class V>
inline constexpr int slice_count = std::min(2, lanes_of<V>);
template <class V>
inline constexpr int slice_size = lanes_of<V> / slice_count<V>;

/// One slice of the columns of a tile whose rows lie at `row(i) + offset`. Half-width loads do the dearest
/// step of the transposition, and a slice leaves registers free for arithmetic.
template <class V, class Row>
TW_INLINE void load_transposed(const Row& row, std::ptrdiff_t offset, int slice,
                               V (&columns)[slice_size<V>]) {
  if constexpr (lanes_of<V> == 1) {
    columns[0] = load<V>(row(0) + offset);
  } else {
    using Half = hn::Half<typename V::Tag>;
    offset += slice * vector_bytes<V> / 2;
    TW_UNROLL
    for (int i = 0; i < slice_size<V>; ++i) {
      if constexpr (lanes_of<V> == 2) {
        // Highway reads a lone lane through its type, which a misaligned row does not allow.
        LaneOf<V> pair[2];
        __builtin_memcpy(&pair[0], row(i) + offset, sizeof pair[0]);
        __builtin_memcpy(&pair[1], row(i + slice_size<V>) + offset, sizeof pair[1]);
        columns[i] = hn::LoadU(typename V::Tag(), pair);
      } else {
        const auto* lower = reinterpret_cast<const LaneOf<V>*>(row(i) + offset);
        const auto* upper = reinterpret_cast<const LaneOf<V>*>(row(i + slice_size<V>) + offset);
        columns[i] = Combine(typename V::Tag(), hn::LoadU(Half(), upper), hn::LoadU(Half(), lower));
      }
    }
    transpose(columns);
  }
}

}  // namespace fft
TW_TARGET_END

#endif
