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
  int stages = 1;     ///< The steps whose keys and values are in shared memory together.
  int query_stages = 1;
  int resident = 1;      ///< The blocks that share a multiprocessor's registers.
  bool staged = false;   ///< Whether results may leave through shared memory, by tensor copies.
  int panel_bytes = 64;  ///< Rows in shared memory are multiples of it. Narrower panels are slow to fill.
  int bias_size = 0;     ///< The bytes of a bias, if tensor copies bring them into shared memory.

  static constexpr int bias_stages = 2;
  static constexpr int most_warps = 8;  ///< In a block of teams.

  constexpr bool uses_warpgroups() const { return method == AttentionMethod::warpgroups; }
  constexpr int warp_rows() const { return rows / warps; }

  /// Only teams of one warp have company in their block.
  constexpr int most_teams() const { return warps == 1 ? most_warps : 1; }
  /// Those that feed warpgroups are one more group.
  constexpr int threads(int teams) const { return 32 * (warps * teams + (uses_warpgroups() ? 4 : 0)); }

  /// The words of 32 bits that say which keys of a step one row sees.
  constexpr int mask_words() const { return ceil_div(keys, 32); }

  /// The bytes of a row in shared memory.
  constexpr int pitch(int columns, int element_bytes) const {
    return columns * element_bytes <= 32 ? 32 : round_up(columns * element_bytes, panel_bytes);
  }

  constexpr int query_bytes(int element_bytes) const { return bytes(rows, key_columns, element_bytes); }
  constexpr int key_bytes(int element_bytes) const { return bytes(keys, key_columns, element_bytes); }
  constexpr int value_bytes(int element_bytes) const { return bytes(keys, value_columns, element_bytes); }
  constexpr int staging_bytes() const { return staged ? bytes(rows, value_columns, 2) : 0; }
  constexpr int bias_bytes() const { return rows * keys * bias_size; }

  /// The floats of a row that a team leaves in shared memory: its results, and then its denominator.
  constexpr int partial_pitch() const { return value_columns + 8; }

  /// A launch whose tiles all have fewer steps than there are stages needs no room for the others. Teams that
  /// join their results need room for those.
  constexpr int team_bytes(int element_bytes, int used_stages, bool joins) const {
    const int tiles = query_stages * query_bytes(element_bytes) +
                      used_stages * (key_bytes(element_bytes) + value_bytes(element_bytes));
    const int partials = joins ? round_up(rows * partial_pitch() * 4, unit) : 0;
    return tiles > partials ? tiles : partials;
  }

  /// One unit is lost to alignment, and a little more holds barriers and descriptions of work.
  constexpr int bytes_beside_teams() const {
    return staging_bytes() + bias_stages * bias_bytes() + unit + (uses_warpgroups() ? unit : unit / 2);
  }

  /// Of a block of one team, with all its stages.
  constexpr int shared_bytes(int element_bytes) const {
    return team_bytes(element_bytes, stages, false) + bytes_beside_teams();
  }

  bool operator==(const AttentionTiling&) const = default;

 private:
  static constexpr int unit = 1024;

  constexpr int bytes(int count, int columns, int element_bytes) const {
    return round_up(count * pitch(columns, element_bytes), unit);
  }
};

}  // namespace tilewave
