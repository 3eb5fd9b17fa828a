// The kernel for many small matrices: each warp reads its factors from memory straight into its registers.
#pragma once

#include "cuda/device/matmul/repair.hpp"
#include "cuda/device/matmul/split.hpp"
#include "cuda/device/matmul/tile_writer.hpp"

namespace tilewave::matmul_kernel {

template <Config C, class Epilogue>
TW_INLINE void fragments(const Arguments& arguments) {
  constexpr MatmulTiling tiling = C.tiling;
  using T = Element<C.type>;
  const int warp = tile::warp_index();
  for_each_turn<C>(arguments, [&](Index<C.wide> first) {
    if (first + warp >= arguments.schedule.count) return;
    const Work work = locate<C>(arguments, first + warp);
    const auto a = a_panel<C, T>(arguments, work);
    const auto b = b_panel<C, T>(arguments, work);
    tile::Tile<float, tiling.rows, tiling.columns> sums;
    tile::clear(sums);
    TW_ROLLED
    for (int depth = 0; depth < work.depth; depth += tiling.depth) {
      AsStored<tile::Tile, C.a, T, tiling.rows, tiling.depth> left;
      AsStored<tile::Tile, C.b, T, tiling.columns, tiling.depth> right;
      tile::load(left, a.from(depth));
      tile::load(right, b.from(depth));
      if constexpr (C.type == DType::float32) {
        const auto columns = split_tile(as_lines<C.b>(right));
        multiply_add_terms<tile::Warp>(sums, split_tile(as_lines<C.a>(left)),
                                       [&](int term) { return tile::transposed(columns.terms[term]); });
      } else {
        tile::multiply_add(sums, as_lines<C.a>(left), tile::transposed(as_lines<C.b>(right)));
      }
    }
    if constexpr (C.type == DType::float32) repair<C>(arguments, work, {}, sums);
    TileWriter<C, Epilogue, tiling.rows, tiling.columns>(arguments, 0, 0, {}).write(work, sums);
  });
}

}  // namespace tilewave::matmul_kernel
