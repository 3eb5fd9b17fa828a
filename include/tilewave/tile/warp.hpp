// Multiplying tiles with the tensor cores of one warp, on sm_80 and later.
#pragma once

#include "tilewave/tile/ptx/warp.hpp"
#include "tilewave/tile/shared.hpp"

namespace tilewave::tile {

namespace detail {

template <class Sums, int Rows, class A, class B>
TW_TILE_INLINE void check_product() {
  using T = typename A::Element;
  constexpr bool in_doubles = is_same<typename Sums::Element, double>;
  static_assert(in_doubles || is_same<typename Sums::Element, float>,
                "multiply_add: the sums are float or double");
  static_assert(is_same<T, typename B::Element>, "multiply_add: a and b have different element types");
  static_assert(in_doubles || Narrow<T> || is_same<T, Tf32>,
                "multiply_add: cast the operands to Half, BFloat16 or Tf32");
  static_assert(A::columns == B::rows, "multiply_add: a's columns differ from b's rows");
  static_assert(A::rows == Rows, "multiply_add: a's rows differ from those of the sums");
  static_assert(B::columns == Sums::columns, "multiply_add: b's columns differ from those of the sums");
}

template <class Operand>
inline constexpr bool is_shared = AnySharedTile<Operand>;
template <class Source>
inline constexpr bool is_shared<Transposed<Source>> = AnySharedTile<Source>;

/// The element at (row, column) of the square in the i-th 16 rows and j-th 16 columns.
template <class Shared>
TW_TILE_INLINE double double_at(const Shared& tile, int i, int j, int row, int column) {
  return convert<double>(square_of(tile, i, j).at(row, column));
}

template <class Shared>
TW_TILE_INLINE double double_at(const Transposed<Shared>& view, int i, int j, int row, int column) {
  return double_at(view.source, j, i, column, row);
}

/// Each element is read straight into the register where the instruction wants it. The four lanes of a row
/// take depths that the swizzle puts in different banks, whichever way the operands lie.
template <class Sums, class A, class B>
TW_TILE_INLINE void multiply_shared_in_doubles(Sums& sums, const A& a, const B& b) {
  constexpr int strips = Sums::rows / fragment_side;
  const int line = lane_index() / 4;
  const int depth = lane_index() % 2 * 3 + (lane_index() & 2) * 6;
  TW_TILE_UNROLL
  for (int k = 0; k < A::columns / 8; ++k) {
    const int depths[] = {depth ^ (k % 2 * 4), depth ^ (k % 2 * 4 + 1)};
    double left[strips][4];
    TW_TILE_UNROLL
    for (int i = 0; i < 4 * strips; ++i)
      left[i / 4][i % 4] = double_at(a, i / 4, k / 2, line + i % 2 * 8, depths[i % 4 / 2]);
    TW_TILE_UNROLL
    for (int j = 0; j < Sums::columns / 8; ++j) {
      const double right[] = {double_at(b, k / 2, j / 2, depths[0], line + j % 2 * 8),
                              double_at(b, k / 2, j / 2, depths[1], line + j % 2 * 8)};
      TW_TILE_UNROLL
      for (int i = 0; i < strips; ++i)
        ptx::mma_double(reinterpret_cast<double*>(&sums.strips[i]) + 4 * j, left[i], right);
    }
  }
}

}  // namespace detail

/// sums += a times the transpose of b.
template <class Sum, class T>
TW_TILE_INLINE void multiply_fragments(Fragment<Sum>& sums, const Fragment<T>& a, const Fragment<T>& b) {
  TW_TILE_UNROLL
  for (int half = 0; half < 2; ++half) {
    Sum* four = reinterpret_cast<Sum*>(&sums) + 4 * half;
    if constexpr (Narrow<T> && is_same<Sum, float>) {
      ptx::mma<is_same<T, BFloat16>>(four,
                                     {a.pairs[0].bits, a.pairs[1].bits, a.pairs[2].bits, a.pairs[3].bits},
                                     {b.pairs[half].bits, b.pairs[half + 2].bits});
    } else {
      // The instruction takes a lane's two elements to lie four apart. Both operands are permuted alike along
      // the depth, which leaves the sum as it is.
      TW_TILE_UNROLL
      for (int step = 0; step < 4; step += 2) {
        if constexpr (is_same<Sum, double>) {
          const Pair<double> upper = convert<double>(a.pairs[step]);
          const Pair<double> lower = convert<double>(a.pairs[step + 1]);
          ptx::mma_double(four, {upper[0], lower[0], upper[1], lower[1]},
                          convert<double>(b.pairs[step + half]).values);
        } else {
          const Pair<T> upper = a.pairs[step];
          const Pair<T> lower = a.pairs[step + 1];
          const Pair<T> right = b.pairs[step + half];
          ptx::mma_tf32(four, {upper[0].bits, lower[0].bits, upper[1].bits, lower[1].bits},
                        {right[0].bits, right[1].bits});
        }
      }
    }
  }
}

/// sums += a b. Each operand is a register tile, a shared tile or the transpose of either. A `b` in registers
/// is cheapest as `transposed(tile)`, and an `a` as it is. With sums of doubles, operands of any type are
/// widened.
template <class Sums, class A, class B>
TW_TILE_INLINE void multiply_add(Sums& sums, const A& a, const B& b) {
  detail::check_product<Sums, Sums::rows, A, B>();
  if constexpr (is_same<typename Sums::Element, double> && detail::is_shared<A> && detail::is_shared<B>) {
    detail::multiply_shared_in_doubles(sums, a, b);
  } else {
    constexpr int strips = Sums::rows / fragment_side;
    TW_TILE_UNROLL
    for (int k = 0; k < A::columns / fragment_side; ++k) {
      Fragment<typename A::Element> left[strips];
      TW_TILE_UNROLL
      for (int i = 0; i < strips; ++i) left[i] = fragment_of(a, i, k);
      TW_TILE_UNROLL
      for (int j = 0; j < Sums::columns / fragment_side; ++j) {
        const auto right = fragment_of<true>(transposed(b), j, k);
        TW_TILE_UNROLL
        for (int i = 0; i < strips; ++i) multiply_fragments(sums.strips[i].fragments[j], left[i], right);
      }
    }
  }
}

/// A lone warp with the interface of Warpgroup, so that one main loop can serve both.
struct Warp {
  static constexpr int warps = 1;

  template <class... Tiles>
  static TW_TILE_INLINE void begin(Tiles&... /*tiles*/) {}

  template <class Sums, class A, class B>
  static TW_TILE_INLINE void multiply_add(Sums& sums, const A& a, const B& b, bool adds = true) {
    if (!adds) clear(sums);
    tile::multiply_add(sums, a, b);
  }

  static TW_TILE_INLINE void commit() {}

  template <int Pending = 0, class... Tiles>
  static TW_TILE_INLINE void wait(Tiles&... /*tiles*/) {}
};

}  // namespace tilewave::tile
