// From sums to stored results: a sum is rounded to the product's type, and then goes through a formula whose
// other inputs are the sides. A plain matmul has a formula without steps.
#pragma once

#include "cuda/device/matmul/views.hpp"
#include "cuda/device/memory.hpp"
#include "math/cast.hpp"

namespace tilewave::matmul_kernel {

template <class T, int Count>
struct Run {
  T values[Count];
};

/// Whole 16 bytes are marked as the first to leave the caches, where they would push out what is of more use.
template <class T>
TW_INLINE T load_once(const char* address) {
#ifdef __CUDACC__
  if constexpr (sizeof(T) == 16)
    return memory::from_bytes<T>(__ldcs(reinterpret_cast<const memory::Word16*>(address)));
#endif
  return load<T, 16>(address);
}

/// What sums are kept in.
template <Config C>
using Sum = LaneOf<working_float_of(C.type)>;

/// The part of the result that a thread or a warp finishes. Nothing of it is empty.
struct Patch {
  long long row, column;
  int rows, columns;
};

/// A thread finishes runs of `count` neighbours in a row, which start at a multiple of that. It reads the
/// sides of several runs at once, into as many slots. Slots that are a multiple of `period` apart have the
/// same columns.
struct Runs {
  int count;
  int slots = 1;
  int period = slots;
};

/// Holds runs of side K.
template <int K, SideAccess How, Runs R>
class SideReader {
  using T = scalar::Stored<How.type>;
  static constexpr int piece = How.piece < R.count ? How.piece : R.count;
  static constexpr int pieces = How.has_columns ? R.count / piece : 1;
  static constexpr int slots = How.has_rows ? R.slots : R.period;
  /// Left as they were loaded, so that nothing waits for them before they are needed.
  using Words = memory::Words<Run<T, piece>, How.alignment>;

 public:
  template <class Matrix>
  TW_INLINE void aim(const Arguments& arguments, Matrix matrix, const Patch& patch) {
    if constexpr (!How.is_number) {
      const Side& side = side_of(arguments);
      corner_ = side.data + patch.row * side.row_stride + patch.column * side.column_stride;
      TW_ROLLED
      for (int axis = 0; axis < arguments.batch_rank; ++axis)
        corner_ +=
            static_cast<long long>(arguments.batch[axis].extent.split(matrix)) * side.batch_strides[axis];
    }
  }

  /// Places beyond the patch read its edge again: without a branch, all the loads are issued together.
  template <bool OnlyRowChanged>
  TW_INLINE void fetch(const Arguments& arguments, const Patch& patch, int slot, int row, int column) {
    if (slot >= slots) return;
    if constexpr (!How.is_number && (How.has_rows || !OnlyRowChanged)) {
      const Side& side = side_of(arguments);
      const char* line = corner_ + (How.has_rows ? min(row, patch.rows - 1) * side.row_stride : 0);
      const long long step = How.is_dense ? sizeof(T) : How.has_columns ? side.column_stride : 0;
      TW_UNROLL
      for (int i = 0; i < pieces; ++i) {
        const char* address = line + min(column + i * piece, patch.columns - piece) * step;
        TW_UNROLL
        for (int word = 0; word < Words::count; ++word)
          held_[slot][i].words[word] =
              load_constant(reinterpret_cast<const memory::Word<Words::width>*>(address) + word);
      }
    }
  }

  TW_INLINE T value(const Arguments& arguments, int slot, int i) const {
    if constexpr (How.is_number) {
      return load<T>(side_of(arguments).number);
    } else {
      return memory::from_bytes<Run<T, piece>>(held_[slot % slots][i / piece % pieces]).values[i % piece];
    }
  }

 private:
  static TW_INLINE const Side& side_of(const Arguments& arguments) {
    return static_cast<const FusedArguments&>(arguments).sides[K];
  }

  const char* corner_;
  Words held_[slots][pieces];
};

template <int K, SideAccess How>
struct SideOperand {
  static constexpr int bytes_by_row = How.has_rows ? size_of(How.type) : 0;

