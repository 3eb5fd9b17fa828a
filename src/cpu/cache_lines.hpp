// Sizing scratch by the cache line.
#pragma once

#include <cstddef>

namespace tilewave::cpu {

/// `bytes`, rounded up so that what follows starts on a cache line too.
constexpr std::ptrdiff_t whole_lines(std::ptrdiff_t bytes) { return (bytes + 63) / 64 * 64; }

/// `bytes`, rounded up so that rows of this pitch fall in different sets of a cache.
constexpr std::ptrdiff_t odd_lines(std::ptrdiff_t bytes) { return whole_lines(bytes) | 64; }

}  // namespace tilewave::cpu
