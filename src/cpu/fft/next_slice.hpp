// Fetching the next slice of a batch while executors, which see only the present one, work in the cache.
#pragma once

#include "cpu/fft/program.hpp"

namespace tilewave::cpu::fft {

/// While it lives, the calling thread's executors fetch its memory whenever they have none of their own to
/// fetch.
class NextSlice {
 public:
  /// The fetches are spread over `passes` passes over about as much memory.
  NextSlice(const Lookahead& memory, int passes);
  NextSlice(const NextSlice&) = delete;
  NextSlice& operator=(const NextSlice&) = delete;
  ~NextSlice();

  /// Takes what to fetch during a pass over `bytes`, which may be nothing.
  static void take_share(std::ptrdiff_t bytes, Lookahead& share);

 private:
  Lookahead left_;
  int passes_;
  NextSlice* outer_;
};

}  // namespace tilewave::cpu::fft
