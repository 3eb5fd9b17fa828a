// Choosing how an attention is cut into tasks and blocks on a CPU.
//
// The rows of one head of k and v are the queries of its whole group, query by query. A panel of rows is
// multiplied at once, and a band of panels takes turns with each block of keys while that is in the cache.
#pragma once

#include <cstdint>
#include <string>

#include "plan/attention/problem.hpp"

namespace tilewave::attention_plan {

inline constexpr std::int64_t most_panel_rows = 64;
inline constexpr std::int64_t most_band_panels = 4;
inline constexpr std::int64_t most_block_keys = 192;

struct CpuMachine {
  int lanes;
  int tile_columns;  ///< Of the widest register tile.
  int threads;
  bool is_intel;  ///< Its own prefetchers read long runs fastest when left alone.
  bool has_amx = false;
};

/// Only `band_rows`, `threads` and `prefetches` depend on the number of threads, and the order of no sum
/// depends on them.
struct CpuPlan {
  std::int64_t panel_rows = 0;
  std::int64_t band_rows = 0;
  /// A panel of more rows has one in each lane. One of no more takes dot products, and has a key in each.
  std::int64_t most_dot_rows = 0;
  std::int64_t block_keys = 0;
  std::int64_t splits = 1;    ///< The ranges of a sequence's keys that are summed apart.
  bool takes_slices = false;  ///< Whether panels are multiplied on AMX, as far as their numbers allow.
  bool packs_keys = false;    ///< Whether rows of k and v that lie apart are copied together.
  int threads = 1;
  bool prefetches = false;  ///< Whether the next block is fetched during each.

  std::string describe() const;
};

CpuPlan choose_cpu_plan(const Problem& problem, const CpuMachine& machine);

}  // namespace tilewave::attention_plan
