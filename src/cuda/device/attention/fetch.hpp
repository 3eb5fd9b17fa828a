// Filling a shared tile from rows that may lie anywhere, on any GPU.
#pragma once

#include "cuda/device/attention/arrays.hpp"

namespace tilewave::attention_kernel {

/// The rows of q, k or v that go into one tile. `address(row)` may be asked for those that do not exist.
template <class Address>
struct SourceRows {
  const Array& array;
  Address address;
  int rows;
  int columns;
};

template <Config C, int Bytes, int Columns, bool Once, class Shared, class Source>
TW_INLINE void fetch_asynchronously(const Shared& target, const Source& source, int thread) {
  constexpr int size = size_of(C.type);
  constexpr int row_threads = Shared::panel_bytes / Bytes;
  constexpr int pass_rows = C.tiling.warps * tile::warp_lanes / row_threads;
  constexpr int passes = ceil_div(Shared::rows, pass_rows);
  // Looking up a page is slow, so the addresses of several rows are found before the first is used.
  constexpr int batch = !C.paged ? 1 : passes < 8 ? passes : 8;
  const int first_row = thread / row_threads;
  const int first_column = thread % row_threads * (Bytes / size);
  TW_TILE_UNROLL_BY(8)
  for (int first = 0; first < passes; first += batch) {
    const char* addresses[batch];
    TW_UNROLL
    for (int i = 0; i < batch; ++i) addresses[i] = source.address((first + i) * pass_rows + first_row);
    TW_UNROLL
    for (int i = 0; i < batch; ++i) {
      const int row = (first + i) * pass_rows + first_row;
      if (Shared::rows % (batch * pass_rows) != 0 && row >= Shared::rows) break;
      TW_UNROLL
      for (int panel = 0; panel < Columns; panel += Shared::panel_columns) {
        const int column = panel + first_column;
        if (panel + Shared::panel_columns > Columns && column >= Columns) break;
        const int valid = row < source.rows ? max(min((source.columns - column) * size, Bytes), 0) : 0;
        tile::ptx::copy_async<Bytes, Once>(target.address(row, first_column) + target.plain_offset(0, panel),
                                           addresses[i] + column * size, valid);
      }
    }
  }
}

/// A team starts to fill the first `Columns` of a tile, with zeros where the source has nothing.
template <Config C, Access How, int Columns, bool Once, class Shared, class Source>
TW_INLINE void fetch(const Shared& target, const Source& source) {
  constexpr int threads = C.tiling.warps * tile::warp_lanes;
  const int thread = threadIdx.x % threads;
  if constexpr (How.dense && How.alignment >= 4) {
    fetch_asynchronously<C, How.alignment, Columns, Once>(target, source, thread);
  } else {
    constexpr int batch = 8;
    TW_ROLLED
    for (int first = thread; first < Shared::rows * Columns; first += batch * threads) {
      Element<C.type> elements[batch] = {};
      const auto for_each = [&](const auto& visit) {
        TW_UNROLL
        for (int i = 0; i < batch; ++i) {
          // Where columns are not adjacent, rows most likely are.
          const unsigned index = first + i * threads;
          if (index >= Shared::rows * Columns) break;
          visit(elements[i], How.dense ? index / Columns : index % Shared::rows,
                How.dense ? index % Columns : index / Shared::rows);
        }
      };
      for_each([&](auto& element, int row, int column) {
        if (row < source.rows && column < source.columns)
          element = read_element<C, How>(source.array, source.address(row), column);
      });
      for_each([&](auto element, int row, int column) { target.at(row, column) = element; });
    }
  }
}

}  // namespace tilewave::attention_kernel
