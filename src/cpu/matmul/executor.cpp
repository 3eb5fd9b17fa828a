#include "cpu/matmul/executor.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "core/lasting.hpp"
#include "core/layout.hpp"
#include "core/parallel.hpp"
#include "core/workspace.hpp"
#include "cpu/matmul/block.hpp"
#include "math/integers.hpp"

namespace tilewave::cpu {
namespace {

using namespace matmul;
using namespace matmul_plan;

/// The multiply-adds that pay for handing work to another thread: a few microseconds.
constexpr double work_per_thread = 1 << 18;

std::int64_t l2_bytes() {
  const std::int64_t reported = lasting([] { return sysconf(_SC_LEVEL2_CACHE_SIZE); });
  return std::clamp<std::int64_t>(reported > 0 ? reported : 512 << 10, 256 << 10, 2 << 20);
}

Range piece_of(std::int64_t extent, std::int64_t size, std::int64_t index) {
  return {index * size, std::min(size, extent - index * size)};
}

template <class T>
class TypedExecutor final : public Executor {
 public:
  explicit TypedExecutor(const Problem& given)
      : given_(given),
        kernels_(find_microkernels<T>()),
        plan_(choose_cpu_plan(given, {kernels_.lanes, kernels_.tile_columns, l2_bytes()})),
        problem_(plan_.transposes ? given.transposed() : given),
        product_(problem_, plan_, kernels_) {}

  void run(const std::byte* first, const std::byte* second, const std::byte* const* sides, std::byte* result,
           const Context& context) const override {
    if (is_replanned_for(result, first, second, sides, context)) return;
    const Matrices arrays{result, problem_.swapped ? second : first, problem_.swapped ? first : second,
                          sides};
    if (plan_.splits > 1) {
      run_splits(arrays, context);
    } else if (is_series()) {
      run_series(arrays);
    } else {
      run_blocks(arrays);
    }
  }

  std::string describe() const override { return plan_.describe(); }

 private:
  /// An address that is not a multiple of the element's size needs a plan of its own.
  bool is_replanned_for(std::byte* result, const std::byte* first, const std::byte* second,
                        const std::byte* const* sides, const Context& context) const {
    const std::byte* addresses[] = {result, given_.swapped ? second : first, given_.swapped ? first : second};
    const auto alignment = [&](Role role) {
      return alignment_of(reinterpret_cast<std::uintptr_t>(addresses[role]));
    };
    const auto is_as_planned = [&](Role role) {
      return alignment(role) >= std::min(given_[role].address_alignment, size_of(given_[role].type));
    };
    if (is_as_planned(out) && is_as_planned(a) && is_as_planned(b)) return false;
    Problem problem = given_;
    for (const Role role : {out, a, b}) problem[role].address_alignment = alignment(role);
    TypedExecutor(problem).run(first, second, sides, result, context);
    return true;
  }

  Matrices matrices_at(Matrices arrays, std::int64_t index) const {
    arrays.index = index;
    for (const MatrixAxis& axis : problem_.batch) {
      const std::int64_t position = index % axis.extent;
      index /= axis.extent;
      arrays.out += position * axis.strides[out];
      arrays.a += position * axis.strides[a];
      arrays.b += position * axis.strides[b];
    }
    return arrays;
  }

  /// Reading or writing an element takes as long as several multiply-adds.
  double work_per_matrix() const {
    return (problem_.rows() + 4.0) * (problem_.columns() + 4.0) * (problem_.depth() + 4.0);
  }
  static std::int64_t grain_for(double work) {
    return static_cast<std::int64_t>(std::ceil(work_per_thread / work));
  }

  bool is_series() const {
    return !problem_.batch.empty() && plan_.method == CpuMethod::tiles && !plan_.copies_a &&
           !plan_.copies_b && (!plan_.buffers_out || problem_.has_epilogue()) &&
           problem_.depth() <= plan_.block_depth && work_per_matrix() < 48 * 48 * 48;
  }

  /// Small matrices go through each kernel several at a time: as many as make a short run through memory.
  void run_series(const Matrices& arrays) const {
    const std::int64_t extent = problem_.batch[0].extent;
    const bool is_one_tile = problem_.rows() <= tile_rows && problem_.columns() <= kernels_.tile_columns;
    const std::int64_t bytes = std::max(problem_.rows(), problem_.depth()) * problem_.columns() * sizeof(T);
    // An epilogue needs more of them to pay for its calls.
    const std::int64_t run_bytes = problem_.has_epilogue() ? 32 << 10 : 2048;
    const std::int64_t most = std::max<std::int64_t>(run_bytes / bytes, is_one_tile ? 64 : 1);
    parallel_for(problem_.matrices(), grain_for(work_per_matrix()),
                 [&](std::int64_t begin, std::int64_t end) {
                   for (std::int64_t count = 0; begin < end; begin += count) {
                     count = std::min({most, end - begin, extent - begin % extent});
                     product_.compute_series(matrices_at(arrays, begin), count);
                   }
                 });
  }

