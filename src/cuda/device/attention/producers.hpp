// The warps that feed warpgroups: one finds the block's work and fetches its queries, and the others stream
// the keys, the values and any biases. Each waits only for room for its own tiles.
#pragma once

#include "cuda/device/attention/steps.hpp"

namespace tilewave::attention_kernel {

/// A work is written before its queries are fetched, and a step before its keys. The writers are never so far
/// ahead that they could overwrite an entry that is still needed.
struct Messages {
  static constexpr unsigned count = 8;

  Work works[count];
  Step steps[count];

  /// Only the lane that will release the step's keys reads it, so that its release covers the read.
  TW_INLINE Step receive(unsigned number) const {
    Step step{};
    if (tile::lane_index() == 0) step = steps[number % count];
    return {__shfl_sync(tile::all_lanes, step.key, 0), __shfl_sync(tile::all_lanes, step.flags, 0)};
  }
};

/// Each thread has its own, which keeps its places in the rings.
template <Config C>
struct Channels {
  static_assert(C.tiling.stages + 3 <= Messages::count && C.tiling.query_stages + 4 <= Messages::count);
  static constexpr bool streams_biases = C.tiling.bias_size > 0;

  TW_INLINE explicit Channels(tile::SharedArena arena)
      : stages(arena.take_bytes(Stages<C>::bytes(C.tiling.stages))),
        staging(arena.take_bytes(C.tiling.staging_bytes())),
        bias_tiles(arena.take_bytes(C.tiling.bias_stages * C.tiling.bias_bytes())),
        messages(*static_cast<Messages*>(tile::ptx::shared_pointer(arena.take_bytes(sizeof(Messages), 16)))),
        works(arena, streams_biases ? 3 : 2, false),
        queries(arena, C.tiling.warps, false),
        keys(arena, C.tiling.warps, false),
        values(arena, C.tiling.warps, false),
        biases(arena, C.tiling.warps, false) {}

  /// Every thread calls it once before it uses a pipeline.
  static TW_INLINE void open() { tile::ptx::wait_at_barrier(0, C.tiling.threads(1)); }

  TW_INLINE unsigned bias_tile() const { return bias_tiles + biases.stage() * C.tiling.bias_bytes(); }

