// Multiplying tiles with four warps together: asynchronously on sm_90a, and warp by warp elsewhere.
#pragma once

#include "tilewave/tile/ptx/warpgroup.hpp"
#include "tilewave/tile/shared.hpp"
#include "tilewave/tile/warp.hpp"

namespace tilewave::tile {

namespace detail {

template <class Operand>
inline constexpr bool is_transposed = false;
template <class Source>
inline constexpr bool is_transposed<Transposed<Source>> = true;

/// What tells wgmma where the 16 columns from `depth` on lie.
template <class Shared>
TW_TILE_INLINE unsigned long long descriptor_of(const Shared& tile, int depth, bool across = false) {
  constexpr unsigned long long swizzle = Shared::panel_bytes == 128 ? 1 : Shared::panel_bytes == 64 ? 2 : 3;
  constexpr unsigned long long eight_rows = 8 * Shared::panel_bytes / 16;
  const unsigned offset = across ? tile.plain_offset(depth, 0) : tile.plain_offset(0, depth);
  // The higher bits of an address name the block within its cluster.
  const unsigned low = (tile.base & 0x3FFFF) / 16 + offset / 16 + (Shared::panel_stride / 16 << 16);
  return swizzle << 62 | eight_rows << 32 | low;
}

template <class Shared>
TW_TILE_INLINE unsigned long long descriptor_of(const Transposed<Shared>& view, int depth) {
  return descriptor_of(view.source, depth, true);
}

/// The 16 rows of a shared operand from `row` on.
template <class Shared>
TW_TILE_INLINE auto strip_of(const Shared& tile, int row) {
  return tile.template part<fragment_side, Shared::columns>(row, 0);
}

template <class Shared>
TW_TILE_INLINE auto strip_of(const Transposed<Shared>& view, int row) {
  return transposed(view.source.template part<Shared::rows, fragment_side>(0, row));
}

template <class T, int Rows, int Columns>
TW_TILE_INLINE void pin(Tile<T, Rows, Columns>& tile) {
  for_each_pair(tile, [](Pair<T>& pair, Position) {
    if constexpr (Narrow<T>) {
      ptx::pin(pair.bits);
    } else if constexpr (is_same<T, float>) {
      ptx::pin(pair.values[0]);
      ptx::pin(pair.values[1]);
    }
  });
}

}  // namespace detail

/// Four warps, from a multiple of four, that multiply 64 rows. Each holds 16 rows of the sums. All their
/// threads call `begin`, `multiply_add` any number of times, `commit`, and `wait` before they use the sums or
/// change an operand.
struct Warpgroup {
  static constexpr int warps = 4;

  /// Takes the register tiles of the products that follow.
  template <class... Tiles>
  static TW_TILE_INLINE void begin(Tiles&... tiles) {
    if constexpr (uses_sm90a) {
      (detail::pin(tiles), ...);
      ptx::begin_products();
    }
  }

  /// sums += a b, or sums = a b unless it `adds`. `a` is the 64 rows in shared memory or this warp's 16 in
  /// registers, and `b` is in shared memory. Shared operands may be transposed.
  template <class Sums, class A, class B>
  static TW_TILE_INLINE void multiply_add(Sums& sums, const A& a, const B& b, bool adds = true) {
    using T = typename A::Element;
    static_assert(Sums::rows == fragment_side && Sums::columns <= 256,
                  "Warpgroup::multiply_add: each warp's sums have 16 rows and at most 256 columns");
    static_assert(detail::is_shared<B>, "Warpgroup::multiply_add: b is in shared memory");
    static_assert(detail::is_shared<A> || !detail::is_transposed<A>,
                  "Warpgroup::multiply_add: load a transposed register tile into another first");
    detail::check_product<Sums, (detail::is_shared<A> ? warps : 1) * fragment_side, A, B>();
    if constexpr (uses_sm90a && Narrow<T> && is_same<typename Sums::Element, float>) {
      using Instruction = ptx::Wgmma<Sums::columns>;
      constexpr bool brain = is_same<T, BFloat16>;
      constexpr bool across_b = !detail::is_transposed<B>;
      auto* strip = reinterpret_cast<float*>(&sums);
      TW_TILE_UNROLL
      for (int k = 0; k < A::columns; k += fragment_side) {
        const auto right = detail::descriptor_of(transposed(b), k);
        if constexpr (detail::is_shared<A>) {
          Instruction::template run<brain, detail::is_transposed<A>, across_b>(
              strip, detail::descriptor_of(a, k), right, adds || k > 0);
        } else {
          const auto& pairs = a.strips[0].fragments[k / fragment_side].pairs;
          const unsigned left[] = {pairs[0].bits, pairs[1].bits, pairs[2].bits, pairs[3].bits};
          Instruction::template run<brain, across_b>(strip, left, right, adds || k > 0);
        }
      }
    } else if constexpr (detail::is_shared<A>) {
      Warp::multiply_add(sums, detail::strip_of(a, warp_index() % warps * fragment_side), b, adds);
    } else {
      Warp::multiply_add(sums, a, b, adds);
    }
  }

  static TW_TILE_INLINE void commit() {
    if constexpr (uses_sm90a) ptx::commit_products();
  }

  /// Waits for all but the newest `Pending` commits. Takes the sums that are about to be used.
  template <int Pending = 0, class... Tiles>
  static TW_TILE_INLINE void wait(Tiles&... tiles) {
    if constexpr (uses_sm90a) {
      ptx::wait_for_products<Pending>();
      (detail::pin(tiles), ...);
    }
  }

  /// A thread that has written an operand, by `store` or from a Matrix, calls this before the barrier that
  /// precedes the product.
  static TW_TILE_INLINE void publish_shared_writes() {
    if constexpr (uses_sm90a) ptx::publish_shared_writes();
  }

  /// Trades registers between the warpgroups of a block. The kernel needs both arguments of
  /// __launch_bounds__.
  template <int Count>
  static TW_TILE_INLINE void shrink_registers() {
    if constexpr (uses_sm90a) ptx::shrink_registers<Count>();
  }
  template <int Count>
  static TW_TILE_INLINE void grow_registers() {
    if constexpr (uses_sm90a) ptx::grow_registers<Count>();
  }
};

}  // namespace tilewave::tile
