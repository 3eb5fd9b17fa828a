// Global memory accesses as wide as a known alignment allows.
#pragma once

#include "math/select_type.hpp"
#include "math/target.hpp"

namespace tilewave {
namespace memory {

#ifdef __CUDACC__
using Word8 = uint2;
using Word16 = uint4;
#else
struct alignas(8) Word8 {
  unsigned parts[2];
};
struct alignas(16) Word16 {
  unsigned parts[4];
};
#endif

/// What one instruction moves.
template <int Bytes>
using Word = SelectType<Bytes == 1, unsigned char,
                        SelectType<Bytes == 2, unsigned short,
                                   SelectType<Bytes == 4, unsigned, SelectType<Bytes == 8, Word8, Word16>>>>;

/// A T as the widest words that both its size and its address allow.
template <class T, int Alignment>
struct Words {
  static constexpr int bits = static_cast<int>(sizeof(T)) | Alignment | 16;
  static constexpr int width = bits & -bits;
  static constexpr int count = sizeof(T) / width;
  Word<width> words[count];
};

template <class To, class From>
TW_INLINE To from_bytes(const From& from) {
  return __builtin_bit_cast(To, from);
}

}  // namespace memory

/// A pointer from a sum of integers, which the compiler could not otherwise tell from one to shared memory.
TW_INLINE char* global_pointer(long long address) {
#ifdef __CUDACC__
  return static_cast<char*>(__cvta_global_to_generic(address));
#else
  return reinterpret_cast<char*>(address);  // NOLINT(performance-no-int-to-ptr)
#endif
}

/// Reads a T whose address is a multiple of `Alignment`.
template <class T, int Alignment = alignof(T)>
TW_INLINE T load(const void* address) {
  using Words = memory::Words<T, Alignment>;
  Words value;
  TW_UNROLL
  for (int i = 0; i < Words::count; ++i)
    value.words[i] = static_cast<const memory::Word<Words::width>*>(address)[i];
  return memory::from_bytes<T>(value);
}

/// Writes a T whose address is a multiple of `Alignment`.
template <int Alignment, class T>
TW_INLINE void store(void* address, const T& value) {
  using Words = memory::Words<T, Alignment>;
  const auto parts = memory::from_bytes<Words>(value);
  TW_UNROLL
  for (int i = 0; i < Words::count; ++i)
    static_cast<memory::Word<Words::width>*>(address)[i] = parts.words[i];
}

/// Reads what the kernel never writes, which lets the compiler move the read across barriers.
template <class T, int Alignment>
TW_INLINE T load_constant(const void* address) {
#ifdef __CUDACC__
  using Words = memory::Words<T, Alignment>;
  Words value;
  TW_UNROLL
  for (int i = 0; i < Words::count; ++i)
    value.words[i] = __ldg(static_cast<const memory::Word<Words::width>*>(address) + i);
  return memory::from_bytes<T>(value);
#else
  return load<T, Alignment>(address);
#endif
}

template <class T>
TW_INLINE T load_constant(const T* address) {
  return load_constant<T, sizeof(T)>(static_cast<const void*>(address));
}

}  // namespace tilewave
