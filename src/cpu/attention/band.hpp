// One task: the rows that share each block of keys while it is in the cache.
#pragma once

#include <cstdint>

#include "cpu/attention/head.hpp"
#include "cpu/attention/job.hpp"

namespace tilewave::cpu::attention {

struct Band {
  const Job& job;
  const Scratch& scratch;
  Head head;
  Interval rows;

  /// Sets `sums` to those over one of the plan's ranges of keys.
  void sum(std::int64_t split, Sums sums) const;
  /// Adds the sums over other keys to `sums`.
  void merge(Sums sums, Sums other) const;
  /// Writes the outputs, and spoils `sums`.
  void finish(Sums sums) const;
};

}  // namespace tilewave::cpu::attention
