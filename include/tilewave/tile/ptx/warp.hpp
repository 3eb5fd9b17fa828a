// The matrix instructions of one warp, for sm_80 and later.
#pragma once

#include "tilewave/tile/base.hpp"

#ifdef __CUDACC__
namespace tilewave::tile::ptx {

#define TW_MMA(shape, type)                                                  \
  asm("mma.sync.aligned." shape ".row.col.f32." type "." type                \
      ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])           \
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))

/// 16x8 sums += 16x16 times 16x8.
template <bool Brain>
TW_TILE_INLINE void mma(float* sums, const unsigned (&a)[4], const unsigned (&b)[2]) {
  if constexpr (Brain) {
    TW_MMA("m16n8k16", "bf16");
  } else {
    TW_MMA("m16n8k16", "f16");
  }
}

/// 16x8 sums += 16x8 times 8x8.
TW_TILE_INLINE void mma_tf32(float* sums, const unsigned (&a)[4], const unsigned (&b)[2]) {
  TW_MMA("m16n8k8", "tf32");
}

#undef TW_MMA

/// The same in float64. Before sm_90 it takes four instructions.
TW_TILE_INLINE void mma_double(double* sums, const double (&a)[4], const double (&b)[2]) {
  if constexpr (uses_sm90a) {
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
        "{%0, %1, %2, %3};"
        : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
        : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]), "d"(b[1]));
  } else {
    TW_TILE_UNROLL
    for (int i = 0; i < 4; ++i) {
      asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
          : "+d"(sums[i % 2 * 2]), "+d"(sums[i % 2 * 2 + 1])
          : "d"(a[i]), "d"(b[i / 2]));
    }
  }
}

/// Reads four 8x8 matrices of 16-bit elements, of which each lane names one row.
template <bool Transpose>
TW_TILE_INLINE void load_matrices(unsigned (&words)[4], unsigned row_address) {
#define TW_LDMATRIX(suffix)                                                                 \
  asm volatile("ldmatrix.sync.aligned.m8n8.x4" suffix ".shared.b16 {%0, %1, %2, %3}, [%4];" \
               : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])             \
               : "r"(row_address)                                                           \
               : "memory")
  if constexpr (Transpose) {
    TW_LDMATRIX(".trans");
  } else {
    TW_LDMATRIX("");
  }
#undef TW_LDMATRIX
}

/// The reverse of `load_matrices<false>`. It needs sm_90.
TW_TILE_INLINE void store_matrices(unsigned row_address, const unsigned (&words)[4]) {
  asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(row_address),
               "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3])
               : "memory");
}

/// Transposes an 8x8 matrix of 16-bit elements, of which each lane holds two.
TW_TILE_INLINE unsigned transpose_matrix(unsigned word) {
  asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(word));
  return word;
}

}  // namespace tilewave::tile::ptx
#endif
