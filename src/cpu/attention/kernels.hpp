// The vectorised steps of attention between its two matrix products.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/attention/interval.hpp"
#include "cpu/elementwise/move.hpp"
#include "tilewave/dtype.hpp"

namespace tilewave::cpu::attention {

inline constexpr int most_lanes = 16;

/// `count` vectors of scores, `step` floats apart. Either each lane is a row and each vector a key, or the
/// whole strip is one row.
struct Strip {
  float* data;
  std::int64_t step;
  std::int64_t count;
};

/// The columns of a block of the mask that some row sees, and those that some row does not see unchanged.
struct Survey {
  Interval visible;
  Interval altered;
};

struct Kernels {
  int lanes;
  bool fuses;  ///< Whether a multiply-add rounds once.

  /// Scales the first `width` floats of every line, and clears the rest of the last vector.
  void (*scale_lines)(float* data, std::int64_t pitch, std::int64_t lines, std::int64_t width, float scale);
  /// Multiplies each dense row by its factor, into rows at any alignment. They may be the source's.
  void (*scale_rows)(std::byte* target, std::int64_t target_stride, const float* source, std::int64_t columns,
                     std::int64_t rows, const float* factors);
  bool (*are_finite)(const float* data, std::int64_t stride, std::int64_t columns, std::int64_t rows);

  void (*clear)(Strip scores);
  void (*cap)(Strip scores, float cap);
  /// `mask` has the strip's layout. It holds 0 for a hidden key if it was a bool, and is added if not.
  void (*apply_mask)(Strip scores, const float* mask, bool was_boolean);
  /// For a row in each lane, which sees the keys from its entry of `begins` up to that of `ends`.
  void (*apply_window)(Strip scores, int first_key, const int* begins, const int* ends);
  /// For one row, which sees these of its scores.
  void (*keep)(Strip scores, Interval seen);

  /// The online softmax. Turns scores into weights relative to the new maximum, adds them to the total, and
  /// gives the factor by which the earlier weights have shrunk. The first takes a row in each lane.
  using Absorb = void (*)(Strip scores, float* maximum, float* total, float* factor);
  Absorb absorb_lanes;
  Absorb absorb_row;

  /// For dense rows.
  Survey (*survey)(DType type, Strided mask, std::int64_t columns, std::int64_t rows);
};

/// For the best instruction set of this processor.
const Kernels& find_kernels();

}  // namespace tilewave::cpu::attention
