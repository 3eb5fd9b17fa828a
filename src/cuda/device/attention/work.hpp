// From the number of a piece of work to its queries and keys, for every form of attention.
#pragma once

#include "cuda/device/attention/arrays.hpp"

namespace tilewave::attention_kernel {

/// The keys from `begin` up to `end`, counted from the start of their sequence.
struct KeyRange {
  int begin, end;
};

/// A tile of rows, over one range of keys and one part of the values' columns.
struct alignas(16) Work {
  int batch;
  int head;  ///< The first of the tile.
  int kv_head;
  int row;   ///< The tile's first among the sequence's `rows`. No work is there unless it is less.
  int rows;  ///< The sequence's queries times the heads of a tile.
  int query_offset, key_offset;  ///< Where a packed sequence starts.
  int own_key;                   ///< That of the sequence's first query.
  KeyRange keys;                 ///< It starts at a step.
  int length;                    ///< The keys that the sequence has.
  int split;
  int column;
  bool has_sink;
  long long surveyed;  ///< The tile's first step in the survey of the mask.

  TW_INLINE bool exists() const { return row < rows; }
};

struct Row {
  int query;
  int head;
};

/// Rows beyond the sequence's end repeat its last.
TW_INLINE Row row_of(const Arguments& arguments, const Work& work, int row) {
  unsigned index = min(work.row + row, work.rows - 1);
  const int head = arguments.schedule.tile_heads.split(index);
  return {static_cast<int>(index), work.head + head};
}

/// In q, out, lse or the mask.
TW_INLINE char* row_address(const Array& array, const Work& work, Row row) {
  return row_address(array, work.batch, row.head, work.query_offset + row.query);
}

/// In the tensor map of q or out.
TW_INLINE tile::Coordinates coordinates_of(const Array& array, const Work& work, Row row) {
  return {row.head, work.query_offset + row.query, along(array.batch, work.batch)};
}

/// Those of the work's keys that the window leaves to a query. The range may be empty or reversed.
TW_INLINE KeyRange window_of(const Arguments& arguments, const Work& work, int query) {
  const int own = work.own_key + query;
  return {max(own - arguments.before, work.keys.begin), min(own + arguments.after, work.keys.end - 1) + 1};
}

/// Where a key lies in k and v.
struct KeyPlace {
  int batch;  ///< Or its page.
  int row;
};

template <Config C>
TW_INLINE KeyPlace place_of(const Arguments& arguments, const Work& work, int key) {
  if constexpr (C.paged) {
    unsigned page = min(key, arguments.keys - 1);
    const int row = arguments.page_size.split(page);
    return {read_index<C>(arguments.page_table, arguments.pages - 1, work.batch, page), row};
  } else {
    return {work.batch, work.key_offset + key};
  }
}

template <Config C>
TW_INLINE const char* key_address(const Arguments& arguments, const Array& array, const Work& work, int key) {
  const KeyPlace place = place_of<C>(arguments, work, key);
  return row_address(array, place.batch, work.kv_head, place.row);
}

/// Finds the packed sequence that owns a tile, and returns the tile's number in it. A sequence's first tile
/// is numbered as if those before it filled theirs, plus one for each of them. That wastes at most one number
/// a sequence, and needs no sum over the lengths. The rows before and after all sequences count as two more,
/// which have no keys.
template <Config C>
TW_INLINE int find_sequence(const Arguments& arguments, int row_tile, Work& work) {
  const auto heads = static_cast<int>(arguments.schedule.tile_heads.value());
  const auto start = [&](int sequence) {
    if (sequence < 0 || sequence > arguments.batch) return sequence < 0 ? 0 : arguments.queries;
    return read_index<C>(arguments.q_offsets, arguments.queries, sequence);
  };
  const auto first_tile = [&](int sequence, int query) {
    return query * heads / C.tiling.rows + sequence + 1;
  };
  int sequence = -1;
  TW_ROLLED
  for (int count = arguments.batch + 2; count > 1;) {
    const int stride = ceil_div(count, tile::warp_lanes);
    const int ahead = tile::lane_index() * stride;
    const bool reached =
        ahead > 0 && ahead < count && first_tile(sequence + ahead, start(sequence + ahead)) <= row_tile;
    const int skipped = __popc(__ballot_sync(tile::all_lanes, reached)) * stride;
    sequence += skipped;
    count = min(stride, count - skipped);
  }

  work.query_offset = start(sequence);
  work.rows = max(start(sequence + 1) - work.query_offset, 0) * heads;
  work.length = 0;
  if (sequence >= 0 && sequence < arguments.batch) {
    work.key_offset = read_index<C>(arguments.kv_offsets, arguments.keys, sequence);
    work.length = max(read_index<C>(arguments.kv_offsets, arguments.keys, sequence + 1) - work.key_offset, 0);
  } else {
    work.has_sink = false;
  }
  return min(max(row_tile - first_tile(sequence, work.query_offset), 0), ceil_div(work.rows, C.tiling.rows));
}

/// Narrows a work's keys to those that its rows can see, and then to its split's share of the steps.
template <Config C>
TW_INLINE KeyRange keys_of(const Arguments& arguments, const Work& work) {
  constexpr int step = C.tiling.keys;
  int begin = window_of(arguments, work, row_of(arguments, work, 0).query).begin;
  const int end = window_of(arguments, work, row_of(arguments, work, C.tiling.rows - 1).query).end;
  if (begin >= end) return {0, 0};
  if (C.has_mask || C.paged) begin = begin / step * step;

  const Divisor& splits = arguments.schedule.splits;
  unsigned share = ceil_div(end - begin, step);
  const int spare = splits.split(share);
  const auto start = [&](int split) {
    return begin + (split * static_cast<int>(share) + min(split, spare)) * step;
  };
  return {min(start(work.split), end), min(start(work.split + 1), end)};
}

/// Spreads a warp's lanes over a sequence's page numbers, which then arrive together with its length.
TW_INLINE void prefetch_pages(const Arguments& arguments, const Work& work) {
  if (arguments.keys == 0) return;
  const Array& table = arguments.page_table;
  const unsigned key = (arguments.keys - 1U) / (tile::warp_lanes - 1) * tile::lane_index();
  tile::ptx::prefetch(table.data + work.batch * table.batch + arguments.page_size.divide(key) * table.column);
}

/// All the lanes of a warp call it, and get the same.
template <Config C>
TW_INLINE Work locate(const Arguments& arguments, unsigned index) {
  const Schedule& schedule = arguments.schedule;
  Work work{};
  const int member = C.tiling.uses_warpgroups() ? 0 : schedule.joined.split(index);
  unsigned rest = schedule.section_works.split(index);
  unsigned unit =
      index * static_cast<unsigned>(schedule.section_units.value()) + schedule.section_units.split(rest);
  if (unit >= schedule.units) return work;
  work.column = rest % C.value_parts() * C.tiling.value_columns;
  rest /= C.value_parts();
  work.split = schedule.merged.split(rest) * static_cast<int>(schedule.joined.value()) + member;
  int row_tile = schedule.row_tiles - 1 - rest;

  const auto heads = static_cast<int>(schedule.tile_heads.value());
  const unsigned inner = schedule.inner_units.split(unit);
  const int head_unit = schedule.heads_first ? inner : unit;
  work.batch = schedule.heads_first ? unit : inner;
  work.head = head_unit * heads;
  work.kv_head = schedule.group.divide(static_cast<unsigned>(work.head));
  work.has_sink = arguments.sinks.data != nullptr && work.split == 0;
  if constexpr (C.packed) {
    row_tile = find_sequence<C>(arguments, row_tile, work);
  } else {
    work.rows = arguments.queries * heads;
    if constexpr (C.paged) prefetch_pages(arguments, work);
    work.length = arguments.kv_lengths.data == nullptr
                      ? arguments.keys
                      : read_index<C>(arguments.kv_lengths, arguments.keys, work.batch);
  }
  work.row = row_tile * C.tiling.rows;
  if (!work.exists()) return work;

  const int queries = schedule.tile_heads.divide(static_cast<unsigned>(work.rows));
  work.own_key = arguments.top_left ? 0 : work.length - queries;
  work.keys = {0, work.length};
  work.keys = keys_of<C>(arguments, work);
  if constexpr (C.has_mask) {
    const Survey& survey = arguments.survey;
    work.surveyed = work.batch * survey.batch + head_unit * survey.unit + row_tile * survey.row_tile;
  }
  return work;
}

}  // namespace tilewave::attention_kernel