  Stages<C> stages;
  unsigned staging;
  unsigned bias_tiles;
  Messages& messages;
  tile::Pipeline<1> works;  ///< To the warps that stream.
  tile::Pipeline<C.tiling.query_stages> queries;
  tile::Pipeline<C.tiling.stages> keys;
  tile::Pipeline<C.tiling.stages> values;
  tile::Pipeline<C.tiling.bias_stages> biases;
};

/// The last work that it passes on is one that does not exist.
template <Config C>
TW_INLINE void schedule_work(const MappedArguments& maps, Channels<C> channels) {
  const Arguments& arguments = maps.plain;
  const Schedule& schedule = arguments.schedule;
  unsigned count = 0;
  TW_ROLLED
  for (unsigned index = blockIdx.x, round = 1;; ++round) {
    const Work work = index < schedule.count ? locate<C>(arguments, index) : Work{};
    if (round == 1) channels.open();  // They were being set up meanwhile.
    if (work.exists() || index >= schedule.count) {
      if (tile::elect_lane()) {
        channels.messages.works[count % Messages::count] = work;
        channels.works.acquire(0);
        if (work.exists()) {
          tile::copy_async(channels.stages.queries(channels.queries.stage()), 0, maps.q_map,
                           coordinates_of(arguments.q, work, row_of(arguments, work, 0)),
                           channels.queries.acquire(QueryTile<C>::bytes));
        }
      }
      if (!work.exists()) return;
      __syncwarp();
      ++count;
      channels.works.advance();
      channels.queries.advance();
    }
    if (schedule.taken != nullptr) {
      // Work is drawn only as the last runs out, so that it goes to whoever is free.
      channels.works.wait_until_free();
      if (tile::lane_index() == 0) index = atomicAdd(schedule.taken, 1U);
      index = __shfl_sync(tile::all_lanes, index, 0) + gridDim.x;
    } else {
      // Dealing back and forth evens out work that gets ever lighter.
      index = round * gridDim.x + (round % 2 == 0 ? blockIdx.x : gridDim.x - 1 - blockIdx.x);
    }
  }
}

/// Fills a step's tile of k or v. From a paged cache, each lane copies one box of it.
template <Config C, class Shared>
TW_INLINE void fetch_step(const MappedArguments& maps, const tile::TensorMap& map, const Array& array,
                          const Work& work, int key, const tile::Pipeline<C.tiling.stages>& pipeline,
                          const Shared& target) {
  const int row = C.paged ? tile::lane_index() * maps.box_keys : 0;
  const KeyPlace place = place_of<C>(maps.plain, work, key + row);
  const tile::Coordinates origin{place.row, along(array.head, work.kv_head), along(array.batch, place.batch)};
  if constexpr (C.paged) {
    unsigned barrier = 0;
    if (tile::lane_index() == 0) barrier = pipeline.acquire(Shared::bytes).barrier;
    barrier = __shfl_sync(tile::all_lanes, barrier, 0);
    if (row < Shared::rows) tile::copy_async(target, row, map, origin, {barrier});
  } else if (tile::elect_lane()) {
    tile::copy_async(target, 0, map, origin, pipeline.acquire(Shared::bytes));
  }
}

template <Config C>
TW_INLINE void fetch_biases(const MappedArguments& maps, const Work& work, int key,
                            const Channels<C>& channels) {
  const Array& mask = maps.plain.mask;
  const Row row = row_of(maps.plain, work, 0);
  if (tile::elect_lane()) {
    tile::copy_async(BiasTile<C>{channels.bias_tile()}, 0, maps.bias_map,
                     {along(mask.head, row.head), row.query, along(mask.batch, work.batch)},
                     channels.biases.acquire(BiasTile<C>::bytes), key);
  }
}

enum class Stream : unsigned char { keys, values, biases };

/// The steps go with the keys, and end with one that does not exist.
template <Config C, Stream What>
TW_INLINE void stream(const MappedArguments& maps, Channels<C> channels) {
  const Arguments& arguments = maps.plain;
  constexpr bool has_steps = What == Stream::keys;
  unsigned announced = 0;
  const auto announce = [&](Step step) {
    channels.keys.wait_until_free();
    if (tile::lane_index() == 0) channels.messages.steps[announced % Messages::count] = step;
    ++announced;
    __syncwarp();
  };
  TW_ROLLED
  for (unsigned count = 0;; ++count, channels.works.advance()) {
    channels.works.wait();
    const Work& work = channels.messages.works[count % Messages::count];
    if (!work.exists()) break;
    Steps<C> steps(arguments, work);
    Step step = steps.next();
    // Rows that see nothing still have results to write, so they get a step beyond their keys.
    if (!step.is(Step::exists)) step = {work.keys.end, Step::exists | Step::cut};
    step.flags |= Step::first;
    bool holds_work = true;
    TW_ROLLED
    while (step.is(Step::exists)) {
      const Step next = steps.next();
      if (holds_work && (!has_steps || !steps.has_more())) {
        channels.works.release(0);
        holds_work = false;
      }
      if constexpr (has_steps) {
        const bool has_spare_rows = C.paged || work.key_offset + work.length < arguments.keys;
        if (has_spare_rows && step.key + C.tiling.keys > work.length) step.flags |= Step::overhangs;
        if (!next.is(Step::exists)) step.flags |= Step::last;
        announce(step);
        fetch_step<C>(maps, maps.k_map, arguments.k, work, step.key, channels.keys,
                      channels.stages.keys(channels.keys.stage()));
        channels.keys.advance();
      } else if constexpr (What == Stream::values) {
        fetch_step<C>(maps, maps.v_map, arguments.v, work, step.key, channels.values,
                      channels.stages.values(channels.values.stage()));
        channels.values.advance();
      } else if (step.is(Step::biased)) {
        fetch_biases<C>(maps, work, step.key, channels);
        channels.biases.advance();
      }
      step = next;
    }
  }
  if constexpr (has_steps) {
    announce({0, Step::first});
    if (tile::elect_lane()) channels.keys.acquire(0);
  }
}

}  // namespace tilewave::attention_kernel
