// Arithmetic on register tiles, by element and by row.
#pragma once

#include "tilewave/tile/registers.hpp"

namespace tilewave::tile {

namespace detail {

/// The tile whose elements are `make(strip, fragment, pair, side of the pair)`.
template <int Rows, int Columns, class Make>
TW_TILE_INLINE auto generate(const Make& make) {
  Tile<decltype(make(0, 0, 0, 0)), Rows, Columns> result;
  TW_TILE_UNROLL
  for (int i = 0; i < Rows / fragment_side; ++i) {
    TW_TILE_UNROLL
    for (int j = 0; j < Columns / fragment_side; ++j) {
      TW_TILE_UNROLL
      for (int pair = 0; pair < 4; ++pair) {
        auto& target = result.strips[i].fragments[j].pairs[pair];
        target = target.of(make(i, j, pair, 0), make(i, j, pair, 1));
      }
    }
  }
  return result;
}

}  // namespace detail

/// The tile of `function(x, others...)`, for the elements at each position.
template <class Function, class T, int Rows, int Columns, class... Others>
TW_TILE_INLINE auto map(const Function& function, const Tile<T, Rows, Columns>& tile,
                        const Others&... others) {
  static_assert(((Others::rows == Rows && Others::columns == Columns) && ...),
                "map: the tiles' shapes differ");
  return detail::generate<Rows, Columns>([&](int i, int j, int pair, int side) {
    return function(tile.strips[i].fragments[j].pairs[pair][side],
                    others.strips[i].fragments[j].pairs[pair][side]...);
  });
}

/// The tile of `function(x, row, column)`.
template <class Function, class T, int Rows, int Columns>
TW_TILE_INLINE auto map_positions(const Function& function, const Tile<T, Rows, Columns>& tile) {
  return detail::generate<Rows, Columns>([&](int i, int j, int pair, int side) {
    const Position inner = Fragment<T>::position(pair);
    return function(tile.strips[i].fragments[j].pairs[pair][side], i * fragment_side + inner.row,
                    j * fragment_side + inner.column + side);
  });
}

/// A value for each row of a tile. The four lanes that share a row all hold its value.
template <class T, int Rows>
struct RowValues {
  static constexpr int count = Rows / 8;

  T values[count];

  /// The row that this lane's `values[index]` belongs to.
  static TW_TILE_INLINE int row(int index) { return index * 8 + lane_index() / 4; }
};

/// The pair that this lane holds of its `index`-th row, within the `eighth`-th run of eight columns.
template <class AnyTile>
TW_TILE_INLINE auto& pair_in_row(AnyTile& tile, int index, int eighth) {
  return tile.strips[index / 2].fragments[eighth / 2].pairs[eighth % 2 * 2 + index % 2];
}

/// The first half of `row_reduce`: each lane combines only the elements that it holds.
template <class Operation, class T, int Rows, int Columns>
TW_TILE_INLINE RowValues<T, Rows> lane_reduce(const Operation& operation,
                                              const Tile<T, Rows, Columns>& tile) {
  static_assert(!__is_class(T), "row_reduce: cast the tile to float first");
  RowValues<T, Rows> result;
  TW_TILE_UNROLL
  for (int index = 0; index < result.count; ++index) {
    T value{};
    TW_TILE_UNROLL
    for (int eighth = 0; eighth < Columns / 8; ++eighth) {
      const Pair<T> pair = pair_in_row(tile, index, eighth);
      const T both = operation(pair[0], pair[1]);
      value = eighth == 0 ? both : operation(value, both);
    }
    result.values[index] = value;
  }
  return result;
}

/// The second half: combines what the four lanes of each row hold.
template <class Operation, class T, int Rows>
TW_TILE_INLINE RowValues<T, Rows> join_lanes(const Operation& operation, RowValues<T, Rows> rows) {
  TW_TILE_UNROLL
  for (T& value : rows.values) {
    value = operation(value, __shfl_xor_sync(all_lanes, value, 1));
    value = operation(value, __shfl_xor_sync(all_lanes, value, 2));
  }
  return rows;
}

/// Combines the elements of each row with an associative and commutative `operation(x, y)`.
template <class Operation, class T, int Rows, int Columns>
TW_TILE_INLINE RowValues<T, Rows> row_reduce(const Operation& operation, const Tile<T, Rows, Columns>& tile) {
  return join_lanes(operation, lane_reduce(operation, tile));
}

/// The tile of `operation(x, the value of x's row)`.
template <class Operation, class T, int Rows, int Columns, class Value, int ValueRows>
TW_TILE_INLINE auto map_rows(const Operation& operation, const Tile<T, Rows, Columns>& tile,
                             const RowValues<Value, ValueRows>& rows) {
  static_assert(ValueRows == Rows, "map_rows: the tile and the values have different numbers of rows");
  return detail::generate<Rows, Columns>([&](int i, int j, int pair, int side) {
    return operation(tile.strips[i].fragments[j].pairs[pair][side], rows.values[2 * i + pair % 2]);
  });
}

}  // namespace tilewave::tile
