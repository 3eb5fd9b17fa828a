#include "cpu/attention/products.hpp"

#include <algorithm>

namespace tilewave::cpu::attention {

using namespace matmul;

namespace {

/// Runs `count` tiles of `sums` sums each, and moves `product` past them.
void run_tiles(Microkernels<float>::Kernel kernel, Product& product, std::int64_t count, std::int64_t sums,
               Lookahead& lookahead) {
  const std::int64_t work = sums * product.depth;
  for (; count > 0; count -= product.count) {
    product.count = lookahead.advance(work, count);
    kernel(product);
    product.a += product.count * product.next_a;
    product.b += product.count * product.next_b;
    product.c += product.count * product.next_c;
  }
}

}  // namespace

void multiply_by_tiles(const Microkernels<float>& kernels, Product& product, std::int64_t rows,
                       std::int64_t columns, Lookahead& lookahead) {
  const float* const a = product.a;
  float* c = product.c;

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
      if (height == 0) return;
      product.next_a = height * product.a_row;
      product.next_c = height * product.c_row;
      run_tiles(kernels.tiles[height - 1][width - 1], product, count, height * width, lookahead);
    };
    const std::int64_t last_rows = shared_rows > tile_rows ? shared_rows / 2 : 0;
    run(tile_rows, (rows - shared_rows) / tile_rows);
    run(shared_rows - last_rows, 1);
    run(last_rows, 1);
  }
}

void multiply_by_dots(const Microkernels<float>& kernels, Product& product, std::int64_t rows,
                      std::int64_t columns, Lookahead& lookahead) {
  const float* const b = product.b;
  float* c = product.c;
  product.next_b = dot_columns * product.b_stride;
  product.next_c = dot_columns;

  for (; rows > 0; rows -= dot_rows, product.a += dot_rows * product.a_row, c += dot_rows * product.c_row) {
    const std::int64_t height = std::min<std::int64_t>(rows, dot_rows);
    product.b = b;
    product.c = c;
    run_tiles(kernels.dots[height - 1][dot_columns - 1], product, columns / dot_columns, height * dot_columns,
              lookahead);
    if (const std::int64_t width = columns % dot_columns; width > 0)
      run_tiles(kernels.dots[height - 1][width - 1], product, 1, height * width, lookahead);
  }
}

}  // namespace tilewave::cpu::attention
