// The kernels in which a few lanes sum a short run of results: products with a vector, tiny matrices, and the
// partial sums of a product that was split along its depth.
#pragma once

#include "cuda/device/matmul/epilogue.hpp"

namespace tilewave::matmul_kernel {

/// `terms_of(work)` gives the function from a depth to the run of addends of the step that starts there.
template <Config C, class Epilogue, class TermsOf>
TW_INLINE void sum_terms(const Arguments& arguments, const TermsOf& terms_of) {
  constexpr int lanes = C.tiling.across;
  constexpr int width = C.tiling.columns;
  constexpr int stride = lanes * C.tiling.depth;
  using Sums = Run<Sum<C>, width>;
  for_each_turn<C>(arguments, [&](Index<C.wide> first) {
    // Lanes without work repeat the last piece, because their warp shuffles together.
    const Index<C.wide> index = first + threadIdx.x / lanes;
    const Work work =
        locate<C>(arguments, min(index, static_cast<Index<C.wide>>(arguments.schedule.count - 1)));
    const auto terms = terms_of(work);
    Sums sums{};
    TW_ROLLED
    for (int start = threadIdx.x % lanes * C.tiling.depth; start < work.depth;
         start += C.tiling.stages * stride) {
      // Steps past the end read the first one again: without a branch, all the loads are issued together.
      Sums part{};
      TW_UNROLL
      for (int stage = 0; stage < C.tiling.stages; ++stage) {
        const bool exists = start + stage * stride < work.depth;
        const Sums addends = terms(exists ? start + stage * stride : start);
        TW_UNROLL
        for (int i = 0; i < width; ++i) part.values[i] += exists ? addends.values[i] : 0;
      }
      TW_UNROLL
      for (int i = 0; i < width; ++i) sums.values[i] += part.values[i];
    }
    TW_UNROLL
    for (int distance = lanes / 2; distance > 0; distance /= 2) {
      TW_UNROLL
      for (int i = 0; i < width; ++i)
        sums.values[i] += __shfl_xor_sync(tile::all_lanes, sums.values[i], distance);
    }
    if (threadIdx.x % lanes == 0 && index < arguments.schedule.count)
      write_run<C, Epilogue>(arguments, work, work.row, work.column, sums);
  });
}

/// A step is one aligned access to b, along either its depth or its columns.
template <Config C, class Epilogue>
TW_INLINE void dots(const Arguments& arguments) {
  constexpr int depth = C.tiling.depth;
  constexpr int width = C.tiling.columns;
  static_assert(depth == 1 || width == 1);
  using T = LaneOf<C.type>;
  sum_terms<C, Epilogue>(arguments, [&](const Work& work) {
    const auto start_of = [&](const Factor& factor, long long offset, long long line) {
      return factor.data + offset + span_of<C>(line, factor.line_stride) +
             span_of<C>(work.first_depth, factor.depth_stride);
    };
    return [&arguments, a = start_of(arguments.a, work.a, work.row),
            b = start_of(arguments.b, work.b, work.column)](int at) {
      const auto left = load<Run<T, depth>, 16>(a + span_of<C>(at, arguments.a.depth_stride));
      const auto right = load_once<Run<T, depth * width>>(b + span_of<C>(at, arguments.b.depth_stride));
      const auto widened = [](T value) { return scalar::cast<working_float_of(C.type), C.type>(value); };
      Run<Sum<C>, width> addends;
      TW_UNROLL
      for (int i = 0; i < depth * width; ++i) {
        const Sum<C> product = widened(left.values[i % depth]) * widened(right.values[i]);
        addends.values[i % width] = i < width ? product : addends.values[i % width] + product;
      }
      return addends;
    };
  });
}

/// `arguments.a` holds the partial sums: its lines are their padded rows, and its depth runs over the splits.
template <Config C, class Epilogue>
TW_INLINE void join_splits(const Arguments& arguments) {
  sum_terms<C, Epilogue>(arguments, [&](const Work& work) {
    const char* first = arguments.a.data + work.a + span_of<C>(work.row, arguments.a.line_stride) +
                        work.column * sizeof(Sum<C>);
    return [&arguments, first](int split) {
      return load<Run<Sum<C>, C.tiling.columns>, 16>(first + span_of<C>(split, arguments.a.depth_stride));
    };
  });
}

}  // namespace tilewave::matmul_kernel
