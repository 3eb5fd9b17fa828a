// The kernel without tensor cores, for float64.
#pragma once

#include "cuda/device/block.hpp"
#include "cuda/device/matmul/epilogue.hpp"

namespace tilewave::matmul_kernel {

/// What one access to shared memory reads.
inline constexpr int run = 2;
using Doubles = Run<double, run>;

/// One step's `Lines` lines of a factor. They wait in registers while the step before is multiplied, and then
/// lie side by side in shared memory.
template <Config C, Access How, int Lines>
class Slab {
 public:
  static constexpr int pitch = MatmulTiling::pitch(Lines);

  TW_INLINE explicit Slab(double* shared) : shared_(shared) {}

  template <class Matrix>
  TW_INLINE void fetch(const Matrix& source) {
    const Matrix own = source.at(threadIdx.x / row_length, threadIdx.x % row_length);
    TW_UNROLL
    for (int i = 0; i < held_count; ++i)
      held_[i] = own.contains(i * row_step, 0) ? *own.address(i * row_step, 0) : 0;
  }

  TW_INLINE void publish() const {
    const unsigned inner = threadIdx.x % row_length;
    TW_UNROLL
    for (int i = 0; i < held_count; ++i) {
      const unsigned outer = threadIdx.x / row_length + i * row_step;
      shared_[How.along_depth ? inner * pitch + outer : outer * pitch + inner] = held_[i];
    }
  }

  TW_INLINE Doubles read(int depth, int line) const {
    return load<Doubles, 16>(shared_ + depth * pitch + line);
  }

 private:
  static constexpr int row_length = How.along_depth ? C.tiling.depth : Lines;
  static constexpr int row_step = C.tiling.threads / row_length;
  static constexpr int held_count = Lines * C.tiling.depth / C.tiling.threads;

  double* shared_;
  double held_[held_count];
};

/// A thread's sums: runs of rows by runs of columns, interleaved with those of the other threads.
template <Config C>
struct ScalarSums {
  static constexpr int down = C.tiling.threads / C.tiling.across;
  static constexpr int rows = C.tiling.rows / down;
  static constexpr int runs = C.tiling.columns / C.tiling.across / run;

  Doubles values[rows][runs]{};

  static TW_INLINE int row(int i) { return (i / run * down + threadIdx.x / C.tiling.across) * run + i % run; }
  static TW_INLINE int column(int j) { return (j * C.tiling.across + threadIdx.x % C.tiling.across) * run; }

  template <class Visit>
  static TW_INLINE void for_each(const Visit& visit) {
    TW_UNROLL
    for (int index = 0; index < rows * runs * run; ++index)
      visit(index / (runs * run), index / run % runs, index % run);
  }

  template <class A, class B>
  TW_INLINE void add(const A& a, const B& b) {
    TW_UNROLL
    for (int depth = 0; depth < C.tiling.depth; ++depth) {
      Doubles left[rows / run];
      Doubles right[runs];
      TW_UNROLL
      for (int i = 0; i < rows / run; ++i) left[i] = a.read(depth, row(i * run));
      TW_UNROLL
      for (int j = 0; j < runs; ++j) right[j] = b.read(depth, column(j));
      for_each([&](int i, int j, int k) {
        values[i][j].values[k] =
            __fma_rn(left[i / run].values[i % run], right[j].values[k], values[i][j].values[k]);
      });
    }
  }
};

template <Config C, class Epilogue>
TW_INLINE void scalars(const Arguments& arguments) {
  constexpr int step = C.tiling.depth;
  Slab<C, C.a, C.tiling.rows> left(reinterpret_cast<double*>(shared_memory()));
  Slab<C, C.b, C.tiling.columns> right(reinterpret_cast<double*>(shared_memory()) + step * left.pitch);
  for_each_turn<C>(arguments, [&](Index<C.wide> index) {
    const Work work = locate<C>(arguments, index);
    const auto a = a_panel<C, double>(arguments, work);
    const auto b = b_panel<C, double>(arguments, work);
    ScalarSums<C> sums;
    left.fetch(a.from(0));
    right.fetch(b.from(0));
    TW_ROLLED
    for (int next = step; next < work.depth + step; next += step) {
      __syncthreads();
      left.publish();
      right.publish();
      __syncthreads();
      if (next < work.depth) {
        left.fetch(a.from(next));
        right.fetch(b.from(next));
      }
      sums.add(left, right);
    }
    sums.for_each([&](int i, int j, int k) {
      if (k == 0)
        write_run<C, Epilogue>(arguments, work, work.row + sums.row(i), work.column + sums.column(j),
                               sums.values[i][j]);
    });
  });
}

}  // namespace tilewave::matmul_kernel
