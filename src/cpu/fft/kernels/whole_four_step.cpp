// The shortest powers of two as one kernel, whose points stay interleaved from the first load to the last
// store.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/fft/kernels/whole_four_step.cpp"
#include <hwy/foreach_target.h>

#include "cpu/fft/kernels/interleaved_dft.hpp"
#include "cpu/fft/kernels/runs.hpp"

TW_TARGET_BEGIN
namespace fft {
namespace {

/// Transposes the square of whole points that starts at `vectors[First]`.
template <int First, int Distance = 1, class V, int Count>
TW_INLINE void transpose_points(V (&vectors)[Count]) {
  constexpr int side = lanes_of<V> / 2;
  if constexpr (Distance < side) {
    TW_UNROLL
    for (int i = First; i < First + side; ++i) {
      if ((i & Distance) == 0) exchange_points<Distance>(vectors[i], vectors[i + Distance]);
    }
    transpose_points<First, 2 * Distance>(vectors);
  }
}

template <class V, int Rows, int Columns, bool Inverse>
void whole_four_step(const Step<LaneOf<V>>& step, const std::byte* in, std::byte* out, LaneOf<V> scale) {
  constexpr int side = lanes_of<V> / 2;
  constexpr std::ptrdiff_t bytes = point_bytes<LaneOf<V>>;
  for_each_turn<false, false>(step, in, out, [&](const Turn& turn) TW_LAMBDA {
    V matrix[Rows / side][Columns];
    const std::byte* twiddles = turn.table;
    for (int column = 0; column < Columns; column += side, twiddles += (Rows - 1) * point_bytes<V>) {
      V x[Rows];
      TW_UNROLL
      for (int row = 0; row < Rows; ++row) x[row] = load<V>(turn.in + (row * Columns + column) * bytes);
      interleaved_dft<Inverse>(x);
      unroll<Rows / side>([&]<int Panel>() TW_LAMBDA {
        TW_UNROLL
        for (int k = std::max(1, Panel * side); k < (Panel + 1) * side; ++k)
          x[k] = multiplied(x[k], load_point<V>(twiddles + (k - 1) * point_bytes<V>));
        transpose_points<Panel * side>(x);
        TW_UNROLL
        for (int i = 0; i < side; ++i) matrix[Panel][column + i] = x[Panel * side + i];
      });
    }
    const auto second_pass = [&](const auto& scaled) TW_LAMBDA {
      for (int panel = 0; panel < Rows / side; ++panel) {
        V x[Columns];
        TW_UNROLL
        for (int column = 0; column < Columns; ++column) x[column] = matrix[panel][column];
        interleaved_dft<Inverse>(x);
        TW_UNROLL
        for (int k = 0; k < Columns; ++k) store(scaled(x[k]), turn.out + (k * Rows + panel * side) * bytes);
      }
    };
    if (scale == 1) return second_pass([](V bin) TW_LAMBDA { return bin; });
    second_pass([&](V bin) TW_LAMBDA { return bin * V(scale); });
  });
}

}  // namespace

template <class V>
void add_whole_four_steps(KernelsOf<V>& kernels) {
  unroll<std::bit_width(unsigned{longest_whole_four_step})>([&]<int Log>() {
    constexpr int columns = 1 << Log / 2;
    constexpr int rows = (1 << Log) / columns;
    if constexpr (is_whole_four_step(rows, columns, lanes_of<V>)) {
      kernels.whole_four_step[0][Log] = whole_four_step<V, rows, columns, false>;
      kernels.whole_four_step[1][Log] = whole_four_step<V, rows, columns, true>;
    }
  });
}

#define TW_INSTANTIATE(V) template void add_whole_four_steps<V>(KernelsOf<V>&);
TW_FOR_EACH_PART(TW_INSTANTIATE, float)
TW_FOR_EACH_PART(TW_INSTANTIATE, double)

}  // namespace fft
TW_TARGET_END
