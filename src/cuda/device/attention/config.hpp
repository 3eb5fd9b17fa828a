// What an attention kernel is compiled for. No length, batch size or stride is among it.
#pragma once

#include "math/attention_tiling.hpp"
#include "tilewave/dtype.hpp"

namespace tilewave::attention_kernel {

/// How the rows of an array may be accessed.
struct Access {
  bool dense = true;   ///< Whether a row's elements are adjacent.
  int alignment = 16;  ///< In bytes: of each row if it is dense, and else of each element.

  bool operator==(const Access&) const = default;
};

struct Config {
  AttentionTiling tiling;
  DType type;
  int key_dim = 0;
  int value_dim = 0;
  bool packed = false;
  bool paged = false;
  int page_rows =
      1;  ///< It divides the sizes of a page and of a step, so that one look-up serves as many keys.
  bool has_mask = false;
  DType mask_type = DType::boolean;
  bool has_softcap = false;
  /// Whether scores are scaled before their maximum is taken. Otherwise the scale, which must be positive, is
  /// folded into the exponential. That saves an instruction for each score, and leaves only 16-bit accuracy.
  bool scales_first = false;
  bool misaligned = false;  ///< Whether the mask, lse or a table has elements at odd addresses.
  Access q, k, v, out;

  constexpr bool has_bias() const { return mask_type != DType::boolean; }
  constexpr int value_parts() const { return ceil_div(value_dim, tiling.value_columns); }

  bool operator==(const Config&) const = default;
};

inline constexpr int survey_threads = 128;
inline constexpr int merge_threads = 128;
/// A thread that merges or joins takes a run of this many columns, and has this many splits in flight.
inline constexpr int merge_columns = 4;
inline constexpr int merge_splits = 8;

}  // namespace tilewave::attention_kernel
