#include "cpu/matmul/products.hpp"

#include <algorithm>

namespace tilewave::cpu::matmul {
namespace {

/// A strip of equal panels of columns.
template <class T>
struct Panels {
  const typename Microkernels<T>::Kernel* kernels;  ///< By rows, less one.
  std::int64_t most_rows;
  std::int64_t width;
  std::int64_t count;
  std::int64_t b_stride;  ///< From one to the next.
  std::int64_t b_size;
};

/// Each call of a kernel runs along the batch if there is one, and otherwise the longer way through the
/// result. Moves `tiles` past the panels.
template <class T>
void cover(TileSeries<T>& tiles, std::int64_t rows, const Panels<T>& panels, bool is_batch) {
  const T* const a = tiles.a;
  const auto* const b = static_cast<const std::byte*>(tiles.b);
  T* const c = tiles.c;
  const auto run = [&](std::int64_t row, std::int64_t panel, std::int64_t height) {
    tiles.a = a + row * tiles.a_row;
    tiles.b = b + panel * panels.b_stride * panels.b_size;
    tiles.c = c + row * tiles.c_row + panel * panels.width;
    panels.kernels[height - 1](tiles);
  };
  tiles.columns = panels.width;
  if (is_batch) {
    cut_rows(rows, panels.most_rows, [&](std::int64_t first, std::int64_t height, std::int64_t count) {
      for (std::int64_t tile = 0; tile < count; ++tile) {
        for (std::int64_t panel = 0; panel < panels.count; ++panel) run(first + tile * height, panel, height);
      }
    });
  } else if (panels.count > 2 || (panels.count == 2 && rows <= 2 * panels.most_rows)) {
    tiles.count = panels.count;
    tiles.next_a = 0;
    tiles.next_b = panels.b_stride;
    tiles.next_c = panels.width;
    cut_rows(rows, panels.most_rows, [&](std::int64_t first, std::int64_t height, std::int64_t count) {
      for (std::int64_t tile = 0; tile < count; ++tile) run(first + tile * height, 0, height);
    });
  } else {
    tiles.next_b = 0;
    for (std::int64_t panel = 0; panel < panels.count; ++panel) {
      cut_rows(rows, panels.most_rows, [&](std::int64_t first, std::int64_t height, std::int64_t count) {
        tiles.count = count;
        tiles.next_a = height * tiles.a_row;
        tiles.next_c = height * tiles.c_row;
        run(first, panel, height);
      });
    }
  }
  tiles.a = a;
  tiles.b = b + panels.count * panels.b_stride * panels.b_size;
  tiles.c = c + panels.count * panels.width;
}

}  // namespace

template <class T>
void multiply_by_tiles(const Microkernels<T>& kernels, const TileSeries<T>& product, std::int64_t rows,
                       std::int64_t columns, std::int64_t panel_stride) {
  const std::int64_t full = rows == 1 && panel_stride == 0 ? kernels.row_columns : kernels.tile_columns;
  const std::int64_t narrow = full - kernels.lanes;
  TileSeries<T> tiles = product;
  const auto run = [&](std::int64_t width, std::int64_t count) {
    if (width == 0 || count == 0) return;
    cover(tiles, rows,
          {kernels.tiles[width - 1],
           width > narrow ? std::min(tile_rows, kernels.most_rows) : kernels.most_rows, width, count,
           panel_stride > 0 ? panel_stride : width, kernels.b_size},
          product.count > 1);
    columns -= width * count;
  };
  const bool may_narrow = panel_stride == 0 && narrow > kernels.lanes;
  if (may_narrow && rows > tile_rows && rows <= kernels.most_rows) {
    // These read b once in narrow tiles, but twice in full ones.
    run(narrow, columns / narrow);
  } else if (columns > full) {
    // A last panel of one vector needs a load for each multiply-add, so it takes another from its neighbour.
    const std::int64_t rest = columns % full;
    const bool lends = may_narrow && rest > 0 && rest <= kernels.lanes;
    run(full, columns / full - int{lends});
    if (lends) run(narrow, 1);
  }
  run(columns, 1);
}

template <class T>
void multiply_by_sweeps(const Microkernels<T>& kernels, const TileSeries<T>& product, std::int64_t rows,
                        std::int64_t columns) {
  TileSeries<T> whole = product;
  whole.columns = columns & -kernels.lanes;
  whole.depth = product.depth / sweep_depth * sweep_depth;
  kernels.sweeps[rows - 1](whole);
  // Tiles take what is left. Blocks are cut at whole vectors, so which columns these are depends on no
  // thread.
  const auto add_rest = [&](std::int64_t column, std::int64_t first, std::int64_t depth) {
    TileSeries<T> rest = product;
    rest.a += first * product.a_step;
    rest.b = static_cast<const std::byte*>(product.b) + (first * product.b_stride + column) * kernels.b_size;
    rest.c += column;
    rest.depth = depth;
    rest.adds |= first > 0;
    multiply_by_tiles(kernels, rest, rows, columns - column);
  };
  if (whole.columns < columns && whole.depth > 0) add_rest(whole.columns, 0, whole.depth);
  if (whole.depth < product.depth) add_rest(0, whole.depth, product.depth - whole.depth);
}

template <class T>
void multiply_by_dots(const Microkernels<T>& kernels, const TileSeries<T>& product, std::int64_t rows,
                      std::int64_t columns) {
  TileSeries<T> tiles = product;
  const auto run = [&](std::int64_t width, std::int64_t count) {
    if (width > 0 && count > 0)
      cover(tiles, rows,
            {kernels.dots, kernels.dot_rows, width, count, width * product.b_stride, kernels.b_size},
            product.count > 1);
  };
  run(dot_columns, columns / dot_columns);
  run(columns % dot_columns, 1);
}

template void multiply_by_tiles(const Microkernels<float>&, const TileSeries<float>&, std::int64_t,
                                std::int64_t, std::int64_t);
template void multiply_by_tiles(const Microkernels<double>&, const TileSeries<double>&, std::int64_t,
                                std::int64_t, std::int64_t);
template void multiply_by_sweeps(const Microkernels<float>&, const TileSeries<float>&, std::int64_t,
                                 std::int64_t);
template void multiply_by_sweeps(const Microkernels<double>&, const TileSeries<double>&, std::int64_t,
                                 std::int64_t);
template void multiply_by_dots(const Microkernels<float>&, const TileSeries<float>&, std::int64_t,
                               std::int64_t);
template void multiply_by_dots(const Microkernels<double>&, const TileSeries<double>&, std::int64_t,
                               std::int64_t);

}  // namespace tilewave::cpu::matmul