  template <Runs R>
  using Reader = SideReader<K, How, R>;
};

template <Config C, int Count, class Formula, class... Readers>
class RunFinisher : Readers... {
 public:
  using Products = Run<LaneOf<C.product_type>, Count>;
  using Results = Run<scalar::Stored<C.out_type>, Count>;

  Patch patch{};

  static TW_INLINE Products rounded(const Run<Sum<C>, Count>& sums) {
    Products products;
    TW_UNROLL
    for (int i = 0; i < Count; ++i)
      products.values[i] = scalar::cast<C.product_type, working_float_of(C.type)>(sums.values[i]);
    return products;
  }

  /// At up to `rows` by `columns` results, from one that exists. The other places are counted from that one.
  TW_INLINE void aim(const Arguments& arguments, const Work& work, long long row, long long column, int rows,
                     int columns) {
    patch = {row, column, count_before<C>(arguments.rows, row, rows),
             count_before<C>(arguments.columns, column, columns)};
    corner_ = result_address<C>(arguments, work, row, column);
    (Readers::aim(arguments, static_cast<Index<C.wide>>(work.matrix), patch), ...);
  }

  /// Starts to read the sides of a run.
  template <bool OnlyRowChanged = false>
  TW_INLINE void fetch([[maybe_unused]] const Arguments& arguments, [[maybe_unused]] int slot,
                       [[maybe_unused]] int row, [[maybe_unused]] int column) {
    (Readers::template fetch<OnlyRowChanged>(arguments, patch, slot, row, column), ...);
  }

  /// With the sides that were last fetched into `slot`.
  TW_INLINE Results evaluate([[maybe_unused]] const Arguments& arguments, [[maybe_unused]] int slot,
                             const Products& products) const {
    Results results;
    TW_UNROLL
    for (int i = 0; i < Count; ++i)
      results.values[i] = Formula::evaluate(products.values[i], Readers::value(arguments, slot, i)...);
    return results;
  }

  /// Those of the results that exist.
  TW_INLINE void write(const Arguments& arguments, int row, int column, const Results& results) const {
    if (row >= patch.rows) return;
    constexpr int size = size_of(C.out_type);
    const long long step = C.out.dense ? size : arguments.out.column_stride;
    char* address = corner_ + span_of<C>(row, arguments.out.row_stride) + span_of<C>(column, step);
    if (C.out.dense && column + Count <= patch.columns) {
      store<C.out.alignment>(address, results);
    } else if constexpr (!C.out.whole || !C.out.dense || Count * size > C.out.alignment) {
      TW_UNROLL
      for (int i = 0; i < Count; ++i) {
        if (column + i < patch.columns) store<C.out.alignment>(address + i * step, results.values[i]);
      }
    }
  }

 private:
  char* corner_ = nullptr;
};

/// Every kernel is compiled for one of these. `Sides` are SideOperands.
template <class Formula, class... Sides>
struct Epilogue {
  /// Of one result's sides, those that differ from row to row.
  static constexpr int bytes_by_row = (Sides::bytes_by_row + ... + 0);

  template <Config C, Runs R>
  using Finisher = RunFinisher<C, R.count, Formula, typename Sides::template Reader<R>...>;
};

/// The formula of a plain matmul, whose kernel then has fewer headers to compile.
struct KeepProduct {
  template <class T>
  static TW_INLINE T evaluate(T product) {
    return product;
  }
};

/// Writes a thread's neighbouring results. `column` is a multiple of their count.
template <Config C, class Epilogue, int Count>
TW_INLINE void write_run(const Arguments& arguments, const Work& work, long long row, long long column,
                         const Run<Sum<C>, Count>& sums) {
  if (row >= arguments.rows || column >= arguments.columns) return;
  typename Epilogue::template Finisher<C, Runs{Count}> finisher;
  finisher.aim(arguments, work, row, column, 1, Count);
  finisher.fetch(arguments, 0, 0, 0);
  finisher.write(arguments, 0, 0, finisher.evaluate(arguments, 0, finisher.rounded(sums)));
}

}  // namespace tilewave::matmul_kernel
