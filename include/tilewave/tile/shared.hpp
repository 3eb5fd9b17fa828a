// Swizzled tiles in shared memory, and moving register tiles to and from them.
#pragma once

#include "tilewave/tile/ptx/shared.hpp"
#include "tilewave/tile/ptx/warp.hpp"
#include "tilewave/tile/registers.hpp"

namespace tilewave::tile {

/// The period of the widest swizzle. Every shared tile starts at a multiple of it.
inline constexpr int shared_alignment = 1024;

template <int RowBytes>
inline constexpr int widest_panel = RowBytes % 128 == 0  ? 128
                                    : RowBytes % 64 == 0 ? 64
                                                         : 32;

/// A handle of a row-major tile, stored as panels of 32, 64 or 128 bytes a row. Within a panel the 16-byte
/// chunks of each row are permuted, so that the same chunk of eight rows falls in eight different groups of
/// banks. This is the layout that tensor copies write and warpgroups read. The last two parameters differ
/// from their defaults only in a part of a larger tile.
template <class T, int Rows, int Columns, int PanelRows = Rows,
          int PanelBytes = widest_panel<Columns * sizeof(T)>>
struct SharedTile {
  static_assert(Rows % fragment_side == 0 && Columns % fragment_side == 0,
                "a tile's rows and columns are multiples of 16");
  static_assert(sizeof(T) == 2 || sizeof(T) == 4 || sizeof(T) == 8,
                "a shared tile holds elements of 16, 32 or 64 bits");
  using Element = T;
  static constexpr int rows = Rows;
  static constexpr int columns = Columns;
  static constexpr int element_bytes = sizeof(T);
  static constexpr int bytes = Rows * Columns * element_bytes;
  static constexpr int panel_bytes = PanelBytes;
  static constexpr int panel_columns = PanelBytes / element_bytes;
  static constexpr int panel_stride = PanelRows * PanelBytes;

  unsigned base;
  int skew = 0;  ///< The bytes of each row of the panel that lie before a part.

  /// `row` is a multiple of 8. The part starts at the edge of a panel, or else ends within that panel.
  template <int PartRows, int PartColumns>
  TW_TILE_INLINE SharedTile<T, PartRows, PartColumns, PanelRows, PanelBytes> part(int row, int column) const {
    static_assert(PartRows <= Rows && PartColumns <= Columns, "part: it is larger than the tile");
    const int inner = PartColumns < panel_columns ? skew + column % panel_columns * element_bytes : 0;
    return {base + column / panel_columns * panel_stride + row * PanelBytes, inner};
  }

  /// Where an element would lie without the swizzle, from `base`.
  TW_TILE_INLINE unsigned plain_offset(unsigned row, unsigned column) const {
    return column / panel_columns * panel_stride + row * PanelBytes + skew +
           column % panel_columns * element_bytes;
  }

  TW_TILE_INLINE unsigned address(unsigned row, unsigned column) const {
    const unsigned swizzle = row * PanelBytes / 128 % (PanelBytes / 16) * 16;
    return base + column / panel_columns * panel_stride + row * PanelBytes +
           ((skew + column % panel_columns * element_bytes) ^ swizzle);
  }

  /// The element at (row, column), or a pair or chunk that starts there.
  template <class Value = T>
  TW_TILE_INLINE Value& at(int row, int column) const {
    return *static_cast<Value*>(ptx::shared_pointer(address(row, column)));
  }
};

/// Hands out a block's shared memory, which must be `shared_alignment` bytes more than all that is taken.
class SharedArena {
 public:
  TW_TILE_INLINE explicit SharedArena(const void* memory) : next_(ptx::shared_address(memory)) {}

  TW_TILE_INLINE unsigned take_bytes(int bytes, unsigned alignment = shared_alignment) {
    const unsigned address = (next_ + alignment - 1) / alignment * alignment;
    next_ = address + bytes;
    return address;
  }

  template <class Shared>
  TW_TILE_INLINE Shared take() {
    return {take_bytes(Shared::bytes)};
  }

 private:
  unsigned next_;
};

template <class T>
concept AnySharedTile = requires { T::panel_stride; };

namespace detail {

template <class Shared>
TW_TILE_INLINE auto square_of(const Shared& tile, int i, int j) {
  return tile.template part<fragment_side, fragment_side>(i * fragment_side, j * fragment_side);
}

template <bool Transpose, bool Right, class Shared>
TW_TILE_INLINE Fragment<typename Shared::Element> read_fragment(const Shared& tile, int i, int j) {
  using T = typename Shared::Element;
  const auto square = square_of(tile, i, j);
  Fragment<T> result;
  if constexpr (Narrow<T>) {
    const int lane = lane_index();
    unsigned words[4];
    ptx::load_matrices<Transpose>(words, Transpose != Right
                                             ? square.address(lane % 8 + lane / 16 * 8, lane & 8)
                                             : square.address(lane % 16, lane / 16 * 8));
    result = {{{words[0]}, {words[Right ? 2 : 1]}, {words[Right ? 1 : 2]}, {words[3]}}};
  } else {
    TW_TILE_UNROLL
    for (int pair = 0; pair < 4; ++pair) {
      const auto [row, column] = Fragment<T>::position(pair);
      result.pairs[pair] = Transpose ? Pair<T>::of(square.at(column, row), square.at(column + 1, row))
                                     : square.template at<Pair<T>>(row, column);
    }
  }
  return result;
}

}  // namespace detail

template <bool Right = false, AnySharedTile Shared>
TW_TILE_INLINE auto fragment_of(const Shared& tile, int i, int j) {
  return detail::read_fragment<false, Right>(tile, i, j);
}

template <bool Right = false, AnySharedTile Shared>
TW_TILE_INLINE auto fragment_of(const Transposed<Shared>& view, int i, int j) {
  return detail::read_fragment<true, Right>(view.source, j, i);
}

template <AnySharedTile Shared, class T, int Rows, int Columns>
TW_TILE_INLINE void store(const Shared& target, const Tile<T, Rows, Columns>& tile) {
  static_assert(Shared::rows == Rows && Shared::columns == Columns, "store: the two shapes differ");
  using Stored = typename Shared::Element;
  const Tile<Stored, Rows, Columns> stored = cast<Stored>(tile);
  if constexpr (uses_sm90a && Narrow<Stored>) {
    TW_TILE_UNROLL
    for (int index = 0; index < Rows * Columns / (fragment_side * fragment_side); ++index) {
      const int i = index / (Columns / fragment_side);
      const int j = index % (Columns / fragment_side);
      const auto& pairs = stored.strips[i].fragments[j].pairs;
      ptx::store_matrices(detail::square_of(target, i, j).address(lane_index() % 16, lane_index() / 16 * 8),
                          {pairs[0].bits, pairs[1].bits, pairs[2].bits, pairs[3].bits});
    }
  } else {
    for_each_pair(stored, [&](Pair<Stored> pair, Position at) {
      target.template at<Pair<Stored>>(at.row, at.column) = pair;
    });
  }
}

}  // namespace tilewave::tile
