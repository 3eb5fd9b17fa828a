// Shared memory by its 32-bit addresses, and the copies in and out of it of sm_80 and later.
#pragma once

#include "tilewave/tile/base.hpp"

#ifdef __CUDACC__
namespace tilewave::tile::ptx {

TW_TILE_INLINE unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

TW_TILE_INLINE void* shared_pointer(unsigned address) { return __cvta_shared_to_generic(address); }

/// Copies the first `valid` of 4, 8 or 16 bytes, and fills the rest with zeros.
template <int Bytes>
TW_TILE_INLINE void copy_async(unsigned target, const void* source, int valid) {
  const auto address = __cvta_generic_to_global(source);
  if constexpr (Bytes == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(target), "l"(address), "r"(valid)
                 : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(target), "l"(address), "n"(Bytes),
                 "r"(valid)
                 : "memory");
  }
}

/// The compiler may cut a plain store of a struct into four.
TW_TILE_INLINE void store_chunk(void* global, const Chunk& chunk) {
  asm volatile("st.global.v4.b32 [%0], {%1, %2, %3, %4};" ::"l"(__cvta_generic_to_global(global)),
               "r"(chunk.words[0]), "r"(chunk.words[1]), "r"(chunk.words[2]), "r"(chunk.words[3]));
}

TW_TILE_INLINE void prefetch(const void* global) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(global)));
}

TW_TILE_INLINE void commit_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

template <int Pending>
TW_TILE_INLINE void wait_for_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
}

}  // namespace tilewave::tile::ptx
#endif
