// How the CPU walks an elementwise problem: in two-dimensional tiles whose values stay in cache.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <utility>
#include <vector>

#include "plan/elementwise/problem.hpp"

namespace tilewave::elementwise {

/// The most that a tile's buffers take. It is on each thread's stack.
inline constexpr std::int64_t scratch_bytes = 128 * 1024;

/// Where a tile's values are. A step's result takes the place of one that is no longer needed.
class TileMemory {
 public:
  /// `pack` is the most elements that a loop takes at once. An input that `is_uniform` is the same all over
  /// the tile, and so needs only one pack.
  TileMemory(const Expression& expression, const PerOperand<bool>& is_uniform, std::int64_t pack);

  /// How many columns and rows a tile has. `transposed_size` is that of an operand's elements if they follow
  /// each other from row to row, or else 0.
  std::pair<std::int64_t, std::int64_t> tile_of(std::int64_t columns, std::int64_t rows,
                                                int transposed_size) const;
  /// The fewest tiles worth a thread.
  std::int64_t grain_of(std::int64_t tile_elements) const;
  /// In the scratch memory, for tiles of a multiple of `pack` elements.
  std::int64_t offset_of(int value, std::int64_t tile_elements) const {
    return places_[value].uniform_bytes + places_[value].element_bytes * tile_elements;
  }

 private:
  /// What comes before a value.
  struct Place {
    int uniform_bytes;
    int element_bytes;
  };

  std::vector<Place> places_;
  Place end_{};
  std::int64_t pack_;
  int steps_;
  int work_;
};

/// How loops treat the arrays that they use in place.
struct Traffic {
  bool prefetches = false;
  bool streams = false;  ///< Whether the result is written past the caches, none of which would hold it.
};

/// One side of the tiles.
struct TileSide {
  Axis<most_operands> axis{1, {}};
  std::int64_t length = 1;  ///< Of every tile but the last.
  int place = 0;            ///< Of the axis in the grid.
};

struct CpuPlan {
  /// Columns lie along the result's finest axis, or along several short ones that are folded into one.
  TileSide columns;
  TileSide rows;
  /// For each input, where its columns are if they are folded and no stride describes them.
  std::vector<std::vector<std::int64_t>> offsets;
  /// The problem's axes, counted in tiles, in the order in which they are walked.
  PerAxis<Axis<most_operands>> grid;
  std::int64_t tiles = 1;
  /// The fewest tiles worth a thread.
  std::int64_t grain = 1;
  std::int64_t bytes = 0;  ///< That the operands span together.

  /// Whether one step runs along one dense row, and so needs no buffer however many tiles it takes at once.
  bool is_plain_loop = false;

  /// Some processors' own prefetching stops at every page, and is slow to follow a result.
  Traffic traffic(int threads, bool needs_prefetching) const;
};

CpuPlan plan_for_cpu(const Problem& problem, const TileMemory& memory);

std::ostream& operator<<(std::ostream& out, const CpuPlan& plan);

}  // namespace tilewave::elementwise
