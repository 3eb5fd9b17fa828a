// The kernel for small, skinny and many products: each warp reads its factors from memory straight into its
// registers. Several warps may share a tile, each with a slice of the depth.
#pragma once

#include "cuda/device/block.hpp"
#include "cuda/device/matmul/repair.hpp"
#include "cuda/device/matmul/share.hpp"
#include "cuda/device/matmul/split.hpp"

namespace tilewave::matmul_kernel {

/// A tile's sums in shared memory, one copy for each slice. From there they leave along the rows.
template <Config C, int RowRun, int ColumnRun>
class SliceSums {
  static constexpr int rows = C.tiling.rows;
  static constexpr int columns = C.tiling.columns;
  static constexpr int slices = C.tiling.across;
  /// So that the rows that are written together lie in different banks.
  static constexpr int pitch = columns + (ColumnRun < 4 ? MatmulTiling::most_padding : 4);

 public:
  TW_INLINE explicit SliceSums(int tile_in_block)
      : data_(reinterpret_cast<Sum<C>*>(shared_memory()) + tile_in_block * slices * rows * pitch) {}

  /// Puts the columns back in order. The rows stay in that of the tensor cores.
  template <class Sums>
  TW_INLINE void put(int slice, const Sums& sums) const {
    Sum<C>* own =
        data_ + (slice * rows + tile::lane_index() / 4) * pitch + tile::lane_index() % 4 * 2 * ColumnRun;
    TW_UNROLL
    for (int i = 0; i < rows / 8; ++i) {
      TW_UNROLL
      for (int first = 0; first < columns / 8; first += ColumnRun) {
        Run<Sum<C>, 2 * ColumnRun> run;
        TW_UNROLL
        for (int at = 0; at < 2 * ColumnRun; ++at) {
          const int j = first + at % ColumnRun;
          run.values[at] = static_cast<Sum<C>>(
              sums.strips[i / 2].fragments[j / 2].pairs[i % 2 + j % 2 * 2][at / ColumnRun]);
        }
        store<16>(own + 8 * (i * pitch + first), run);
      }
    }
  }

  template <class Epilogue>
  TW_INLINE void finish(const Arguments& arguments, const Work& work) const {
    constexpr int count = ceil_div(C.out.alignment, size_of(C.out_type)) < 8
                              ? ceil_div(C.out.alignment, size_of(C.out_type))
                              : 8;
    constexpr int reach = slices * tile::warp_lanes * count;
    const unsigned own = threadIdx.x * count % reach;
    typename Epilogue::template Finisher<C, Runs{count}> finisher;
    finisher.aim(arguments, work, work.row, work.column, rows, columns);
    [[maybe_unused]] constexpr int unrolled = slices == 1 && count < 8 ? 2 : 1;
    TW_TILE_UNROLL_BY(unrolled)
    for (int row = own / columns; row < finisher.patch.rows; row += ceil_div(reach, columns)) {
      TW_UNROLL
      for (int first = 0; first < columns; first += reach) {
        const int column = first + own % columns;
        finisher.fetch(arguments, 0, row, column);
        const auto products = finisher.rounded(total<count>(row, column));
        finisher.write(arguments, row, column, finisher.evaluate(arguments, 0, products));
      }
    }
  }

 private:
  template <int Count>
  TW_INLINE Run<Sum<C>, Count> total(unsigned row, int column) const {
    const unsigned slot =
        RowRun == 1 ? row : row / (8 * RowRun) * 8 * RowRun + row % RowRun * 8 + row / RowRun % 8;
    auto sums = load<Run<Sum<C>, Count>, 16>(data_ + slot * pitch + column);
    TW_UNROLL
    for (int slice = 1; slice < slices; ++slice) {
      const auto addends = load<Run<Sum<C>, Count>, 16>(data_ + (slice * rows + slot) * pitch + column);
      TW_UNROLL
      for (int i = 0; i < Count; ++i) sums.values[i] += addends.values[i];
    }
    return sums;
  }

  Sum<C>* data_;
};

/// Slices start at multiples of 32 bytes, and the last ones may be empty.
template <Config C>
TW_INLINE Work slice_of(Work work, int slice) {
  if constexpr (C.tiling.across > 1) {
    constexpr unsigned unit = 32 / size_of(C.type);
    const int depth = ceil_div<unsigned>(work.depth, C.tiling.across * unit) * unit;
    work.first_depth += slice * depth;
    work.depth = min(depth, work.depth - slice * depth);
  }
  return work;
}

template <Config C, class Epilogue>
TW_INLINE void fragments(const Arguments& arguments) {
  constexpr MatmulTiling tiling = C.tiling;
  static_assert(tiling.across == 1 || tiling.across == tiling.warps());
  const int slice = tiling.across == 1 ? 0 : threadIdx.x / tile::warp_lanes;
  const int tile_in_block = tiling.across == 1 ? threadIdx.x / tile::warp_lanes : 0;
  const auto meet = [] { C.tiling.across == 1 ? __syncwarp() : __syncthreads(); };
  for_each_turn<C>(arguments, [&](Index<C.wide> first) {
    if (C.tiling.across == 1 && first + tile_in_block >= static_cast<Index<C.wide>>(arguments.schedule.count))
      return;
    const Work work = slice_of<C>(locate<C>(arguments, first + tile_in_block), slice);
    Share<C, C.a, tiling.rows> a(arguments.a, work.a, work.row, arguments.rows, work);
    Share<C, C.b, tiling.columns> b(arguments.b, work.b, work.column, arguments.columns, work);
    tile::Tile<TensorSum<C>, tiling.rows, tiling.columns> sums;
    tile::clear(sums);
    int depth = 0;
    TW_ROLLED
    do {
      const auto left = a.next();
      const auto right = b.next();
      if constexpr (C.tiling.has_terms(C.type)) {
        const auto columns = split_tile(right);
        multiply_add_terms<tile::Warp>(sums, split_tile(left),
                                       [&](int term) { return tile::transposed(columns.terms[term]); });
      } else {
        tile::multiply_add(sums, left, tile::transposed(right));
      }
      depth += tiling.depth;
    } while (depth < work.depth);
    if constexpr (C.tiling.has_terms(C.type)) repair<C>(arguments, work, {}, sums);

    const SliceSums<C, decltype(a)::line_run, decltype(b)::line_run> shared(tile_in_block);
    shared.put(slice, sums);
    meet();
    shared.template finish<Epilogue>(arguments, work);
    if constexpr (is_persistent<C>) meet();
  });
}

}  // namespace tilewave::matmul_kernel
