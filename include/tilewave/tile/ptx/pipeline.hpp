// The barriers, tensor copies and clusters of sm_90. Barriers and targets are addresses in shared memory.
#pragma once

#include "tilewave/tile/base.hpp"

#ifdef __CUDACC__
namespace tilewave::tile::ptx {

TW_TILE_INLINE bool elect() {
  int chosen;
  asm volatile("{\n.reg .pred is;\nelect.sync _|is, 0xFFFFFFFF;\nselp.b32 %0, 1, 0, is;\n}" : "=r"(chosen));
  return chosen != 0;
}

TW_TILE_INLINE void initialize_barrier(unsigned barrier, int arrivals) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals) : "memory");
}

/// Makes initialised barriers visible to the copy engine and to the cluster.
TW_TILE_INLINE void publish_barriers() { asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory"); }

TW_TILE_INLINE void arrive(unsigned barrier) {
  asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier) : "memory");
}

/// Arrives at the barrier of the same address in another block of the cluster.
TW_TILE_INLINE void arrive_in_block(unsigned barrier, int block) {
  unsigned remote;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(remote) : "r"(barrier), "r"(block));
  asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(remote) : "memory");
}

TW_TILE_INLINE void arrive_expecting(unsigned barrier, int bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes)
               : "memory");
}

/// Waits until the barrier's phase of this parity is over.
TW_TILE_INLINE void wait_for_phase(unsigned barrier, unsigned parity) {
  asm volatile(
      "{\n.reg .pred over;\n"
      "again: mbarrier.try_wait.parity.shared::cta.b64 over, [%0], %1;\n"
      "@!over bra again;\n}" ::"r"(barrier),
      "r"(parity)
      : "memory");
}

TW_TILE_INLINE void prefetch_tensor_map(const void* map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(map) : "memory");
}

/// Copies the box at (x, y, z) to the same address in each of the cluster's `Blocks` blocks. What one block
/// reads `once` is the first to leave the L2 cache. Other copies carry no hint: even the default one makes a
/// box that many blocks read a sixth slower.
template <int Blocks>
TW_TILE_INLINE void copy_box(unsigned target, const void* map, int x, int y, int z, unsigned barrier,
                             bool once) {
#define TW_COPY_BOX(suffix, last, operand)                                                          \
  asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes" suffix \
               " [%0], [%1, {%2, %3, %4}], [%5]" last ";" ::"r"(target),                            \
               "l"(map), "r"(x), "r"(y), "r"(z), "r"(barrier), operand                              \
               : "memory")
  if constexpr (Blocks > 1) {
    TW_COPY_BOX(".multicast::cluster", ", %6", "h"(static_cast<unsigned short>((1 << Blocks) - 1)));
  } else if (once) {
    unsigned long long policy;
    asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(policy));
    TW_COPY_BOX(".L2::cache_hint", ", %6", "l"(policy));
  } else {
    TW_COPY_BOX("", "", "n"(0));
  }
#undef TW_COPY_BOX
}

/// The same for one block and a map of four axes.
TW_TILE_INLINE void copy_box(unsigned target, const void* map, int x, const int (&rest)[3],
                             unsigned barrier) {
  asm volatile(
      "cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%2, %3, %4, %5}], [%6];" ::"r"(target),
      "l"(map), "r"(x), "r"(rest[0]), "r"(rest[1]), "r"(rest[2]), "r"(barrier)
      : "memory");
}

TW_TILE_INLINE void store_box(const void* map, int x, const int (&rest)[3], unsigned source) {
  asm volatile(
      "cp.async.bulk.tensor.4d.global.shared::cta.bulk_group [%0, {%1, %2, %3, %4}], [%5];" ::"l"(map),
      "r"(x), "r"(rest[0]), "r"(rest[1]), "r"(rest[2]), "r"(source)
      : "memory");
}

TW_TILE_INLINE void commit_stores() { asm volatile("cp.async.bulk.commit_group;" ::: "memory"); }
TW_TILE_INLINE void wait_for_stores() { asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory"); }

/// These two take the number of one of the block's 16 barriers, which opens once `threads` have come to it.
TW_TILE_INLINE void wait_at_barrier(int number, int threads) {
  asm volatile("bar.sync %0, %1;" ::"r"(number), "r"(threads) : "memory");
}

TW_TILE_INLINE void arrive_at_barrier(int number, int threads) {
  asm volatile("bar.arrive %0, %1;" ::"r"(number), "r"(threads) : "memory");
}

TW_TILE_INLINE void synchronize_cluster() {
  asm volatile("barrier.cluster.arrive.relaxed;\nbarrier.cluster.wait;" ::: "memory");
}

}  // namespace tilewave::tile::ptx
#endif
