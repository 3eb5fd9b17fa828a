// The kernel of sm_90: one thread streams the factors of tile after tile through a ring of stages, while
// warpgroups multiply them.
#pragma once

#include "cuda/device/block.hpp"
#include "cuda/device/matmul/product.hpp"

namespace tilewave::matmul_kernel {

template <Config C>
using Ring = tile::Pipeline<C.tiling.stages, C.tiling.cluster>;

template <Access How>
TW_INLINE tile::Position origin(long long line, int depth) {
  return How.along_depth ? tile::Position{static_cast<int>(line), depth}
                         : tile::Position{depth, static_cast<int>(line)};
}

template <Config C>
TW_INLINE void produce(const Arguments& arguments, Ring<C> pipeline, unsigned ring) {
  for_each_turn<C>(arguments, [&](unsigned index) {
    const Work work = locate<C>(arguments, index);
    const auto first = static_cast<int>(work.first_depth);
    TW_ROLLED
    for (int depth = first; depth < first + work.depth; depth += C.tiling.depth, pipeline.advance()) {
      const Stage<C> stage(ring, pipeline.stage());
      const tile::Arrival arrival = pipeline.acquire(arguments.stage_bytes);
      tile::copy_async(stage.a(), arguments.a_map, work.a, origin<C.a>(work.row, depth), arrival,
                       arguments.a.is_read_once);
      TW_UNROLL
      for (int term = 0; term < stage.b_terms; ++term) {
        tile::copy_async<C.tiling.cluster>(
            stage.b(term), arguments.b_map, work.b + term * arguments.b.term_stride,
            origin<C.b>(work.column, depth), arrival, arguments.b.is_read_once);
      }
    }
  });
  pipeline.close();
}

template <Config C, class Epilogue>
TW_INLINE void consume(const Arguments& arguments, Ring<C> pipeline, unsigned ring, unsigned staging,
                       int warp) {
  Product<C, SelectType<C.tiling.in_doubles, tile::Warp, tile::Warpgroup>> product(warp);
  typename decltype(product)::template Writer<Epilogue> writer(arguments, staging, warp, product.corner());
  for_each_turn<C>(arguments, [&](unsigned index) {
    const Work work = locate<C>(arguments, index);
    const int steps = ceil_div(work.depth, C.tiling.depth);
    const int pace = writer.pace(steps);
    int previous = 0;
    int step = 0;
    TW_ROLLED
    do {
      pipeline.wait();
      product.add(Stage<C>(ring, pipeline.stage()), step == 0);
      if (!product.lags || step > 0) pipeline.release(product.lags ? previous : pipeline.stage());
      previous = pipeline.stage();
      if constexpr (is_persistent<C>) writer.flush_some(pace);
      pipeline.advance();
    } while (++step < steps);
    writer.aim(work);
    product.wait();
    if (product.lags) pipeline.release(previous);
    // The results take the place of stages that other warps may still be reading.
    if constexpr (C.tiling.staged && !C.tiling.is_persistent)
      tile::ptx::wait_at_barrier(1, C.tiling.warps() * tile::warp_lanes);
    product.write(writer, arguments, work);
  });
  writer.flush();
}

template <Config C, class Epilogue>
TW_INLINE void warpgroups(const Arguments& arguments) {
  constexpr int consumers = C.tiling.warps();
  const int warp = tile::warp_index();
  if (warp == consumers && tile::elect_lane()) {
    tile::prefetch(arguments.a_map);
    tile::prefetch(arguments.b_map);
  }
  tile::SharedArena arena(shared_memory());
  const unsigned ring = arena.take_bytes(C.tiling.stages * Stage<C>::bytes);
  const unsigned staging = C.tiling.is_persistent ? arena.take_bytes(C.tiling.staging_bytes()) : ring;
  const Ring<C> pipeline(arena, consumers);

  // Three warpgroups start with 168 registers a thread, and two with all that a thread can have.
  constexpr bool trades_registers = consumers > tile::Warpgroup::warps;
  if (warp >= consumers) {
    if constexpr (trades_registers) tile::Warpgroup::shrink_registers<40>();
    if (warp == consumers && tile::elect_lane()) produce<C>(arguments, pipeline, ring);
  } else {
    if constexpr (trades_registers) tile::Warpgroup::grow_registers<232>();
    consume<C, Epilogue>(arguments, pipeline, ring, staging, warp);
  }
}

}  // namespace tilewave::matmul_kernel
