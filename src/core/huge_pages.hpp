// Huge pages make the first touch of a large block several times cheaper, and strided walks through it too.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>
#include <vector>

namespace tilewave {

inline constexpr std::size_t huge_page_bytes = std::size_t{1} << 21;

/// It must come before the memory is first touched.
inline void prefer_huge_pages(void* memory, std::size_t bytes) {
  if (std::align(huge_page_bytes, huge_page_bytes, memory, bytes) != nullptr)
    madvise(memory, bytes, MADV_HUGEPAGE);
}

template <class T>
std::vector<T> vector_on_huge_pages(std::size_t size) {
  std::vector<T> values;
  values.reserve(size);
  prefer_huge_pages(values.data(), size * sizeof(T));
  values.resize(size);
  return values;
}

}  // namespace tilewave
