// Copies between matrices in global memory and shared tiles, on any GPU.
#pragma once

#include "tilewave/tile/matrix.hpp"
#include "tilewave/tile/shared.hpp"

namespace tilewave::tile {

namespace detail {

template <class Shared, class Source>
inline constexpr bool is_asynchronous =
    Source::access_bytes >= 4 && is_same<typename Shared::Element, typename Source::Element>;

/// For rows that the copy engine cannot read. Many loads are issued before the first is needed.
template <int Threads, class Shared, class Source>
TW_TILE_INLINE void copy_through_registers(const Shared& target, const Source& source, unsigned thread) {
  using T = typename Shared::Element;
  constexpr int row_pairs = Shared::columns / 2;
  constexpr int count = Shared::rows * row_pairs;
  constexpr int rounds = (count + Threads - 1) / Threads;
  constexpr int batch = rounds < 32 ? rounds : 32;
  TW_TILE_UNROLL
  for (int first = 0; first < rounds; first += batch) {
    Pair<typename Source::Element> pairs[batch];
    const auto for_each = [&](const auto& visit) {
      TW_TILE_UNROLL
      for (int i = 0; i < batch; ++i) {
        const unsigned index = (first + i) * Threads + thread;
        if ((first + i + 1) * Threads <= count || index < count)
          visit(pairs[i], index / row_pairs, index % row_pairs * 2);
      }
    };
    for_each([&](auto& pair, int row, int column) { pair = source.read_pair(row, column); });
    for_each(
        [&](auto pair, int row, int column) { target.template at<Pair<T>>(row, column) = convert<T>(pair); });
  }
}

/// The 16 bytes that start `elements` 16-bit elements into `low`, and go on in `high`.
TW_TILE_INLINE Chunk shifted(const Chunk& low, const Chunk& high, int elements) {
  unsigned words[8];
  TW_TILE_UNROLL
  for (int i = 0; i < 8; ++i) words[i] = i < 4 ? low.words[i] : high.words[i - 4];
  TW_TILE_UNROLL
  for (int i = 0; i < 6; ++i) words[i] = (elements & 4) != 0 ? words[i + 2] : words[i];
  TW_TILE_UNROLL
  for (int i = 0; i < 5; ++i) words[i] = (elements & 2) != 0 ? words[i + 1] : words[i];
  Chunk result;
  TW_TILE_UNROLL
  for (int i = 0; i < 4; ++i) result.words[i] = __funnelshift_r(words[i], words[i + 1], elements % 2 * 16);
  return result;
}

}  // namespace detail

/// Starts to fill a shared tile, with zeros beyond the source's bounds. `Threads` consecutive threads, from a
/// multiple of that number, call it together. The copy is asynchronous if nothing is converted and the rows
/// are dense and aligned to 4 bytes, and fastest if they are aligned to 16.
template <int Threads, AnySharedTile Shared, AnyMatrix Source>
TW_TILE_INLINE void copy_async(const Shared& target, const Source& source) {
  const unsigned thread = threadIdx.x % Threads;
  if constexpr (detail::is_asynchronous<Shared, Source>) {
    constexpr int bytes = Source::access_bytes < 16 ? Source::access_bytes : 16;
    constexpr int width = bytes / Shared::element_bytes;
    constexpr int row_pieces = Shared::columns / width;
    constexpr int count = Shared::rows * row_pieces;
    // If the threads cover whole rows, each keeps its column, which the compiler does not see for itself.
    constexpr bool keeps_column = Threads % row_pieces == 0;
    TW_TILE_UNROLL_BY(4)
    for (int first = 0; first < count; first += Threads) {
      if (first + Threads > count && first + thread >= count) break;
      const unsigned index = keeps_column ? thread : first + thread;
      const int row = index / row_pieces + (keeps_column ? first / row_pieces : 0);
      const int column = index % row_pieces * width;
      const int valid = source.contains(row, column) ? min(source.column_bound.count - column, width) : 0;
      ptx::copy_async<bytes>(target.address(row, column), source.address(row, column),
                             valid * Shared::element_bytes);
    }
  } else {
    detail::copy_through_registers<Threads>(target, source, thread);
  }
}

/// Brings what a later `copy_async` into a `Shared` will read into the L2 cache, if that copy will have to
/// wait for it.
template <int Threads, AnySharedTile Shared, AnyMatrix Source>
TW_TILE_INLINE void prefetch(const Source& source) {
  if constexpr (!detail::is_asynchronous<Shared, Source>) {
    // A row that does not start a cache line ends in one more.
    constexpr int line_columns = 128 / sizeof(typename Source::Element);
    constexpr int row_lines = (Shared::columns + line_columns - 1) / line_columns + 1;
    for (unsigned index = threadIdx.x % Threads; index < Shared::rows * row_lines; index += Threads) {
      const int column = min(static_cast<int>(index % row_lines) * line_columns, Shared::columns - 1);
      if (source.contains(index / row_lines, column))
        ptx::prefetch(source.address(index / row_lines, column));
    }
  }
}

/// Closes the group of copies that this thread has started since the last one.
TW_TILE_INLINE void commit_copies() { ptx::commit_copies(); }

/// Waits for all but this thread's newest `Pending` groups. Other threads' copies need a barrier as well.
template <int Pending = 0>
TW_TILE_INLINE void wait_for_copies() {
  ptx::wait_for_copies<Pending>();
}

/// How many rows of a shared tile `copy_rows` moves at once.
template <class Shared>
inline constexpr int rows_per_copy = Shared::columns > 128  ? 1
                                     : Shared::columns > 64 ? 2
                                     : Shared::columns > 32 ? 4
                                                            : 8;

/// One warp copies the rows from `begin` up to `end` of a tile of 16-bit elements to dense rows in global
/// memory. It writes 16 bytes at a time whatever their alignment, and single elements only at their two ends.
template <AnyMatrix Target, AnySharedTile Shared>
TW_TILE_INLINE void copy_rows(const Target& target, const Shared& source, int begin = 0,
                              int end = Shared::rows) {
  using T = typename Shared::Element;
  static_assert(Narrow<T> && is_same<T, typename Target::Element>,
                "copy_rows: both hold the same 16-bit type");
  static_assert(is_same<decltype(target.column_stride), Fixed<1>>, "copy_rows: the target's rows are dense");
  static_assert(Shared::columns <= 256, "copy_rows: a row has at most 256 columns");
  constexpr int width = 8;
  constexpr int row_lanes = warp_lanes / rows_per_copy<Shared>;
  constexpr bool aligned = Target::access_bytes >= 16;
  const int lane = lane_index() % row_lanes;
  const int columns = min(int{target.column_bound.count}, int{Shared::columns});
  end = min(end, int{target.row_bound.count});
  const int column = lane * width;
  const int first_row = begin + lane_index() / row_lanes;
  T* line = target.address(first_row, 0);
  const long long step = target.row_stride * rows_per_copy<Shared>;
  // No read depends on a test, so that those of several rows can be in flight together.
  const int own = column % Shared::columns;
  constexpr bool whole = aligned && decltype(target.column_bound)::multiple % width == 0;
  if (whole || (aligned && columns % width == 0)) {
    if (column >= columns) return;
    TW_TILE_UNROLL_BY(4)
    for (int row = first_row; row < end; row += rows_per_copy<Shared>, line += step)
      ptx::store_chunk(line + column, source.template at<Chunk>(row, own));
  } else if constexpr (!whole) {
    TW_TILE_UNROLL_BY(2)
    for (int row = first_row; row < end; row += rows_per_copy<Shared>, line += step) {
      const int head = aligned ? 0 : static_cast<int>(-reinterpret_cast<unsigned long long>(line) % 16) / 2;
      const int tail = head + max(columns - head, 0) / width * width;
      const Chunk chunk =
          detail::shifted(source.template at<Chunk>(row, own),
                          source.template at<Chunk>(row, (own + width) % Shared::columns), head);
      TW_TILE_UNROLL
      for (int first = 0; first < 2 * width; first += row_lanes) {
        const int single = first + lane < head ? first + lane : tail + first + lane - head;
        const T element = source.at(row, single < columns ? single : 0);
        if (single < columns) line[single] = element;
      }
      if (head + column < tail) ptx::store_chunk(line + head + column, chunk);
    }
  }
}

}  // namespace tilewave::tile
