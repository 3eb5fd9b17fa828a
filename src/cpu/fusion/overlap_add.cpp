// Sums the frames over a tile of the result at a time, in the first-level cache.
#include "plan/fusion/overlap_add.hpp"

#include <algorithm>
#include <cstring>

#include "core/parallel.hpp"
#include "core/text.hpp"
#include "cpu/elementwise/move.hpp"
#include "cpu/fusion/executors.hpp"
#include "plan/elementwise/even_part.hpp"

namespace tilewave::cpu {
namespace {

using fusion::OverlapWalk;
using std::int64_t;

constexpr int64_t tile_bytes = 16 << 10;
constexpr int64_t thread_bytes = 128 << 10;

/// The compiler vectorises this, and even the narrowest vectors outrun memory.
template <class Real>
void add_dense(Real* __restrict sums, const std::byte* __restrict terms, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    Real term;
    std::memcpy(&term, terms + i * sizeof term, sizeof term);
    sums[i] += term;
  }
}

template <class Real>
class OverlapAdd final : public fusion::Executor {
 public:
  explicit OverlapAdd(const OverlapWalk& walk)
      : walk_(walk), size_(size_of(walk.type)), parts_(size_ / sizeof(Real)), move_(find_move(size_)) {
    for (const Axis<3>& axis : walk.axes) {
      if (axis.strides[OverlapWalk::time] != 0) {
        times_ = axis;
      } else if (rows_.extent == 1) {
        rows_ = axis;
      } else {
        outer_.push_back(axis);
      }
    }
    runs_across_ = rows_.extent > 1 && is_nearer(rows_.strides[OverlapWalk::frames], walk.sample_stride);
    const int64_t elements = tile_bytes / size_;
    if (runs_across_) {
      tile_rows_ = elementwise::even_part(rows_.extent, elements / 16, 16);
      tile_times_ = elementwise::even_part(times_.extent, elements / tile_rows_, 1);
    } else {
      tile_times_ = elementwise::even_part(times_.extent, elements, 16);
      tile_rows_ = elementwise::even_part(rows_.extent, elements / tile_times_, 1);
    }
    tiles_ = ceil_div(times_.extent, tile_times_) * ceil_div(rows_.extent, tile_rows_);
    for (const Axis<3>& axis : outer_) tiles_ *= axis.extent;
  }

  void run(std::span<const std::byte* const> operands, std::span<std::byte* const> results,
           const Context& /*context*/) const override {
    const Real* divisors = walk_.divides ? reinterpret_cast<const Real*>(operands[1]) : nullptr;
    parallel_for(tiles_, ceil_div(thread_bytes, tile_times_ * tile_rows_ * size_),
                 [&](int64_t begin, int64_t end) {
                   for (int64_t tile = begin; tile < end; ++tile)
                     run_tile(tile, operands[0], divisors, results[0]);
                 });
  }

  std::string describe() const override { return text(tiles_, " tiles of ", tile_rows_, " x ", tile_times_); }

 private:
  void run_tile(int64_t tile, const std::byte* frames, const Real* divisors, std::byte* result) const {
    const auto enter = [&](const Axis<3>& axis, int64_t step) {
      const int64_t count = ceil_div(axis.extent, step);
      const int64_t index = tile % count * step;
      tile /= count;
      frames += index * axis.strides[OverlapWalk::frames];
      result += index * axis.strides[OverlapWalk::result];
      return index;
    };
    const int64_t first_time = enter(times_, tile_times_);
    const int64_t times = std::min(tile_times_, times_.extent - first_time);
    const int64_t rows = std::min(tile_rows_, rows_.extent - enter(rows_, tile_rows_));
    for (const Axis<3>& axis : outer_) enter(axis, 1);

    alignas(64) Real sums[tile_bytes / sizeof(Real)];
    std::fill_n(sums, times * rows * parts_, Real{0});
    add_frames(sums, frames, first_time - walk_.start, times, rows);
    if (divisors != nullptr) divide(sums, divisors + first_time, times, rows);

    const int64_t time_stride = times_.strides[OverlapWalk::result];
    const int64_t row_stride = rows_.strides[OverlapWalk::result];
    auto* bytes = reinterpret_cast<std::byte*>(sums);
    if (runs_across_)
      return move_({result, row_stride, time_stride}, {bytes, size_, rows * size_}, rows, times);
    move_({result, time_stride, row_stride}, {bytes, size_, times * size_}, times, rows);
  }

  /// `begin` is counted from the first frame's start.
  void add_frames(Real* sums, const std::byte* frames, int64_t begin, int64_t times, int64_t rows) const {
    const int64_t row_stride = rows_.strides[OverlapWalk::frames];
    const int64_t first_frame = begin < walk_.frame_length ? 0 : (begin - walk_.frame_length) / walk_.hop + 1;
    for (int64_t frame = first_frame; frame < walk_.frame_count && frame * walk_.hop < begin + times;
         ++frame) {
      const int64_t start = frame * walk_.hop - begin;
      const int64_t from = std::max<int64_t>(start, 0);
      const int64_t count = std::min(start + walk_.frame_length, times) - from;
      const std::byte* terms = frames + frame * walk_.frame_stride + (from - start) * walk_.sample_stride;
      if (runs_across_) {
        for (int64_t i = 0; i < count; ++i)
          add(sums + (from + i) * rows * parts_, terms + i * walk_.sample_stride, row_stride, rows);
      } else {
        for (int64_t row = 0; row < rows; ++row)
          add(sums + (row * times + from) * parts_, terms + row * row_stride, walk_.sample_stride, count);
      }
    }
  }

  void divide(Real* __restrict sums, const Real* __restrict divisors, int64_t times, int64_t rows) const {
    for (int64_t outer = 0; outer < (runs_across_ ? times : rows); ++outer) {
      if (runs_across_) {
        for (int64_t row = 0; row < rows; ++row) *sums++ /= divisors[outer];
      } else {
        for (int64_t time = 0; time < times; ++time) *sums++ /= divisors[time];
      }
    }
  }

  void add(Real* sums, const std::byte* terms, int64_t stride, int64_t count) const {
    if (stride == size_) return add_dense(sums, terms, count * parts_);
    for (int64_t i = 0; i < count; ++i) {
      if (parts_ == 1) {
        add_dense(sums + i, terms + i * stride, 1);
      } else {
        add_dense(sums + 2 * i, terms + i * stride, 2);
      }
    }
  }

  OverlapWalk walk_;
  int size_;
  int parts_;
  Move move_;
  Axis<3> times_{1, {}};
  Axis<3> rows_{1, {}};
  PerAxis<Axis<3>> outer_;
  bool runs_across_;  // Whether the rows are nearer to each other than the samples are.
  int64_t tile_times_;
  int64_t tile_rows_;
  int64_t tiles_;
};

}  // namespace

std::unique_ptr<const fusion::Executor> make_overlap_add_executor(const fusion::OverlapAddProblem& problem) {
  const OverlapWalk walk(problem);
  if (real_of(walk.type) == DType::float32) return std::make_unique<OverlapAdd<float>>(walk);
  return std::make_unique<OverlapAdd<double>>(walk);
}

}  // namespace tilewave::cpu
