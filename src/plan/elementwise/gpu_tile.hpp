// The second half of a GPU plan: how a block's threads and their runs cover the lines.
#pragma once

#include <cstdint>

#include "plan/elementwise/gpu_lines.hpp"

namespace tilewave::elementwise {

struct TileShape {
  std::int64_t across = 1;  ///< Threads.
  std::int64_t down = 1;
  bool runs_go_down = false;
  std::int64_t rows = 1;  ///< That all the tiles down cover.
};

/// Also fills in what `lines.walk` lacks, but for `wide`.
TileShape choose_tile(Lines& lines, const Expression& expression, std::int64_t most_threads);

}  // namespace tilewave::elementwise