  void run_blocks(const Matrices& arrays) const {
    const std::int64_t rows = problem_.rows();
    const std::int64_t columns = problem_.columns();
    const std::int64_t matrices = problem_.matrices();
    const auto threads = static_cast<std::int64_t>(
        std::clamp(work_per_matrix() * matrices / work_per_thread, 1.0, 1.0 * num_threads()));
    std::int64_t block_rows =
        plan_.buffers_out
            ? round_up<std::int64_t>(ceil_div(rows, ceil_div(rows, most_buffered_rows)), tile_rows)
            : rows;
    std::int64_t block_columns = plan_.block_columns;
    // Cutting the rows copies b once more, and cutting the columns reads a once more, so blocks stay near
    // square.
    const auto blocks = [&] { return ceil_div(rows, block_rows) * ceil_div(columns, block_columns); };
    const auto is_balanced = [&](std::int64_t tasks) { return 16 * tasks >= 15 * round_up(tasks, threads); };
    while (!is_balanced(blocks() * matrices)) {
      const std::int64_t width = kernels_.tile_columns;
      if (block_columns > width && (block_columns > block_rows || block_rows <= 4 * tile_rows)) {
        block_columns = round_up(block_columns / 2, width);
      } else if (block_rows > 4 * tile_rows) {
        block_rows = round_up<std::int64_t>(block_rows / 2, tile_rows);
      } else {
        break;
      }
    }

    const std::int64_t across = ceil_div(columns, block_columns);
    const std::int64_t per_matrix = blocks();
    const std::int64_t tasks = per_matrix * matrices;
    parallel_for(tasks, threads == 1 ? tasks : grain_for(2 * work_per_matrix() / per_matrix),
                 [&](std::int64_t begin, std::int64_t end) {
                   for (std::int64_t task = begin; task < end; ++task) {
                     const std::int64_t block = task % per_matrix;
                     product_.compute(matrices_at(arrays, task / per_matrix),
                                      piece_of(rows, block_rows, block / across),
                                      piece_of(columns, block_columns, block % across));
                   }
                 });
  }

  void run_splits(const Matrices& arrays, const Context& context) const {
    const Range rows{0, problem_.rows()};
    const std::int64_t columns = problem_.columns();
    const std::int64_t splits = plan_.splits;
    const std::int64_t results = round_up<std::int64_t>(rows.count * columns, 64 / sizeof(T));
    const Workspace workspace(problem_.matrices() * splits * results * sizeof(T), Device::cpu(), context,
                              host_allocator());
    T* partial = reinterpret_cast<T*>(workspace.data());
    const std::int64_t across = ceil_div(columns, plan_.block_columns);
    parallel_for(problem_.matrices() * splits * across, 1, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t task = begin; task < end; ++task) {
        const std::int64_t layer = task / across;
        const auto edge = [&](std::int64_t split) { return problem_.depth() * split / splits; };
        const Range depth{edge(layer % splits), edge(layer % splits + 1) - edge(layer % splits)};
        const Range block = piece_of(columns, plan_.block_columns, task % across);
        product_.sum(matrices_at(arrays, layer / splits), rows, block, depth,
                     partial + layer * results + block.first, columns);
      }
    });
    for (std::int64_t matrix = 0; matrix < problem_.matrices(); ++matrix) {
      T* sums = partial + matrix * splits * results;
      for (std::int64_t split = 1; split < splits; ++split)
        std::transform(sums, sums + rows.count * columns, sums + split * results, sums, std::plus());
      product_.store(matrices_at(arrays, matrix), rows, {0, columns}, sums, columns);
    }
  }

  Problem given_;
  const Microkernels<T>& kernels_;
  CpuPlan plan_;
  Problem problem_;
  BlockProduct<T> product_;
};

}  // namespace

std::unique_ptr<Executor> make_matmul_executor(const Problem& problem) {
  if (problem.type == DType::float64) return std::make_unique<TypedExecutor<double>>(problem);
  return std::make_unique<TypedExecutor<float>>(problem);
}

}  // namespace tilewave::cpu
