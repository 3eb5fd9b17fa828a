// Writing a warp's tiles of results. Staged ones wait in shared memory, as rounded products, until they are
// flushed. That can be a few rows at a time, epilogue and all, while the tensor cores work on the next tile.
#pragma once

#include "cuda/device/matmul/epilogue.hpp"

namespace tilewave::matmul_kernel {

template <Config C, class Epilogue, int Rows, int Columns>
class TileWriter {
  static constexpr bool is_plain = tile::is_same<Epilogue, matmul_kernel::Epilogue<KeepProduct>>;
  static constexpr int pace_unit = 256;

 public:
  using Sums = tile::Tile<TensorSum<C>, Rows, Columns>;

  /// `staging` is the block's, and `corner` this warp's place in the block's tile.
  TW_INLINE TileWriter(const Arguments& arguments, unsigned staging, int warp, tile::Position corner)
      : arguments_(arguments), staging_{staging + warp * Staging::bytes}, corner_(corner) {}

  /// At the tile that is written next. The one before must have been flushed.
  TW_INLINE void aim(const Work& work) {
    const long long row = work.row + corner_.row;
    const long long column = work.column + corner_.column;
    target_ =
        matrix_at<C.out, Stored>(result_address<C>(arguments_, work, row, column), arguments_.out.row_stride,
                                 arguments_.out.column_stride, count_before<C>(arguments_.rows, row, Rows),
                                 count_before<C>(arguments_.columns, column, Columns));
    rows_ = target_.contains(0, 0) ? target_.row_bound.count : 0;
    next_row_ = 0;
    credit_ = 0;
    if constexpr (!is_plain) {
      if (rows_ == 0) return;
      finisher_.aim(arguments_, work, row, column, Rows, Columns);
      if constexpr (C.tiling.staged)
        for_each_run(0, [&](int slot, int i, int j) { finisher_.fetch(arguments_, slot, i, j); });
    }
  }

  TW_INLINE void write(const Sums& sums) {
    if constexpr (C.tiling.staged) {
      __syncwarp();
      tile::store(staging_.template part<Rows, Columns>(0, 0), sums);
      __syncwarp();
    } else if constexpr (is_plain) {
      tile::store(target_, tile::cast<Sum<C>>(sums));
    } else if (rows_ > 0) {
      finish_registers(sums);
    }
  }

  /// How fast to flush, to be done by the last of `steps` chances.
  static TW_INLINE int pace(int steps) {
    return max(ceil_div(Rows * pace_unit, steps), copied_rows * pace_unit);
  }

  TW_INLINE void flush_some(int pace) {
    if (!C.tiling.staged || next_row_ >= rows_) return;
    credit_ += pace;
    flush(credit_ / (batch_rows * pace_unit) * batch_rows);
  }

  TW_INLINE void flush(int end = Rows) {
    if constexpr (C.tiling.staged) {
      end = min(end, rows_);
      if (next_row_ >= end) return;
      if constexpr (!is_plain) finish_staged(end);
      if constexpr (copies_rows) tile::copy_rows(target_, staging_, next_row_, end);
      next_row_ = end;
    }
  }

 private:
  /// Results that go back to the staging memory only borrow this type.
  using Stored = Element<C.product_type>;
  using Target = decltype(matrix_at<C.out, Stored, char>(nullptr, 0, 0, 0, 0));
  using Staging =
      tile::SharedTile<SelectType<C.tiling.staged, Stored, float>, Rows, MatmulTiling::padded(Columns)>;

  /// Only copy_rows writes misaligned rows in whole chunks.
  static constexpr bool copies_rows = is_plain || (size_of(C.out_type) == 2 && C.out.alignment < 16);
  static constexpr int copied_rows = tile::rows_per_copy<Staging>;

  /// Staged rows are finished in batches, through which the lanes count in runs that store up to 16 bytes.
  /// The sides of a batch are read during the one before, so a larger one takes registers but waits less
  /// often.
  static constexpr int run = size_of(C.out_type) <= 2 ? 8 : 4;
  static constexpr int span = tile::warp_lanes * 8 / copied_rows;
  static constexpr int batch_copies =
      Epilogue::bytes_by_row == 0 || Epilogue::bytes_by_row > 4 ? 1 : 8 / Epilogue::bytes_by_row;
  static constexpr int batch_rows = batch_copies * copied_rows < Rows ? batch_copies * copied_rows : Rows;
  static constexpr int slot_width = tile::warp_lanes * run;
  static constexpr Runs runs =
      C.tiling.staged ? Runs{run, batch_rows * span / slot_width, ceil_div(span, slot_width)} : Runs{2, 4};
  using Finisher = typename Epilogue::template Finisher<C, runs>;

  /// Calls `visit(slot, row, column)` for this lane's runs of a batch.
  template <class Visit>
  static TW_INLINE void for_each_run(int first_row, const Visit& visit) {
    const unsigned own = tile::lane_index() * run;
    TW_UNROLL
    for (int slot = 0; slot < runs.slots; ++slot)
      visit(slot, first_row + slot * slot_width / span + own / span, slot * slot_width % span + own % span);
  }

  TW_INLINE void finish_staged(int end) {
    using Products = typename Finisher::Products;
    TW_ROLLED
    for (int first = next_row_; first < end; first += batch_rows) {
      for_each_run(first, [&](int slot, int row, int column) {
        if (span > Columns && column >= Columns) return;
        void* place = &staging_.at(row, column);
        const auto results = finisher_.evaluate(arguments_, slot, load<Products, 16>(place));
        if constexpr (copies_rows) {
          store<16>(place, results);
        } else {
          finisher_.write(arguments_, row, column, results);
        }
      });
      for_each_run(first + batch_rows, [&](int slot, int row, int column) {
        finisher_.template fetch<true>(arguments_, slot, row, column);
      });
    }
    if constexpr (copies_rows) __syncwarp();
  }

  TW_INLINE void finish_registers(const Sums& sums) {
    constexpr int side = tile::fragment_side;
    TW_UNROLL
    for (int index = 0; index < Rows * Columns / (side * side); ++index) {
      const int i = index / (Columns / side);
      const int j = index % (Columns / side);
      const auto for_each_pair = [&](const auto& visit) {
        TW_UNROLL
        for (int slot = 0; slot < runs.slots; ++slot) {
          const tile::Position at = tile::Fragment<float>::position(slot);
          visit(slot, i * side + at.row, j * side + at.column);
        }
      };
      for_each_pair([&](int slot, int row, int column) { finisher_.fetch(arguments_, slot, row, column); });
      for_each_pair([&](int slot, int row, int column) {
        const auto pair = tile::convert<Sum<C>>(sums.strips[i].fragments[j].pairs[slot]);
        finisher_.write(arguments_, row, column,
                        finisher_.evaluate(arguments_, slot, Finisher::rounded({{pair[0], pair[1]}})));
      });
    }
  }

  const Arguments& arguments_;
  Staging staging_;
  tile::Position corner_;
  Target target_{};
  int rows_ = 0;  ///< Those of the target that have any results.
  int next_row_ = 0;
  unsigned credit_ = 0;  ///< The rows that are due, in pace units.
  Finisher finisher_{};
};

}  // namespace tilewave::matmul_kernel
