// What real transforms need besides butterflies, if their points stay interleaved.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/fft/kernels/real_runs.cpp"
#include <hwy/foreach_target.h>

#include "cpu/fft/kernels/interleaved_dft.hpp"
#include "cpu/fft/kernels/runs.hpp"

TW_TARGET_BEGIN
namespace fft {
namespace {

/// Calls `body(offset, scalars left)` for each vector of a run whose elements have `Parts` scalars.
template <class V, int Parts = 2, class Body>
TW_INLINE void for_each_piece(const Step<LaneOf<V>>& step, const Body& body) {
  std::ptrdiff_t at = 0;
  std::int64_t left = Parts * step.inner.count;
  for (; left >= lanes_of<V>; left -= lanes_of<V>, at += vector_bytes<V>) body(at, lanes_of<V>);
  if (left > 0) body(at, left);
}

template <class V, int Vectors, int Rows>
TW_INLINE void sum_rows(const Step<LaneOf<V>>& step, const Turn& turn) {
  using T = LaneOf<V>;
  const Legs from(turn.in, step.inner.in.step);
  V sums[Vectors][Rows];
  const auto add = [&](std::int64_t index, bool is_first) TW_LAMBDA {
    TW_UNROLL
    for (int i = 0; i < Vectors; ++i) {
      const V weights = load<V>(turn.table + (index * Vectors + i) * vector_bytes<V>);
      TW_UNROLL
      for (int row = 0; row < Rows; ++row) {
        const V scalar(load<T>(from[row] + index * sizeof(T)));
        sums[i][row] = is_first ? scalar * weights : mul_add(scalar, weights, sums[i][row]);
      }
    }
  };
  add(0, true);
  // Either count is even, since a real row has an odd length.
  for (std::int64_t index = step.second_table == nullptr ? 1 : 2; index < step.in_leg; index += 2) {
    add(index, false);
    add(index + 1, false);
  }
  const Legs to(turn.out, step.inner.out.step);
  TW_UNROLL
  for (int i = 0; i < Vectors; ++i) {
    const std::int64_t left = i < Vectors - 1 ? lanes_of<V> : step.out_leg - i * lanes_of<V>;
    store_up_to<1>(sums[i], to, left, i * vector_bytes<V>);
  }
}

template <class V, int Vectors>
void row_sums(const Step<LaneOf<V>>& step, const std::byte* in, std::byte* out, LaneOf<V> /*scale*/) {
  // As many as keep the multipliers busy and the sums in registers.
  constexpr int together = sizeof(V) == 64 || Vectors <= 2 ? 4 : 2;
  for_each_run(step, in, out, [&](Turn turn) TW_LAMBDA {
    std::int64_t left = step.inner.count;
    const auto run = [&]<int Rows>() TW_LAMBDA {
      for (; left >= Rows; left -= Rows) {
        sum_rows<V, Vectors, Rows>(step, turn);
        turn.in += Rows * step.inner.in.step;
        turn.out += Rows * step.inner.out.step;
      }
    };
    run.template operator()<together>();
    run.template operator()<1>();
  });
}

template <class V>
constexpr int pick_reversed_points(int lane) {
  return (lanes_of<V> - 1 - lane) ^ 1;
}

/// The first point of one vector, then the points of another from its last to its second.
template <class V>
constexpr int pick_wrapped_points(int lane) {
  return lane < 2 ? lane : lanes_of<V> + pick_reversed_points<V>(lane - 2);
}

template <class V>
constexpr int pick_first_real(int lane) {
  return lane == 1 ? lanes_of<V> + 1 : lane;
}

template <class V, bool Inverse>
void untangle_run(const Step<LaneOf<V>>& step, const std::byte* in, std::byte* out, LaneOf<V> /*scale*/) {
  using T = LaneOf<V>;
  const std::ptrdiff_t end = step.inner.count * point_bytes<T>;
  const std::ptrdiff_t last = end + point_bytes<T> - vector_bytes<V>;
  const auto reversed = [](V points) TW_LAMBDA { return shuffle<pick_reversed_points<V>>(points, points); };
  const auto first_real = [](V points) TW_LAMBDA { return shuffle<pick_first_real<V>>(points, V(0)); };
  for_each_run(step, in, out, [&](const Turn& turn) TW_LAMBDA {
    const T scale = load<T>(turn.table);
    const auto put = [&](V bin, V mirror, std::ptrdiff_t at) TW_LAMBDA {
      untangle_points(bin, mirror, V(scale), load_point<V>(turn.table + point_bytes<V> + 2 * at), bin,
                      mirror);
      store(bin, turn.out + at);
      store(reversed(mirror), turn.out + last - at);
    };
    const V first = load<V>(turn.in);
    if constexpr (Inverse) {
      put(first_real(first), first_real(reversed(load<V>(turn.in + last))), 0);
    } else {
      put(first, shuffle<pick_wrapped_points<V>>(first, load<V>(turn.in + end - vector_bytes<V>)), 0);
    }
    std::ptrdiff_t at = vector_bytes<V>;
    for (; 2 * at < end; at += vector_bytes<V>)
      put(load<V>(turn.in + at), reversed(load<V>(turn.in + last - at)), at);
    if (2 * at == end) store_point(conj(load_point<T>(turn.in + at)) * (2 * scale), turn.out + at);
  });
}

template <class V, bool Inverse>
void untangle_columns(const Step<LaneOf<V>>& step, const std::byte* in, std::byte* out, LaneOf<V> /*scale*/) {
  using T = LaneOf<V>;
  const std::int64_t half = step.inner.table;
  for_each_run(step, in, out, [&](const Turn& turn) TW_LAMBDA {
    const V scale(load<T>(turn.table));
    for (std::int64_t k = 0; 2 * k <= half; ++k) {
      const Complex<V> factor = load_factor<V>(turn.table + (k + 1) * 2 * point_bytes<T>);
      const std::byte* from[] = {turn.in + k * step.in_leg,
                                 turn.in + (!Inverse && k == 0 ? 0 : half - k) * step.in_leg};
      std::byte* to[] = {turn.out + k * step.out_leg, turn.out + (half - k) * step.out_leg};
      for_each_piece<V>(step, [&](std::ptrdiff_t at, std::int64_t left) TW_LAMBDA {
        V bins[] = {load_up_to<V>(from[0] + at, Inverse ? left : lanes_of<V>),
                    load_up_to<V>(from[1] + at, Inverse ? left : lanes_of<V>)};
        if (Inverse && k == 0) {
          bins[0] = real_parts(bins[0]);
          bins[1] = real_parts(bins[1]);
        }
        untangle_points(bins[0], bins[1], scale, factor, bins[0], bins[1]);
        store_up_to<2>(bins, to, Inverse ? lanes_of<V> : left, at);
      });
    }
  });
}

template <class V>
void zip(const Step<LaneOf<V>>& step, const std::byte* in, std::byte* out, LaneOf<V> /*scale*/) {
  const std::ptrdiff_t leg = step.in_leg;
  for_each_run(step, in, out, [&](const Turn& turn) TW_LAMBDA {
    for_each_piece<V, 1>(step, [&](std::ptrdiff_t at, std::int64_t left) TW_LAMBDA {
      const V second = leg == 0 ? V(0) : load_up_to<V>(turn.in + leg + at, left);
      store_point<true, LaneOrder::natural>(Complex<V>{load_up_to<V>(turn.in + at, left), second},
                                            turn.out + 2 * at);
    });
  });
}

template <class V>
void unzip(const Step<LaneOf<V>>& step, const std::byte* in, std::byte* out, LaneOf<V> /*scale*/) {
  const std::ptrdiff_t leg = step.out_leg;
  for_each_run(step, in, out, [&](const Turn& turn) TW_LAMBDA {
    std::byte* to[] = {turn.out, turn.out + leg};
    for_each_piece<V, 1>(step, [&](std::ptrdiff_t at, std::int64_t left) TW_LAMBDA {
      const Complex<V> points = load_point<V, true, LaneOrder::natural>(turn.in + 2 * at);
      if (leg == 0) return store_up_to<1>({points.re}, to, left, at);
      store_up_to<1>({points.re, points.im}, to, left, at);
    });
  });
}

enum class Kept : std::uint8_t { all, twice, real_part, nothing };

template <class V, Kept What>
void copy(const Step<LaneOf<V>>& step, const std::byte* in, std::byte* out, LaneOf<V> /*scale*/) {
  for_each_run(step, in, out, [&](const Turn& turn) TW_LAMBDA {
    for_each_piece<V>(step, [&](std::ptrdiff_t at, std::int64_t left) TW_LAMBDA {
      V points = What == Kept::nothing ? V(0) : load_up_to<V>(turn.in + at, left);
      if (What == Kept::twice) points = points + points;
      if (What == Kept::real_part) points = real_parts(points);
      store_up_to<2>({points}, &turn.out, left, at);
    });
  });
}

}  // namespace

template <class V>
void add_real_runs(KernelsOf<V>& kernels) {
  unroll<most_summed_vectors + 1, 1>(
      [&]<int Vectors>() { kernels.interleaved.row_sums[Vectors] = row_sums<V, Vectors>; });
  kernels.interleaved.untangle_run = {untangle_run<V, false>, untangle_run<V, true>};
  kernels.interleaved.untangle_columns = {untangle_columns<V, false>, untangle_columns<V, true>};
  kernels.interleaved.zip = zip<V>;
  kernels.interleaved.unzip = unzip<V>;
  kernels.interleaved.copy = copy<V, Kept::all>;
  kernels.interleaved.copy_doubled = copy<V, Kept::twice>;
  kernels.interleaved.copy_real_parts = copy<V, Kept::real_part>;
  kernels.interleaved.clear = copy<V, Kept::nothing>;
}

#define TW_INSTANTIATE(V) template void add_real_runs<V>(KernelsOf<V>&);
TW_FOR_VECTOR_PART(TW_INSTANTIATE, float)
TW_FOR_VECTOR_PART(TW_INSTANTIATE, double)

}  // namespace fft
TW_TARGET_END
