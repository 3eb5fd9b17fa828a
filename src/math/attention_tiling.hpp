// How a GPU kernel cuts attention into tiles. The planner chooses it, and the kernel is compiled for it.
#pragma once

#include "math/integers.hpp"

namespace tilewave {

enum class AttentionMethod : unsigned char {
  warpgroups,  ///< Persistent blocks, in which tensor copies feed wgmma. For 16-bit types on sm_90.
  warps,       ///< A team of warps for each tile, in which asynchronous copies feed mma.sync.
};

struct AttentionTiling {
  AttentionMethod method;
  int rows;           ///< Each is one query of one head.
  int keys;           ///< Of one step.
  int key_columns;    ///< The head dimension, rounded up to 16.
  int value_columns;  ///< Likewise, or a part of it: then each part computes the scores for itself.
  int warps;          ///< Those that share a tile, which are a team.
  int teams = 1;      ///< In a block. Only teams of one warp have company.
  int stages = 1;     ///< The steps whose keys and values are in shared memory together.
  int query_stages = 1;
  int resident = 1;     ///< The blocks that share a multiprocessor's registers.
  bool staged = false;  ///< Whether results may leave through shared memory, by tensor copies.

  constexpr bool uses_warpgroups() const { return method == AttentionMethod::warpgroups; }
  constexpr int warp_rows() const { return rows / warps; }

  /// Those that feed warpgroups are one more group.
  constexpr int threads() const { return 32 * (warps * teams + (uses_warpgroups() ? 4 : 0)); }

  /// The words of 32 bits that say which keys of a step one row sees.
  constexpr int mask_words() const { return ceil_div(keys, 32); }

  /// The bytes of a row in shared memory. Panels narrower than 64 are slow to fill.
  static constexpr int pitch(int columns, int element_bytes) {
    return columns * element_bytes <= 32 ? 32 : round_up(columns * element_bytes, 64);
  }

  constexpr int query_bytes(int element_bytes) const { return bytes(rows, key_columns, element_bytes); }
  constexpr int key_bytes(int element_bytes) const { return bytes(keys, key_columns, element_bytes); }
  constexpr int value_bytes(int element_bytes) const { return bytes(keys, value_columns, element_bytes); }
  constexpr int staging_bytes() const { return staged ? bytes(rows, value_columns, 2) : 0; }

  /// A launch whose tiles all have fewer steps than there are stages needs no room for the others.
  constexpr int shared_bytes(int element_bytes, int used_stages) const {
    const int team = query_stages * query_bytes(element_bytes) +
                     used_stages * (key_bytes(element_bytes) + value_bytes(element_bytes));
    // One unit is lost to alignment, and a little more holds barriers and descriptions of work.
    return teams * team + staging_bytes() + unit + (uses_warpgroups() ? unit : unit / 2);
  }

  bool operator==(const AttentionTiling&) const = default;

 private:
  static constexpr int unit = 1024;

  static constexpr int bytes(int rows, int columns, int element_bytes) {
    return round_up(rows * pitch(columns, element_bytes), unit);
  }
};

}  // namespace tilewave
