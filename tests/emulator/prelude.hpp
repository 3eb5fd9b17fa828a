// CUDA's keywords and intrinsics for the host compiler, included ahead of every emulated kernel.
#pragma once

#include "interface.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): CUDA chose these names.

#define EMULATOR_EXPORT __attribute__((visibility("default")))

extern "C" {
EMULATOR_EXPORT emulator::Machine emulated_machine;  // NOLINT(misc-definitions-in-headers)
}

namespace emulator {

constexpr int most_threads(int threads, int /*least_blocks*/ = 1) { return threads; }

template <class Arguments>
void call(void (*kernel)(Arguments), const void* arguments) {
  static_assert(sizeof(Arguments) <= 4096, "a kernel's arguments are limited to 4 KiB");
  kernel(*static_cast<const Arguments*>(arguments));
}

template <class Arguments>
constexpr unsigned argument_bytes(void (* /*kernel*/)(Arguments)) {
  return sizeof(Arguments);
}

inline int lane() { return static_cast<int>(emulated_machine.thread_index.x % warp_size); }

/// Reads from lane `source` of this thread's group of `width` lanes, or from itself if there is no such lane.
template <class T>
T shuffle(unsigned mask, T value, int source, int width) {
  static_assert(sizeof(T) <= 8 && !__is_class(T), "shuffles move one number");
  unsigned long long bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  const int from = source >= 0 && source < width ? lane() / width * width + source : lane();
  __builtin_memcpy(&value, emulated_machine.exchange_in_warp(mask, bits) + from, sizeof value);
  return value;
}

}  // namespace emulator

#define __device__
#define __host__
#define __global__
#define __grid_constant__
#define __forceinline__ inline
#define __noinline__
#define __align__(bytes) __attribute__((aligned(bytes)))
// It stands between `extern "C" void` and the kernel's name, so it ends that declaration and begins another.
#define __launch_bounds__(...)                                                                      \
  emulated_unused();                                                                                \
  extern "C" EMULATOR_EXPORT const int emulated_most_threads = emulator::most_threads(__VA_ARGS__); \
  extern "C" void

#define __cluster_dims__(blocks, y, z)                                               \
  emulated_unused();                                                                 \
  extern "C" EMULATOR_EXPORT const int emulated_cluster_size = (blocks) * (y) * (z); \
  extern "C" void

using size_t = decltype(sizeof 0);

static const emulator::Index& threadIdx = emulated_machine.thread_index;
static const emulator::Index& blockIdx = emulated_machine.block_index;
static const emulator::Index& blockDim = emulated_machine.block_size;
static const emulator::Index& gridDim = emulated_machine.grid_size;
inline constexpr int warpSize = emulator::warp_size;

inline unsigned char* __dynamic_shared_memory() { return emulated_machine.shared_memory; }
[[noreturn]] inline void __trap() { __builtin_trap(); }

inline void __syncthreads(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  emulated_machine.await_block(file, line);
}
inline int __syncthreads_or(int vote) {
  static bool outcomes[16];
  bool& outcome = outcomes[blockIdx.x % emulated_machine.cluster_size];
  outcome = false;
  __syncthreads();
  outcome = outcome || vote != 0;
  __syncthreads();
  const bool result = outcome;
  __syncthreads();
  return result;
}
inline void __syncwarp(unsigned mask = ~0U) { emulated_machine.exchange_in_warp(mask, 0); }
inline void __threadfence() {}

inline unsigned __clusterRelativeBlockRank() { return blockIdx.x % emulated_machine.cluster_size; }
inline void __cluster_barrier_arrive() {}
inline void __cluster_barrier_wait() { emulated_machine.await_cluster(); }
inline void* __cluster_map_shared_rank(const void* address, unsigned rank) {
  if (rank >= emulated_machine.cluster_size) __trap();
  return emulated_machine.cluster_shared_memory[rank] +
         (static_cast<const unsigned char*>(address) - emulated_machine.shared_memory);
}

template <class T>
T __shfl_sync(unsigned mask, T value, int source, int width = warpSize) {
  return emulator::shuffle(mask, value, source & (width - 1), width);
}
template <class T>
T __shfl_up_sync(unsigned mask, T value, unsigned distance, int width = warpSize) {
  return emulator::shuffle(mask, value, emulator::lane() % width - static_cast<int>(distance), width);
}
template <class T>
T __shfl_down_sync(unsigned mask, T value, unsigned distance, int width = warpSize) {
  return emulator::shuffle(mask, value, emulator::lane() % width + static_cast<int>(distance), width);
}
/// It may read from an earlier group of lanes, but not from a later one.
template <class T>
T __shfl_xor_sync(unsigned mask, T value, int bits, int width = warpSize) {
  const int source = emulator::lane() ^ bits;
  return emulator::shuffle(mask, value, source / width > emulator::lane() / width ? -1 : source, warpSize);
}

inline unsigned __ballot_sync(unsigned mask, int vote) {
  const unsigned long long* votes = emulated_machine.exchange_in_warp(mask, vote != 0);
  unsigned bits = 0;
  for (int lane = 0; lane < warpSize; ++lane) bits |= unsigned{votes[lane] == 1} << lane;
  return bits;
}
inline int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }

template <class T>
T __ldg(const T* address) {
  static_assert(!__is_class(T), "__ldg has no overload for a struct of one's own");
  return *address;
}

template <class T>
T atomicAdd(T* address, T value) {
  const T old = *address;
  *address = old + value;
  return old;
}

inline unsigned __umulhi(unsigned a, unsigned b) { return static_cast<unsigned long long>(a) * b >> 32; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return static_cast<unsigned __int128>(a) * b >> 64;
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return (static_cast<unsigned long long>(high) << 32 | low) >> (shift & 31);
}
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return (static_cast<unsigned long long>(high) << 32 | low) << (shift & 31) >> 32;
}
inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return shift >= 32 ? low : __funnelshift_l(low, high, shift);
}
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  const unsigned long long bytes = static_cast<unsigned long long>(high) << 32 | low;
  unsigned result = 0;
  for (int byte = 0; byte < 4; ++byte) result |= (bytes >> 8 * (selector >> 4 * byte & 7) & 0xFF) << 8 * byte;
  return result;
}
inline int __popc(unsigned bits) { return __builtin_popcount(bits); }
inline int __ffs(int bits) { return __builtin_ffs(bits); }
inline int __clz(int bits) { return bits == 0 ? 32 : __builtin_clz(bits); }
inline int __clzll(long long bits) { return bits == 0 ? 64 : __builtin_clzll(bits); }

inline float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
inline float __int_as_float(int bits) { return __builtin_bit_cast(float, bits); }
inline double __longlong_as_double(long long bits) { return __builtin_bit_cast(double, bits); }
inline unsigned __float_as_uint(float value) { return __builtin_bit_cast(unsigned, value); }
inline int __float_as_int(float value) { return __builtin_bit_cast(int, value); }
inline long long __double_as_longlong(double value) { return __builtin_bit_cast(long long, value); }
inline float __fmaf_rn(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
inline float fmaxf(float a, float b) { return a > b || b != b ? a : b; }
inline float fabsf(float value) { return __builtin_fabsf(value); }
inline double __fma_rn(double a, double b, double c) { return __builtin_fma(a, b, c); }

template <class T>
T min(T a, T b) {
  return b < a ? b : a;
}
template <class T>
T max(T a, T b) {
  return a < b ? b : a;
}

// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

// These build on the intrinsics above.
#include "pipeline_instructions.hpp"
#include "tensor_instructions.hpp"
