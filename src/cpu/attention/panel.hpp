// The rows that are multiplied at once, and their step through one block of keys.
//
// With a row in each lane, the scores are k times the transposed queries: k and v are then read as they lie,
// and the softmax needs no sum across lanes. A panel of too few rows for that takes dot products.
#pragma once

#include <cstdint>

#include "cpu/attention/head.hpp"
#include "cpu/attention/job.hpp"
#include "cpu/attention/key_block.hpp"
#include "cpu/attention/sliced_block.hpp"

namespace tilewave::cpu::attention {

class Panel {
 public:
  /// `sums` starts at the panel's first row, and `index` is its place in the band.
  Panel(const Job& job, const Head& head, const Scratch& scratch, Interval rows, Sums sums, int index);

  /// Finds the keys of the next block that matter to these rows, and returns them.
  Interval survey(Interval block);
  /// Adds those keys to the sums.
  void absorb(const KeyBlock& keys, KeyBlock& values);
  bool can_absorb(const SlicedBlock& block) const;
  void absorb(const SlicedBlock& block);
  /// Follows the last block.
  void close();

 private:
  void read_rows(const Transfer& read, const void* array, const Strides& strides, Interval columns,
                 float* target) const;
  Interval keys_of(Interval rows) const;
  float* score_at(std::int64_t row, std::int64_t key) const;

  void score_by_tiles(const KeyRows& keys) const;
  void score_by_dots(const matmul::Microkernels<float>& kernels, const KeyRows& keys) const;
  void weigh(bool clears_all);
  void weigh_strip(Interval rows, bool clears_all, float* factors) const;
  void weigh_rows(float* factors) const;
  void add_values(const KeyBlock& values) const;
  void add_non_finite(const KeyRows& values) const;

  const Job& job_;
  const Kernels& kernels_;
  const Head& head_;
  const Scratch& scratch_;
  Interval rows_;
  Sums sums_;
  float* queries_;
  matmul::Slice* query_slices_;
  matmul::Magnitudes of_queries_;
  bool takes_dots_;
  Interval seen_by_any_;
  Interval seen_by_all_;
  bool has_begun_ = false;

  // Of the current block:
  Interval keys_;
  std::int64_t first_scored_ = 0;  ///< The key that the scores start at.
  Interval masked_;                ///< The keys whose scores the mask changes.
  bool is_cut_ = false;            ///< Whether an edge of the window crosses it.
};

}  // namespace tilewave::cpu::attention
