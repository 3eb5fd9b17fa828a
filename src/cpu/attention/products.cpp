#include "cpu/attention/products.hpp"

#include <algorithm>

namespace tilewave::cpu::attention {

using namespace matmul;

void multiply_by_tiles(const Microkernels<float>& kernels, Product& product, std::int64_t rows,
                       std::int64_t columns) {
  const float* const a = product.a;
  float* c = product.c;
  product.next_a = tile_rows * product.a_row;
  product.next_c = tile_rows * product.c_row;
  // A tile of few sums waits for them, so the last two tiles share their rows, and the last two their
  // columns.
  const std::int64_t odd_rows = rows % tile_rows;
  const std::int64_t shared_rows =
      odd_rows + (rows > tile_rows && odd_rows > 0 && odd_rows < 4 ? tile_rows : 0);
  for (std::int64_t width = 0; columns > 0; columns -= width, product.b += width, c += width) {
    width = std::min<std::int64_t>(columns, kernels.tile_columns);
    if (columns > width && columns <= width + kernels.lanes && width > 2 * kernels.lanes)
      width -= kernels.lanes;
    product.a = a;
    product.c = c;
    product.columns = static_cast<int>(width);
    const auto run = [&](std::int64_t height, std::int64_t count) {
      if (height == 0 || count == 0) return;
      product.count = count;
      kernels.tiles[height - 1][width - 1](product);
      product.a += height * count * product.a_row;
      product.c += height * count * product.c_row;
    };
    const std::int64_t last_rows = shared_rows > tile_rows ? shared_rows / 2 : 0;
    run(tile_rows, (rows - shared_rows) / tile_rows);
    run(shared_rows - last_rows, 1);
    run(last_rows, 1);
  }
}

void multiply_by_dots(const Microkernels<float>& kernels, Product& product, std::int64_t rows,
                      std::int64_t columns) {
  const float* const b = product.b;
  float* c = product.c;
  product.next_b = dot_columns * product.b_stride;
  product.next_c = dot_columns;
  const std::int64_t whole = columns / dot_columns;
  for (; rows > 0; rows -= dot_rows, product.a += dot_rows * product.a_row, c += dot_rows * product.c_row) {
    const auto& by_columns = kernels.dots[std::min<std::int64_t>(rows, dot_rows) - 1];
    product.b = b;
    product.c = c;
    product.count = whole;
    by_columns[dot_columns - 1](product);
    if (columns % dot_columns == 0) continue;
    product.b += whole * product.next_b;
    product.c += whole * product.next_c;
    product.count = 1;
    by_columns[columns % dot_columns - 1](product);
  }
}

}  // namespace tilewave::cpu::attention
