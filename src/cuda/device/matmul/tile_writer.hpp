// Writing a warp's tiles of results. Staged ones wait in shared memory, as rounded products, until they are
// flushed. That can be a few rows at a time while the tensor cores work on the next tile, which hides the
// cost of an epilogue too.
#pragma once

#include "cuda/device/matmul/epilogue.hpp"

namespace tilewave::matmul_kernel {

template <Config C, class Epilogue, int Rows, int Columns>
class TileWriter {
  static constexpr bool is_plain = tile::is_same<Epilogue, matmul_kernel::Epilogue<KeepProduct>>;
  static constexpr int pace_unit = 256;

 public:
  using Sums = tile::Tile<float, Rows, Columns>;

  /// `staging` is the block's, and `corner` this warp's place in the block's tile.
  TW_INLINE TileWriter(const Arguments& arguments, unsigned staging, int warp, tile::Position corner)
      : arguments_(arguments), staging_{staging + warp * Staging::bytes}, corner_(corner) {}

  TW_INLINE void write(const Work& work, const Sums& sums) {
    const long long row = work.row + corner_.row;
    const long long column = work.column + corner_.column;
    const Target target =
        matrix_at<C.out, Stored>(result_address(arguments_, work, row, column), arguments_.out.row_stride,
                                 arguments_.out.column_stride, min(arguments_.rows - row, 1LL * Rows),
                                 min(arguments_.columns - column, 1LL * Columns));
    if constexpr (C.tiling.staged) {
      flush();
      __syncwarp();
      tile::store(staging_.template part<Rows, Columns>(0, 0), sums);
      __syncwarp();
      waiting_ = target;
      next_row_ = 0;
    } else if constexpr (is_plain) {
      tile::store(target, sums);
    }
    if constexpr (!is_plain) {
      if (!target.contains(0, 0)) {
        next_row_ = Rows;
        return;
      }
      finisher_.aim(arguments_, work, row, column, Rows, Columns);
      finisher_.prefetch(arguments_);
      if constexpr (C.tiling.staged) {
        finisher_.fetch(arguments_, lane_row(), lane_column());
      } else {
        finish_registers(sums);
      }
    }
  }

  /// How fast to flush, to be done by the last of `steps` chances.
  static TW_INLINE int pace(int steps) {
    return max(ceil_div(Rows * pace_unit, steps), group_rows * pace_unit);
  }
  /// The rows that are due by the end of a step.
  static TW_INLINE int due(int pace, int step) {
    return min((min(step, Rows) + 1) * pace / (group_rows * pace_unit) * group_rows, Rows);
  }

  TW_INLINE void flush(int end = Rows) {
    if constexpr (C.tiling.staged) {
      if (next_row_ >= waiting_.row_bound.count) return;
      if constexpr (!is_plain) finish_staged(min(end, waiting_.row_bound.count));
      if constexpr (copies_rows) tile::copy_rows(waiting_, staging_, next_row_, end);
      next_row_ = max(next_row_, end);
    }
  }

 private:
  /// Results that go back to the staging memory only borrow this type.
  using Stored = Element<C.product_type>;
  using Target = decltype(matrix_at<C.out, Stored, char>(nullptr, 0, 0, 0, 0));
  using Staging =
      tile::SharedTile<SelectType<C.tiling.staged, Stored, float>, Rows, MatmulTiling::padded(Columns)>;

  /// A warp flushes this many rows at once, of which each lane takes 16 bytes.
  static constexpr int group_rows = tile::rows_per_copy<Staging>;
  static constexpr int run = C.tiling.staged ? 8 : 2;
  using Finisher = typename Epilogue::template Finisher<C, run>;

  /// Only copy_rows writes misaligned rows in whole chunks.
  static constexpr bool copies_rows = is_plain || (size_of(C.out_type) == 2 && C.out.alignment < 16);

  static TW_INLINE int lane_row() { return tile::lane_index() / (tile::warp_lanes / group_rows); }
  static TW_INLINE int lane_column() { return tile::lane_index() % (tile::warp_lanes / group_rows) * run; }

  /// The sides of each group of rows were fetched during the one before.
  TW_INLINE void finish_staged(int end) {
    const int column = lane_column();
    TW_ROLLED
    for (int first = next_row_; first < end && column < Columns; first += group_rows) {
      const int row = first + lane_row();
      auto& chunk = staging_.template at<tile::Chunk>(row, column);
      const auto results = finisher_.evaluate(arguments_, load<typename Finisher::Products, 16>(&chunk));
      finisher_.template fetch<true>(arguments_, row + group_rows, column);
      if constexpr (copies_rows) {
        store<16>(&chunk, results);
      } else {
        finisher_.write(arguments_, row, column, results);
      }
    }
    if constexpr (copies_rows) __syncwarp();
  }

  TW_INLINE void finish_registers(const Sums& sums) const {
    constexpr int side = tile::fragment_side;
    TW_UNROLL
    for (int index = 0; index < Rows * Columns / (side * side); ++index) {
      const int i = index / (Columns / side);
      const int j = index % (Columns / side);
      Finisher finishers[4] = {finisher_, finisher_, finisher_, finisher_};
      const auto for_each_pair = [&](const auto& visit) {
        TW_UNROLL
        for (int pair = 0; pair < 4; ++pair) {
          const tile::Position at = tile::Fragment<float>::position(pair);
          visit(finishers[pair], sums.strips[i].fragments[j].pairs[pair], i * side + at.row,
                j * side + at.column);
        }
      };
      for_each_pair(
          [&](Finisher& own, tile::Pair<float>, int row, int column) { own.fetch(arguments_, row, column); });
      for_each_pair([&](Finisher& own, tile::Pair<float> pair, int row, int column) {
        own.write(arguments_, row, column, own.evaluate(arguments_, own.rounded({{pair[0], pair[1]}})));
      });
    }
  }

  const Arguments& arguments_;
  Staging staging_;
  tile::Position corner_;
  Target waiting_{};
  int next_row_ = 0;
  Finisher finisher_{};
};

}  // namespace tilewave::matmul_kernel
