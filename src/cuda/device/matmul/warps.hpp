// The portable kernel: all the warps of a block copy the factors of later steps while they multiply this
// one's.
#pragma once

#include "cuda/device/block.hpp"
#include "cuda/device/matmul/product.hpp"

namespace tilewave::matmul_kernel {

template <Config C, class Epilogue>
TW_INLINE void warps(const Arguments& arguments) {
  constexpr int stages = C.tiling.stages;
  const unsigned ring = tile::SharedArena(shared_memory()).take_bytes(0);
  const int warp = tile::warp_index();
  for_each_turn<C>(arguments, [&](Index<C.wide> index) {
    const Work work = locate<C>(arguments, index);
    const auto a = a_panel<C, Element<C.type>>(arguments, work);
    const auto b = b_panel<C, typename Stage<C>::Term>(arguments, work);
    const int steps = ceil_div(work.depth, C.tiling.depth);
    Product<C, tile::Warp> product(warp);

    const auto fetch = [&](int step) {
      if (step + 1 < steps) {
        tile::prefetch<C.tiling.threads, typename Stage<C>::A>(a.from((step + 1) * C.tiling.depth));
        tile::prefetch<C.tiling.threads, typename Stage<C>::B>(b.from((step + 1) * C.tiling.depth));
      }
      if (step < steps) {
        const Stage<C> stage(ring, step % stages);
        tile::copy_async<C.tiling.threads>(stage.a(), a.from(step * C.tiling.depth));
        TW_UNROLL
        for (int term = 0; term < stage.b_terms; ++term)
          tile::copy_async<C.tiling.threads>(stage.b(term), b.from(step * C.tiling.depth, term));
      }
      tile::commit_copies();
    };

    if constexpr (is_persistent<C>) __syncthreads();
    TW_ROLLED
    for (int step = 0; step < stages - 1; ++step) fetch(step);
    TW_ROLLED
    for (int step = 0; step < steps; ++step) {
      tile::wait_for_copies<stages - 2>();
      __syncthreads();
      fetch(step + stages - 1);
      product.add(Stage<C>(ring, step % stages), false);
    }

    if constexpr (C.tiling.staged) __syncthreads();
    typename decltype(product)::template Writer<Epilogue> writer(arguments, ring, warp, product.corner());
    writer.aim(work);
    product.write(writer, arguments, work);
    writer.flush();
  });
}

}  // namespace tilewave::matmul_kernel
