// Where one row's result goes: to out and lse, or among partial results if the keys are split.
#pragma once

#include "cuda/device/attention/softmax.hpp"
#include "cuda/device/attention/work.hpp"
#include "cuda/device/block.hpp"
#include "math/exponential.hpp"

namespace tilewave::attention_kernel {

/// What turns the sums over a denominator into results.
template <Config C>
TW_INLINE float inverse_of(Denominator denominator) {
  const float total = denominator.total;
  const float inverse = C.type == DType::float32 ? 1 / total : scalar::rough_quotient(1.0F, total);
  return total == 0 ? 0 : inverse;
}

/// Adds a row's sink to its denominator, and returns what turns its sums into results.
template <Config C>
TW_INLINE float close(const Arguments& arguments, const Work& work, Row row, Denominator& denominator) {
  if (!work.has_sink) return inverse_of<C>(denominator);
  const Array& sinks = arguments.sinks;
  const char* address = sinks.data + row.head * sinks.head;
  const float sink =
      sinks.wide ? read_entry<C, float>(address) : bias_of(read_entry<C, Element<C.type>>(address));
  const float factor = join(denominator, {sink, 1}).own;
  return factor * inverse_of<C>(denominator);
}

template <Config C>
TW_INLINE void write_lse(const Arguments& arguments, const Work& work, Row row, Denominator denominator) {
  if (arguments.lse.data == nullptr) return;
  store<C.misaligned ? 1 : 4>(row_address(arguments.lse, work, row),
                              denominator.peak + scalar::log(denominator.total));
}

/// Writes those of a run that lie within the row. `column` is a multiple of their number.
template <Config C, class Elements>
TW_INLINE void write_run(const Array& out, char* row, int column, const Elements& run) {
  constexpr int size = size_of(C.type);
  constexpr int count = sizeof(Elements) / size;
  if (C.out.dense && column + count <= C.value_dim) {
    store<C.out.alignment>(row + column * size, run);
  } else if constexpr (!C.out.dense || C.value_dim % count != 0) {
    const auto elements = memory::from_bytes<Run<Element<C.type>, count>>(run);
    TW_UNROLL
    for (int i = 0; i < count; ++i) {
      if (column + i < C.value_dim)
        store<C.out.alignment>(row + (column + i) * out.column, elements.values[i]);
    }
  }
}

TW_INLINE bool is_split(const Arguments& arguments) { return arguments.schedule.splits.value() > 1; }

template <Config C>
TW_INLINE bool is_joined(const Arguments& arguments) {
  return !C.tiling.uses_warpgroups() && arguments.schedule.joined.value() > 1;
}

/// A row's results over some of its keys.
struct Partial {
  float* results;  ///< From the work's first column on.
  Denominator* denominator;
};

TW_INLINE Partial global_partial(const Arguments& arguments, unsigned index) {
  const Partials& partials = arguments.partials;
  return {partials.rows + 1LL * index * partials.pitch, partials.denominators + index};
}

/// What a work, or all those that it is joined with, leaves for the merge.
TW_INLINE Partial global_partial(const Arguments& arguments, const Work& work, Row row) {
  const auto count = [](const Divisor& divisor) { return static_cast<unsigned>(divisor.value()); };
  const Schedule& schedule = arguments.schedule;
  const unsigned head = work.batch * arguments.partials.batch_heads + row.head;
  const unsigned query = head * count(arguments.partials.queries) + work.query_offset + row.query;
  const unsigned split = schedule.joined.divide(static_cast<unsigned>(work.split));
  const Partial whole = global_partial(arguments, query * count(schedule.merged) + split);
  return {whole.results + work.column, whole.denominator};
}

/// The shared memory of a block of teams starts with a copy of each warp's work.
TW_INLINE unsigned team_memory(const Arguments& arguments, int team) {
  tile::SharedArena arena(shared_memory());
  arena.take_bytes(AttentionTiling::most_warps * sizeof(Work), alignof(Work));
  return arena.take_bytes(0) + team * arguments.schedule.team_bytes;
}

/// What a team leaves to be joined, in place of its tiles. `row` is in the tile.
template <Config C>
TW_INLINE float* shared_results(const Arguments& arguments, int team, int row) {
  return static_cast<float*>(tile::ptx::shared_pointer(team_memory(arguments, team))) +
         row * C.tiling.partial_pitch();
}

template <Config C>
TW_INLINE Partial partial_at(float* results) {
  return {results, reinterpret_cast<Denominator*>(results + C.tiling.value_columns)};
}

template <Config C>
TW_INLINE Partial partial_of(const Arguments& arguments, const Work& work, Row row) {
  if (!is_joined<C>(arguments)) return global_partial(arguments, work, row);
  const auto heads = static_cast<int>(arguments.schedule.tile_heads.value());
  const int team = C.tiling.warps == 1 ? threadIdx.x / tile::warp_lanes : 0;
  return partial_at<C>(
      shared_results<C>(arguments, team, row.query * heads + row.head - work.head - work.row));
}

template <Config C>
TW_INLINE void write_denominator(const Arguments& arguments, const Work& work, Row row,
                                 Denominator denominator) {
  if (work.column != 0 && !is_joined<C>(arguments)) return;
  if (is_split(arguments)) {
    *partial_of<C>(arguments, work, row).denominator = denominator;
  } else {
    write_lse<C>(arguments, work, row, denominator);
  }
}

}  // namespace tilewave::attention_kernel
