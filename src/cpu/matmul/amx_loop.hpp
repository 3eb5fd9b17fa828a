// The loop of a sliced product. It is written against a `Unit` with AMX's eight tile registers, so that tests
// can run it on any processor.
#pragma once

#include <algorithm>
#include <cstdint>

#include "cpu/matmul/sliced_product.hpp"

namespace tilewave::cpu::matmul {

/// A square of the result. Tiles 0 to 3 hold its sums, 4 and 5 a slice of a, and 6 and 7 one of b.
template <class Unit>
struct SquareOfSums {
  Unit& unit;
  bool is_tall;  ///< Whether it has more than a tile's rows.
  bool is_wide;

  [[gnu::always_inline]] void clear() const {
    unit.template zero<0>();
    unit.template zero<1>();
    unit.template zero<2>();
    unit.template zero<3>();
  }

  /// A null slice stands for the one before. Each load comes just before its first use, since a register
  /// cannot be loaded until the products before have read it.
  [[gnu::always_inline]] void add(const Slice* a, const Slice* b) const {
    if (a != nullptr) unit.template load<4>(a->tiles[0]);
    if (b != nullptr) unit.template load<6>(b->tiles[0]);
    unit.template multiply<0, 4, 6>();
    if (is_wide) {
      if (b != nullptr) unit.template load<7>(b->tiles[1]);
      unit.template multiply<1, 4, 7>();
    }
    if (!is_tall) return;
    if (a != nullptr) unit.template load<5>(a->tiles[1]);
    unit.template multiply<2, 5, 6>();
    if (is_wide) unit.template multiply<3, 5, 7>();
  }

  /// Of three slices each, the three least products are below a float32's rounding and are left out. The
  /// others each share a slice with the one before, and the largest comes last.
  [[gnu::always_inline]] void add_slices(const Slice* a, const Slice* b, int slices) const {
    if (slices == 1) return add(a, b);
    if (slices == 3) add(a + 2, b);
    add(a + 1, slices == 3 ? nullptr : b);
    add(nullptr, b + 1);
    add(a, nullptr);
    if (slices == 3) add(nullptr, b + 2);
    add(nullptr, b);
  }

  [[gnu::always_inline]] void store(float* c, std::int64_t pitch) const {
    unit.template store<0>(c, pitch);
    if (is_wide) unit.template store<1>(c + 16, pitch);
    if (is_tall) unit.template store<2>(c + 16 * pitch, pitch);
    if (is_tall && is_wide) unit.template store<3>(c + 16 * pitch + 16, pitch);
  }
};

template <class Unit>
[[gnu::always_inline]] inline void multiply_slices(Unit& unit, const SlicedProduct& product) {
  constexpr std::int64_t side = square_side;
  const std::int64_t steps = ceil_div(product.depth, side);
  const std::int64_t b_steps = ceil_div(product.b_depth, side);
  alignas(64) float sums[side * side];
  for (std::int64_t row = 0; row < product.rows; row += side) {
    for (std::int64_t column = 0; column < product.columns; column += side) {
      const std::int64_t height = std::min(side, product.rows - row);
      const std::int64_t width = std::min(side, product.columns - column);
      const SquareOfSums<Unit> square{unit, height > 16, width > 16};
      const Slice* a = product.a + row / side * steps * product.slices;
      const Slice* b = product.b + column / side * b_steps * product.slices;
      square.clear();
      for (std::int64_t step = 0; step < steps; ++step, a += product.slices, b += product.slices) {
        square.add_slices(a, b, product.slices);
        if (product.lookahead->is_busy()) product.lookahead->advance(height * width * side);
      }
      float* c = product.c + row * product.c_row + column;
      if (!product.adds && height % 16 == 0 && width % 16 == 0) {
        square.store(c, product.c_row);
      } else {
        // Starting from the sums so far would make one long sum of them all, which loses accuracy.
        square.store(sums, side);
        unit.put(c, product.c_row, sums, width, height, product.adds);
      }
    }
  }
}

}  // namespace tilewave::cpu::matmul
