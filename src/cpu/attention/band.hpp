// One task: the rows that share each block of keys while it is in the cache.
#pragma once

#include <cstdint>

#include "cpu/attention/head.hpp"
#include "cpu/attention/job.hpp"

namespace tilewave::cpu::attention {

class Band {
 public:
  /// `split` is one of the plan's ranges of keys.
  Band(const Job& job, const Scratch& scratch, const Head& head, Interval rows, std::int64_t split);

  /// Room for this band's sums in the thread's scratch memory.
  Sums own_sums() const { return Sums::in(scratch_.sums, rows_.size()); }

  /// Sets `sums` to those over the band's keys. The band that follows, if there is one, is prefetched.
  void sum(Sums sums, const Band* next) const;
  /// Adds the sums over other keys to `sums`.
  void merge(Sums sums, Sums other) const;
  /// Writes the outputs, and spoils `sums`.
  void finish(Sums sums) const;

 private:
  Interval block_after(Interval block) const {
    return keys_.within({block.end, block.end + job_.plan.block_keys});
  }

  Interval whole_block(Interval block) const;
  void prefetch_during(Interval block, Interval needed, const Band* next) const;
  void prefetch_rows(const void* array, const Strides& strides, DType type, Interval columns) const;
  void prefetch_block(Interval block) const;
  void add_sinks(const attention_plan::Table& table, Sums sums, float* factors) const;

  const Job& job_;
  const Scratch& scratch_;
  Head head_;
  Interval rows_;
  Interval keys_;      ///< Those of the split that the rows may see.
  Interval all_keys_;  ///< Those that any row of the head may see.
  Interval first_block_;
};

}  // namespace tilewave::cpu::attention
