// The plain formula of attention, on the values of a call's arrays.
#pragma once

#include <cstdint>
#include <vector>

#include "tilewave/attention.hpp"

namespace tilewave::test {

/// An array's elements in row-major order. One that a call lacks has rank 0.
struct Values {
  Dims shape;
  std::vector<double> data;

  bool exists() const { return !shape.empty(); }
  /// Where an element is in `data`. Axes of extent 1 broadcast, and those left out are at 0.
  std::int64_t place(const Dims& index) const;
  double operator[](const Dims& index) const { return data[place(index)]; }
};

/// With one batch axis, and no axis left out.
struct AttentionValues {
  Values q, k, v, mask, sinks, kv_lengths, q_offsets, kv_offsets, page_table;
  bool is_mask_boolean = false;
  AttentionOptions options;
};

struct AttentionResults {
  std::vector<double> out;
  std::vector<double> lse;
  std::vector<bool> is_seen;  ///< For each row of k.
};

/// In float64, or as a framework computes it in a narrower type: sums in float32, and each step rounded.
AttentionResults plain_attention(const AttentionValues& call, DType type);

double rounded(double value, DType type);

}  // namespace tilewave::test
