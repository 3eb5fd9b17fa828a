// The warp that feeds warpgroups. It finds the block's work, and streams its tiles through shared memory.
#pragma once

#include "cuda/device/attention/steps.hpp"

namespace tilewave::attention_kernel {

/// What the producer tells the warpgroups. It writes an entry before the keys of that step, and is never so
/// far ahead that it could overwrite one that they still need.
struct Messages {
  static constexpr unsigned count = 8;

  Work works[count];
  Step steps[count];
};

/// Each thread has its own, which keeps its places in the rings.
template <Config C>
struct Channels {
  static_assert(C.tiling.stages + 3 <= Messages::count && sizeof(Messages) <= 768);

  TW_INLINE explicit Channels(tile::SharedArena arena)
      : stages(arena.take_bytes(Stages<C>::bytes(C.tiling.stages))),
        messages(*static_cast<Messages*>(tile::ptx::shared_pointer(arena.take_bytes(sizeof(Messages), 16)))),
        queries(arena, C.tiling.warps),
        keys(arena, C.tiling.warps),
        values(arena, C.tiling.warps) {}

  Stages<C> stages;
  Messages& messages;
  tile::Pipeline<C.tiling.query_stages> queries;
  tile::Pipeline<C.tiling.stages> keys;
  tile::Pipeline<C.tiling.stages> values;
};

/// All the lanes of a warp run it together.
template <Config C>
class Producer {
 public:
  TW_INLINE Producer(const MappedArguments& arguments, const Channels<C>& channels)
      : maps_(arguments), arguments_(arguments.plain), channels_(channels) {}

  TW_INLINE void run() {
    unsigned* const taken = arguments_.schedule.taken;
    unsigned works = 0;
    TW_ROLLED
    for (unsigned index = blockIdx.x; index < arguments_.schedule.count;) {
      const auto draw = [&] {
        if (taken != nullptr && tile::lane_index() == 0) index = atomicAdd(taken, 1U);
      };
      Work work = locate<C>(arguments_, index);
      if (work.exists()) {
        feed(work, channels_.messages.works[works++ % Messages::count], draw);
      } else {
        draw();
      }
      index = __shfl_sync(tile::all_lanes, index, 0) + gridDim.x;
    }
    announce({0, Step::first});
    if (tile::elect_lane()) channels_.keys.acquire(0);
    fetch_waiting_values();
  }

 private:
  /// A step's tile of k or v. In a paged cache, each lane has one box of it.
  struct Origin {
    KeyPlace place;
    int head = -1;
  };

  /// Calls `draw` as late as it can without delaying the next work, so that work goes to whoever is free.
  template <class Draw>
  TW_INLINE void feed(Work& work, Work& message, const Draw& draw) {
    Steps<C> steps(arguments_, work);
    Step step = steps.next();
    if (!step.is(Step::exists)) {
      // Rows that see nothing still have results to write, so they get a step in which all is hidden.
      work.keys = {0, 0};
      step = {0, Step::exists | Step::cut};
    }
    step.flags |= Step::first;
    if (tile::lane_index() == 0) message = work;
    __syncwarp();
    // From here on the work is read back from shared memory, because this warp has few registers.
    TW_ROLLED
    while (step.is(Step::exists)) {
      const Step next = steps.next();
      if (!next.is(Step::exists)) {
        step.flags |= Step::last;
        draw();
      }
      const bool has_spare_rows = C.paged || message.key_offset + message.length < arguments_.keys;
      if (has_spare_rows && step.key + C.tiling.keys > message.length) step.flags |= Step::overhangs;
      const int ahead = C.paged ? min(tile::lane_index() * maps_.box_keys, C.tiling.keys - 1) : 0;
      const Origin origin{place_of<C>(arguments_, message, step.key + ahead), message.kv_head};
      announce(step);
      fetch(channels_.keys, channels_.stages.keys(channels_.keys.stage()), maps_.k_map, arguments_.k, origin);
      if (step.is(Step::first)) fetch_queries(message);
      fetch_waiting_values();
      waiting_ = origin;
      step = next;
    }
  }

  TW_INLINE void announce(Step step) {
    if (tile::lane_index() == 0) channels_.messages.steps[steps_ % Messages::count] = step;
    ++steps_;
    __syncwarp();
  }

  /// A map has one position along an axis that its array is broadcast on.
  static TW_INLINE int along(long long stride, int position) { return stride != 0 ? position : 0; }

  TW_INLINE void fetch_queries(const Work& work) {
    const Array& q = arguments_.q;
    const int query = work.query_offset + row_of(arguments_, work, 0).query;
    if (tile::elect_lane()) {
      tile::copy_async(channels_.stages.queries(channels_.queries.stage()), 0, maps_.q_map,
                       {work.head, query, along(q.batch, work.batch)},
                       channels_.queries.acquire(QueryTile<C>::bytes));
    }
    channels_.queries.advance();
  }

  /// Values are needed a step later than their keys, and so are fetched after those of the next step.
  TW_INLINE void fetch_waiting_values() {
    if (waiting_.head < 0) return;
    fetch(channels_.values, channels_.stages.values(channels_.values.stage()), maps_.v_map, arguments_.v,
          waiting_);
  }

  template <class Shared>
  TW_INLINE void fetch(tile::Pipeline<C.tiling.stages>& pipeline, const Shared& target,
                       const tile::TensorMap& map, const Array& array, Origin origin) {
    const tile::Coordinates start{origin.place.row, along(array.head, origin.head),
                                  along(array.batch, origin.place.batch)};
    if constexpr (C.paged) {
      unsigned barrier = 0;
      if (tile::lane_index() == 0) barrier = pipeline.acquire(Shared::bytes).barrier;
      barrier = __shfl_sync(tile::all_lanes, barrier, 0);
      const int row = tile::lane_index() * maps_.box_keys;
      if (row < Shared::rows) tile::copy_async(target, row, map, start, {barrier});
    } else if (tile::elect_lane()) {
      tile::copy_async(target, 0, map, start, pipeline.acquire(Shared::bytes));
    }
    pipeline.advance();
  }

  const MappedArguments& maps_;
  const Arguments& arguments_;
  Channels<C> channels_;
  unsigned steps_ = 0;
  Origin waiting_{};
};

}  // namespace tilewave::attention_kernel
