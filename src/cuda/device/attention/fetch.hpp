// Filling a shared tile from rows that may lie anywhere, on any GPU.
#pragma once

#include "cuda/device/attention/arrays.hpp"

namespace tilewave::attention_kernel {

/// The rows of q, k or v that go into one tile. `address(row)` may be asked for those that do not exist.
template <int StridedRows, bool Cleared, class Address>
struct SourceRows {
  /// They come in runs of this many, in which each lies the array's stride after the one before.
  static constexpr int strided_rows = StridedRows;
  static constexpr bool is_cleared = Cleared;  ///< Whether those that do not exist must be zeros.

  const Array& array;
  Address address;
  int rows;
  int columns;
};

template <Config C, int Bytes, int Columns, class Shared, class Source>
TW_INLINE void fetch_asynchronously(const Shared& target, const Source& source, unsigned thread) {
  constexpr int size = size_of(C.type);
  constexpr int row_threads = Shared::panel_bytes / Bytes;
  constexpr int pass_rows = C.tiling.warps * tile::warp_lanes / row_threads;
  constexpr int passes = ceil_div(Shared::rows, pass_rows);
  // Looking up a page is slow, so the addresses of several rows are found before the first is used.
  constexpr int batch = !C.paged || !Source::is_cleared ? 1 : passes < 8 ? passes : 8;
  // All else is a constant away from these, which leaves the registers to the main loop.
  const unsigned first_row = thread / row_threads;
  const unsigned first_column = thread % row_threads * (Bytes / size);
  const int rows = source.rows - static_cast<int>(first_row);
  const char* next = nullptr;
  // Lone warps fetch their few queries once and may end within microseconds, so they mind each instruction.
  constexpr bool stops_early = C.tiling.warps == 1 && !Source::is_cleared;
  [[maybe_unused]] constexpr int unrolled = stops_early ? 1 : 8;
  TW_TILE_UNROLL_BY(unrolled)
  for (int first = 0; first < passes; first += batch) {
    if (stops_early && first * pass_rows >= source.rows) break;
    const char* addresses[batch];
    TW_UNROLL
    for (int i = 0; i < batch; ++i, next += pass_rows * source.array.row) {
      const int row = (first + i) * pass_rows;
      if (row % Source::strided_rows == 0) next = source.address(first_row + row) + first_column * size;
      addresses[i] = next;
    }
    TW_UNROLL
    for (int i = 0; i < batch; ++i) {
      const int row = (first + i) * pass_rows;
      if (Shared::rows % (batch * pass_rows) != 0 && first_row + row >= Shared::rows) break;
      const unsigned start = target.address(first_row + row % 8, first_column);
      TW_UNROLL
      for (int column = 0; column < Columns; column += Shared::panel_columns) {
        if (column + Shared::panel_columns > Columns && first_column + column >= Columns) break;
        const int left = source.columns - column;
        const int bytes = left >= Shared::panel_columns
                              ? Bytes
                              : max(min((left - static_cast<int>(first_column)) * size, Bytes), 0);
        tile::ptx::copy_async<Bytes>(start + target.plain_offset(row / 8 * 8, column),
                                     addresses[i] + column * size, row < rows ? bytes : 0);
      }
    }
  }
}

/// A team starts to fill the first `Columns` of a tile, with zeros where the source has nothing.
template <Config C, Access How, int Columns, class Shared, class Source>
TW_INLINE void fetch(const Shared& target, const Source& source) {
  constexpr int threads = C.tiling.warps * tile::warp_lanes;
  const unsigned thread = threadIdx.x % threads;
  if constexpr (How.dense && How.alignment >= 4) {
    fetch_asynchronously<C, How.alignment, Columns>(target, source, thread);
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
