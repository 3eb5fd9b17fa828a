#include "cpu/matmul/executor.hpp"

#include <algorithm>

#include "core/layout.hpp"
#include "core/parallel.hpp"
#include "core/workspace.hpp"
#include "cpu/matmul/worker.hpp"
#include "cpu/processor.hpp"
#include "math/integers.hpp"
#include "plan/matmul/cpu_shares.hpp"

namespace tilewave::cpu {
namespace {

using namespace matmul;
using namespace matmul_plan;

Range piece_of(std::int64_t extent, std::int64_t size, std::int64_t index) {
  return {index * size, std::min(size, extent - index * size)};
}

template <class T>
CpuMachine machine_for(SlicedKernels sliced) {
  const Microkernels<T>& kernels = find_microkernels<T>(dtype_of<T>());
  // Zen 4 runs AVX-512 through units of half the width.
  const bool is_halved = !is_intel && kernels.lanes * sizeof(T) == 64;
  return {.lanes = kernels.lanes,
          .tile_columns = kernels.tile_columns,
          .sweep_rows = sweep_rows,
          .dot_rows = kernels.dot_rows,
          .l2_bytes = l2_bytes(),
          .has_amx = sliced.amx != nullptr,
          .has_pairs = sliced.pairs != nullptr,
          .is_intel = is_intel,
          .multiply_add_cycles = is_halved ? 1 : 0.5};
}

template <class T>
class TypedExecutor final : public Executor {
 public:
  TypedExecutor(const Problem& given, SlicedKernels sliced)
      : given_(given), sliced_(sliced), machine_(machine_for<T>(sliced)), job_(given, machine_) {
    job_.multiply_slices = plan_.method == CpuMethod::pairs ? sliced.pairs : sliced.amx;
  }

  void run(const std::byte* first, const std::byte* second, const std::byte* const* sides, std::byte* result,
           const Context& context) const override {
    if (is_replanned_for(result, first, second, sides, context)) return;
    const Matrices arrays{result, problem_.swapped ? second : first, problem_.swapped ? first : second,
                          sides};
    const CpuShares shares = share_out(problem_, plan_, machine_, num_threads());
    Findings findings;
    plan_.splits > 1 ? run_splits(arrays, shares, findings, context) : run_blocks(arrays, shares, findings);
    if (plan_.slices > 0 && !findings.are_fine())
      TypedExecutor(given_, {}).run(first, second, sides, result, context);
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
    TypedExecutor(problem, sliced_).run(first, second, sides, result, context);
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

  /// Calls `body(worker, index, block)` for the blocks of each of `layers` layers, which it has to complete.
  template <class Body>
  void for_each_block(std::int64_t layers, const CpuShares& shares, Findings& findings,
                      const Body& body) const {
    const std::int64_t down = ceil_div(problem_.rows(), shares.block_rows);
    const std::int64_t blocks = down * ceil_div(problem_.columns(), shares.block_columns);
    const ThreadLimit limit(shares.threads);
    parallel_for(layers * blocks, 1, [&](std::int64_t begin, std::int64_t end) {
      Worker<T> worker(job_, findings, shares.prefetches);
      for (std::int64_t task = begin; task < end; ++task) {
        const std::int64_t index = task % blocks;
        body(worker, task / blocks,
             Block{.rows = piece_of(problem_.rows(), shares.block_rows, index % down),
                   .columns = piece_of(problem_.columns(), shares.block_columns, index / down),
                   .depth = {0, problem_.depth()}});
      }
      worker.flush();
    });
  }

  void run_blocks(const Matrices& arrays, const CpuShares& shares, Findings& findings) const {
    const std::int64_t extent = problem_.batch.empty() ? 1 : problem_.batch[0].extent;
    const std::int64_t groups = ceil_div(extent, plan_.step_matrices);
    for_each_block(problem_.matrices() / extent * groups, shares, findings,
                   [&](Worker<T>& worker, std::int64_t layer, Block block) {
                     const Range group = piece_of(extent, plan_.step_matrices, layer % groups);
                     block.matrices = matrices_at(arrays, layer / groups * extent + group.first);
                     block.count = group.count;
                     worker.compute(block);
                   });
  }

  void run_splits(const Matrices& arrays, const CpuShares& shares, Findings& findings,
                  const Context& context) const {
    const std::int64_t rows = problem_.rows();
    const std::int64_t columns = problem_.columns();
    const std::int64_t splits = plan_.splits;
    const std::int64_t results = round_up<std::int64_t>(rows * columns, 64 / sizeof(T));
    const Workspace workspace(problem_.matrices() * splits * results * sizeof(T), Device::cpu(), context,
                              host_allocator());
    T* partial = reinterpret_cast<T*>(workspace.data());
    for_each_block(
        problem_.matrices() * splits, shares, findings,
        [&](Worker<T>& worker, std::int64_t layer, Block block) {
          const auto edge = [&](std::int64_t split) {
            return split == splits ? problem_.depth() : problem_.depth() * split / splits / 16 * 16;
          };
          block.matrices = matrices_at(arrays, layer / splits);
          block.depth = {edge(layer % splits), edge(layer % splits + 1) - edge(layer % splits)};
          worker.sum(block, partial + layer * results + block.rows.first * columns + block.columns.first,
                     columns);
        });

    if (!findings.are_fine()) return;
    // A block's partial sums are added in one order, whichever thread does that.
    const std::int64_t width = std::min<std::int64_t>(columns, 1024);
    const CpuShares joins{
        static_cast<int>(std::min<std::int64_t>(shares.threads, 1 + results * splits / 8192)), 1024 / width,
        width};
    for_each_block(
        problem_.matrices(), joins, findings, [&](Worker<T>& worker, std::int64_t matrix, Block block) {
          T* sums = partial + matrix * splits * results + block.rows.first * columns + block.columns.first;
          T* end = sums + block.rows.count * block.columns.count;
          for (std::int64_t split = 1; split < splits; ++split)
            std::transform(sums, end, sums + split * results, sums, std::plus());
          block.matrices = matrices_at(arrays, matrix);
          worker.store(block, sums, columns);
        });
  }

  Problem given_;
  SlicedKernels sliced_;
  CpuMachine machine_;
  Job<T> job_;
  const CpuPlan& plan_ = job_.plan;
  const Problem& problem_ = job_.problem;
};

}  // namespace

SlicedKernels usual_sliced_kernels() { return {find_amx_kernel(), is_intel ? nullptr : find_pairs_kernel()}; }

std::unique_ptr<Executor> make_matmul_executor(const Problem& problem, SlicedKernels sliced) {
  if (problem.type == DType::float64)
    return std::make_unique<TypedExecutor<double>>(problem, SlicedKernels{});
  return std::make_unique<TypedExecutor<float>>(problem, sliced);
}

}  // namespace tilewave::cpu
