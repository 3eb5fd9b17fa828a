// A transform as a flat list of kernel calls, so that running it decides nothing and costs next to nothing.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "cpu/fft/memory.hpp"
#include "cpu/fft/step.hpp"

namespace tilewave::cpu::fft {

/// Memory that will be needed after a program, as runs of bytes at even distances.
struct Upcoming {
  const std::byte* start = nullptr;
  std::ptrdiff_t run_bytes = 0;
  std::int64_t runs = 0;
  std::ptrdiff_t stride = 0;
};

using Lookahead = std::array<Upcoming, 2>;

struct Buffers {
  const std::byte* in = nullptr;
  std::byte* out = nullptr;
  std::byte* matrix = nullptr;
  std::byte* scratch = nullptr;
};

/// A step that starts some turns into a loop.
template <class T>
Step<T> advanced(Step<T> step, const Loop& loop, std::int64_t turns) {
  step.in.offset += std::min(turns * loop.in.step, loop.in.furthest);
  step.out.offset += std::min(turns * loop.out.step, loop.out.furthest);
  if (step.table != nullptr) step.table = static_cast<const std::byte*>(step.table) + turns * loop.table;
  if (step.second_table != nullptr)
    step.second_table = static_cast<const std::byte*>(step.second_table) + turns * loop.second_table;
  return step;
}

template <class T>
class Program {
 public:
  void add(const Step<T>& step) { steps_.push_back(step); }
  /// Adds as many steps as it takes to cover three nested loops, the innermost first.
  void add(Step<T> step, std::array<Loop, 3> loops);
  /// Cuts the steps finely enough to fetch so many bytes between them.
  void divide(std::int64_t fetched_bytes);
  /// Memory for a table that only this program's steps use.
  std::byte* new_table(std::size_t bytes) { return tables_.emplace_back(bytes).data(); }
  const std::vector<Step<T>>& steps() const { return steps_; }
  std::size_t bytes() const;

  void run(const Buffers& buffers, T scale) const {
    run_steps(buffers, scale, [] {});
  }
  /// For a call so short that its own cost matters. The matrix and the scratch after it must fit
  /// `stack_bytes`.
  void run_briefly(const std::byte* in, std::byte* out, T scale, std::ptrdiff_t matrix_bytes = 0) const {
    const Step<T>& first = steps_.front();
    &first == &steps_.back() ? first.kernel(first, in, out, scale)
                             : run_on_stack(in, out, scale, matrix_bytes);
  }
  /// Fetches a share of the upcoming memory before each step, so that memory works while the core does.
  void run(const Buffers& buffers, T scale, const Lookahead& upcoming) const {
    if (upcoming[0].runs > 0) return run_prefetching(buffers, scale, upcoming);
    run(buffers, scale);
  }

 private:
  void run_on_stack(const std::byte* in, std::byte* out, T scale, std::ptrdiff_t matrix_bytes) const;
  void run_prefetching(const Buffers& buffers, T scale, const Lookahead& upcoming) const;

  template <class Before>
  void run_steps(const Buffers& buffers, T scale, const Before& before) const {
    const std::array<std::byte*, 4> bases = {const_cast<std::byte*>(buffers.in), buffers.out, buffers.matrix,
                                             buffers.scratch};
    const auto address = [&](const Place& place) {
      return bases[static_cast<int>(place.buffer)] + place.offset;
    };
    for (const Step<T>& step : steps_) {
      before();
      step.kernel(step, address(step.in), address(step.out), scale);
    }
  }

  std::vector<Step<T>> steps_;
  std::vector<AlignedBytes> tables_;
};

}  // namespace tilewave::cpu::fft
