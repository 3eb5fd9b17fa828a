// What a test cannot do under AddressSanitizer or ThreadSanitizer.
#pragma once

#include <dlfcn.h>
#include <gtest/gtest.h>

namespace tilewave::test {

/// Its allocator keeps no figures for mallinfo, and reserves far more address space than it uses.
inline bool has_sanitizer_heap() { return dlsym(RTLD_DEFAULT, "__sanitizer_get_heap_size") != nullptr; }

}  // namespace tilewave::test

#define SKIP_WITH_SANITIZER_HEAP(reason) \
  if (::tilewave::test::has_sanitizer_heap()) GTEST_SKIP() << (reason)
