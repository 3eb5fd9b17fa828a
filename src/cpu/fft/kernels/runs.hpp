// Loading, storing and transposing vectors of interleaved points, which need not be full.
#if defined(TILEWAVE_CPU_FFT_KERNELS_RUNS) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEWAVE_CPU_FFT_KERNELS_RUNS
#undef TILEWAVE_CPU_FFT_KERNELS_RUNS
#else
#define TILEWAVE_CPU_FFT_KERNELS_RUNS
#endif

#include "cpu/fft/kernels/loops.hpp"

TW_TARGET_BEGIN
namespace fft {

/// The interleaved points in a vector.
template <class V>
inline constexpr int side_of = lanes_of<V> / 2;

template <class V>
using HalfOf = Vector<hn::Half<typename V::Tag>>;

/// Loads `count` scalars and zeros after them. They fill no vector, and are a multiple of `Unit` other than
/// 0.
template <int Unit, class V>
TW_INLINE V load_some(const std::byte* from, std::int64_t count) {
  const typename V::Tag tag;
  if constexpr (sizeof(V) > 16) {
    // Given a constant mask, GCC may load the whole vector and blend.
    return MaskedLoad(FirstN(tag, opaque(count)), tag, reinterpret_cast<const LaneOf<V>*>(from));
  } else if constexpr (Unit == 2 && lanes_of<V> == 4) {
    return ZeroExtendVector(tag, load<HalfOf<V>>(from).raw);
  } else {
    LaneOf<V> scalars[lanes_of<V>];
    for (int i = 0; i < lanes_of<V>; ++i)
      scalars[i] = i < count ? load<LaneOf<V>>(from + i * sizeof scalars[0]) : 0;
    return LoadU(tag, scalars);
  }
}

template <class V>
TW_INLINE V load_up_to(const std::byte* from, std::int64_t count) {
  return count >= lanes_of<V> ? load<V>(from) : load_some<1, V>(from, count);
}

/// Stores the first `count` scalars of each vector, which are not all of them and a multiple of `Unit`. Only
/// AVX-512 has masked stores that are quick on every processor.
template <int Unit, class V, int Count, class To>
TW_INLINE void store_some(const V (&vectors)[Count], const To& to, std::int64_t count,
                          std::ptrdiff_t done = 0) {
  const typename V::Tag tag;
  if constexpr (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3) {
    const auto mask = FirstN(tag, opaque(count));
    TW_UNROLL
    for (int i = 0; i < Count; ++i) {
      // GCC would merge the store with the extraction of a half, which faults on the lanes that it leaves
      // out.
      BlendedStore(in_register(vectors[i]).raw, mask, tag, reinterpret_cast<LaneOf<V>*>(to[i] + done));
    }
  } else if constexpr (lanes_of<V> > Unit) {
    constexpr int half = lanes_of<V> / 2;
    HalfOf<V> halves[Count];
    TW_UNROLL
    for (int i = 0; i < Count; ++i) halves[i] = LowerHalf(vectors[i].raw);
    if ((count & half) != 0) {
      TW_UNROLL
      for (int i = 0; i < Count; ++i) {
        std::memcpy(to[i] + done, &halves[i], half * sizeof(LaneOf<V>));
        halves[i] = UpperHalf(typename HalfOf<V>::Tag(), vectors[i].raw);
      }
      done += half * sizeof(LaneOf<V>);
    }
    store_some<Unit>(halves, to, count, done);
  }
}

template <int Unit, class V, int Count, class To>
TW_INLINE void store_up_to(const V (&vectors)[Count], const To& to, std::int64_t count,
                           std::ptrdiff_t offset = 0) {
  if (Unit < lanes_of<V> && count < lanes_of<V>) return store_some<Unit>(vectors, to, count, offset);
  TW_UNROLL
  for (int i = 0; i < Count; ++i) store(vectors[i], to[i] + offset);
}

/// Loads `Count` points. What follows them is unspecified, but comes from no other memory.
template <int Count, class V>
TW_INLINE V load_first(const std::byte* from) {
  if constexpr (Count == side_of<V>) {
    return load<V>(from);
  } else if constexpr (2 * Count <= side_of<V>) {
    return ZeroExtendVector(typename V::Tag(), load_first<Count, HalfOf<V>>(from).raw);
  } else {
    return load_some<2, V>(from, 2 * Count);
  }
}

template <int Count, class V>
TW_INLINE void store_first(V points, std::byte* to) {
  if constexpr (Count == side_of<V>) {
    store(points, to);
  } else if constexpr (2 * Count <= side_of<V>) {
    store_first<Count>(HalfOf<V>(LowerHalf(points.raw)), to);
  } else {
    store_some<2>({points}, &to, 2 * Count);
  }
}

/// One point in every place of a vector.
template <class V>
TW_INLINE V load_repeated(const std::byte* from) {
  const typename V::Tag tag;
  if constexpr (sizeof(LaneOf<V>) == sizeof(double)) {
    return LoadDup128(tag, reinterpret_cast<const double*>(from));
  } else {
    return BitCast(tag, Set(hn::Repartition<double, typename V::Tag>(), load<double>(from)));
  }
}

/// A factor for all the points of a vector, from (re, re, -im, im).
template <class V>
TW_INLINE Complex<V> load_factor(const std::byte* from) {
  return {load_repeated<V>(from), load_repeated<V>(from + point_bytes<LaneOf<V>>)};
}

/// Exchanges the points whose place has the bit `Distance` in `low` with those that lack it in `high`.
template <int Distance, class V>
TW_INLINE void exchange_points(V& low, V& high) {
  const V before = low;
  low = shuffle<pick_pieces<V, 1, 2 * Distance, 0>>(before, high);
  high = shuffle<pick_pieces<V, 1, 2 * Distance, 1>>(before, high);
}

/// Transposes each square of `Side` points, of which only the first `Count` rows matter.
template <int Count, int Distance = 1, class V, int Side>
TW_INLINE void spread_rows(V (&square)[Side]) {
  if constexpr (Distance < Side) {
    unroll<Side / 2>([&]<int Pair>() TW_LAMBDA {
      constexpr int low = Pair + Pair / Distance * Distance;
      if constexpr (low / Distance * Distance + Distance < Count) {
        exchange_points<Distance>(square[low], square[low + Distance]);
      } else {
        square[low + Distance] = shuffle<pick_pieces<V, 1, 2 * Distance, 1>>(square[low], square[low]);
      }
    });
    spread_rows<Count, 2 * Distance>(square);
  }
}

/// The same in the order that leaves the least work if only the first columns are used.
template <int Distance, class V, int Side>
TW_INLINE void collect_columns(V (&square)[Side]) {
  if constexpr (Distance > 0) {
    unroll<Side / 2>([&]<int Pair>() TW_LAMBDA {
      constexpr int low = Pair + Pair / Distance * Distance;
      exchange_points<Distance>(square[low], square[low + Distance]);
    });
    collect_columns<Distance / 2>(square);
  }
}

/// Makes rows of the points in the same place of each of `x`, in squares of `Side`. Calls `put<count>(row,
/// offset, points)` for each row of each square.
template <int Side, class V, int Length, class Put>
TW_INLINE void for_each_turned(const V (&x)[Length], const Put& put) {
  unroll<ceil_div(Length, Side)>([&]<int Square>() TW_LAMBDA {
    constexpr int count = std::min(Side, Length - Square * Side);
    V square[Side];
    TW_UNROLL
    for (int i = 0; i < Side; ++i) square[i] = x[Square * Side + (i < count ? i : 0)];
    spread_rows<count>(square);
    TW_UNROLL
    for (int row = 0; row < Side; ++row)
      put.template operator()<count>(row, Square * Side * point_bytes<LaneOf<V>>, square[row]);
  });
}

template <class V, int Count>
TW_INLINE void scale_all(V (&x)[Count], LaneOf<V> scale) {
  if (scale == 1) [[likely]]
    return;
  TW_UNROLL
  for (int i = 0; i < Count; ++i) x[i] = x[i] * V(scale);
}

/// Calls `body(turn)` for each turn of a step's outer loop, which has no ragged operand or second table.
template <class T, class Body>
TW_INLINE void for_each_run(const Step<T>& step, const std::byte* in, std::byte* out, const Body& body) {
  const auto* table = static_cast<const std::byte*>(step.table);
  for (std::int64_t left = step.outer.count;;) {
    body(Turn{in, out, table});
    if (--left == 0) return;
    in += step.outer.in.step;
    out += step.outer.out.step;
    table += step.outer.table;
  }
}

}  // namespace fft
TW_TARGET_END

#endif
