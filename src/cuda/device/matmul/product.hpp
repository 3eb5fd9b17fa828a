// One step of the main loop on tensor cores, for warps and warpgroups alike.
#pragma once

#include "cuda/device/matmul/repair.hpp"
#include "cuda/device/matmul/split.hpp"
#include "cuda/device/matmul/tile_writer.hpp"

namespace tilewave::matmul_kernel {

template <class T, int Rows, int Columns>
using WholeSharedTile = tile::SharedTile<T, Rows, Columns>;

/// The factors of one step in shared memory. Of a product of terms, a is as it was given and b has been split
/// beforehand.
template <Config C>
struct Stage {
  static constexpr bool is_split = C.tiling.has_terms(C.type);
  static constexpr int b_terms = is_split ? float32_terms : 1;
  static constexpr int b_lines = C.tiling.b_lines();
  using Term = SelectType<is_split, tile::BFloat16, Element<C.type>>;
  using A = AsStored<WholeSharedTile, C.a, Element<C.type>, C.tiling.rows, C.tiling.depth>;
  using B = AsStored<WholeSharedTile, C.b, Term, b_lines, C.tiling.depth>;
  static constexpr int bytes = A::bytes + b_terms * B::bytes;

  unsigned address;

  TW_INLINE Stage(unsigned ring, int index) : address(ring + index * bytes) {}
  TW_INLINE A a() const { return {address}; }
  TW_INLINE B b(int term) const { return {address + A::bytes + term * B::bytes}; }
};

/// `Count` lines of a factor's shared tile, as rows.
template <Access How, int Count, class Shared>
TW_INLINE auto lines_of(const Shared& stored, int first) {
  if constexpr (How.along_depth) {
    return stored.template part<Count, Shared::columns>(first, 0);
  } else {
    return tile::transposed(stored.template part<Shared::rows, Count>(0, first));
  }
}

/// A warp's sums. `Unit` is tile::Warp or tile::Warpgroup.
template <Config C, class Unit>
class Product {
 public:
  static constexpr int rows = C.tiling.rows / (C.tiling.warps() / C.tiling.across);
  static constexpr int columns = C.tiling.columns / C.tiling.across;
  using Sums = tile::Tile<TensorSum<C>, rows, columns>;
  template <class Epilogue>
  using Writer = TileWriter<C, Epilogue, rows, columns>;

  TW_INLINE explicit Product(int warp)
      : corner_{warp / C.tiling.across * rows, warp % C.tiling.across * columns},
        unit_row_(warp / C.tiling.across / Unit::warps * Unit::warps * rows) {
    tile::clear(sums_);
  }

  TW_INLINE tile::Position corner() const { return corner_; }

  /// Whether a stage may still be being read when `add` returns, until the next `add` or `wait` does. That
  /// goes for plain loads too, which a barrier's arrival can overtake.
  static constexpr bool lags = !Stage<C>::is_split;

  TW_INLINE void add(const Stage<C>& stage, bool first) {
    if constexpr (Stage<C>::is_split) {
      multiply_add_terms<Unit>(sums_, split_tile(lines_of<C.a, rows>(stage.a(), corner_.row)),
                               [&](int term) { return right(stage, term); });
    } else {
      Unit::begin(sums_);
      Unit::multiply_add(sums_, lines_of<C.a, Unit::warps * rows>(stage.a(), unit_row_), right(stage, 0),
                         is_cleared || !first);
      Unit::commit();
      Unit::template wait<1>();
    }
  }

  TW_INLINE void wait() { Unit::wait(sums_); }

  template <class Epilogue>
  TW_INLINE void write(Writer<Epilogue>& writer, const Arguments& arguments, const Work& work) {
    if constexpr (Stage<C>::is_split) repair<C>(arguments, work, corner_, sums_);
    writer.write(sums_);
    if constexpr (is_cleared) tile::clear(sums_);
  }

 private:
  /// Otherwise a tile's first product overwrites the sums.
  static constexpr bool is_cleared = Stage<C>::is_split || C.tiling.in_doubles;

  TW_INLINE auto right(const Stage<C>& stage, int term) const {
    return tile::transposed(lines_of<C.b, columns>(stage.b(term), corner_.column));
  }

  tile::Position corner_;
  int unit_row_;
  Sums sums_;
};

}  // namespace tilewave::matmul_kernel
