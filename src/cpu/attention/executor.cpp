#include "cpu/attention/executor.hpp"

#include <algorithm>
#include <atomic>
#include <limits>
#include <optional>
#include <vector>

#include "core/parallel.hpp"
#include "core/workspace.hpp"
#include "cpu/attention/band.hpp"
#include "cpu/processor.hpp"
#include "math/integers.hpp"

namespace tilewave::cpu {
namespace {

using namespace attention;
using namespace attention_plan;

/// Numbers the splits of the bands of a call, head by head. Within a head the last rows come first, since
/// under a causal mask they take longest.
class Tasks {
 public:
  explicit Tasks(const Job& job) : job_(job) {
    if (job.problem.form != Form::packed) return;
    starts_.push_back(0);
    for (std::int64_t sequence = 0; sequence < job.problem.batch; ++sequence)
      starts_.push_back(starts_.back() + per_head(sequence) * job.problem.kv_heads);
  }

  std::int64_t count() const {
    return job_.plan.splits *
           (starts_.empty() ? job_.problem.batch * job_.problem.kv_heads * per_head(0) : starts_.back());
  }

  Band at(std::int64_t task, const Scratch& scratch) const {
    std::int64_t index = task / job_.plan.splits;
    const std::int64_t sequence = starts_.empty()
                                      ? index / (job_.problem.kv_heads * per_head(0))
                                      : std::ranges::upper_bound(starts_, index) - starts_.begin() - 1;
    const std::int64_t bands = per_head(sequence);
    index -= starts_.empty() ? sequence * job_.problem.kv_heads * bands : starts_[sequence];
    const Head head(job_.problem, job_.addresses, sequence, index / bands);
    const std::int64_t first = (bands - 1 - index % bands) * job_.plan.band_rows;
    return {job_,
            scratch,
            head,
            {first, std::min(first + job_.plan.band_rows, head.rows())},
            task % job_.plan.splits};
  }

 private:
  std::int64_t per_head(std::int64_t sequence) const {
    const std::int64_t queries = queries_of(job_.problem, job_.addresses, sequence).size();
    return ceil_div(queries * job_.problem.group(), job_.plan.band_rows);
  }

  const Job& job_;
  std::vector<std::int64_t> starts_;  ///< Of each packed sequence, and of one more.
};

/// Calls `body(task, band, the next band or null)` for each task.
template <class Body>
void share_out(const Job& job, const Tasks& tasks, const Body& body) {
  const ThreadLimit limit(job.plan.threads);
  parallel_for(tasks.count(), 1, [&](std::int64_t begin, std::int64_t end) {
    const Scratch scratch = Scratch::of_this_thread(job);
    std::optional<Band> next(tasks.at(begin, scratch));
    for (std::int64_t task = begin; next; ++task) {
      const Band band = *next;
      next.reset();
      if (task + 1 < end) next.emplace(tasks.at(task + 1, scratch));
      body(task, band, next ? &*next : nullptr);
    }
  });
}

void run_splits(const Job& job, const Tasks& tasks, const Context& context) {
  const std::int64_t splits = job.plan.splits;
  const std::int64_t rows = std::min(job.plan.band_rows, job.problem.queries * job.problem.group());
  const std::int64_t floats = Sums::floats_for(rows, job.problem.value_dim);
  const Workspace workspace(tasks.count() * floats * sizeof(float), Device::cpu(), context, host_allocator());
  const auto sums_of = [&](std::int64_t task) {
    return Sums::in(reinterpret_cast<float*>(workspace.data()) + task * floats, rows);
  };
  std::vector<std::atomic<std::int64_t>> done(tasks.count() / splits);
  share_out(job, tasks, [&](std::int64_t task, const Band& band, const Band* next) {
    const std::int64_t index = task / splits;
    band.sum(sums_of(task), next);
    // Whichever thread is last merges them all, in one order.
    if (++done[index] < splits) return;
    const Sums sums = sums_of(index * splits);
    for (std::int64_t split = 1; split < splits; ++split) band.merge(sums, sums_of(index * splits + split));
    band.finish(sums);
  });
}

/// The packed queries before the first sequence and after the last.
void clear_loose_rows(const Job& job, const Table& offsets) {
  const Problem& problem = job.problem;
  const auto offset = [&](std::int64_t index) {
    return offset_at(offsets, job.addresses.q_offsets, index, problem.queries);
  };
  const auto fill = [&](Move move, void* array, const Strides& strides, std::int64_t row,
                        std::int64_t columns, float bits) {
    move({static_cast<std::byte*>(array) + row * strides.row, strides.column, strides.head},
         strided(&bits, 0, 0), columns, problem.heads);
  };
  for (const Interval rows : {Interval{0, offset(0)}, Interval{offset(problem.batch), problem.queries}}) {
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
      fill(find_move(size_of(problem.type)), job.addresses.out, problem.out, row, problem.value_dim, 0);
      if (problem.lse)
        fill(job.tools.move_floats, job.addresses.lse, *problem.lse, row, 1,
             -std::numeric_limits<float>::infinity());
    }
  }
}

class CpuExecutor final : public Executor {
 public:
  CpuExecutor(const Signature& signature, matmul::SlicedKernel sliced) : tools_(signature, sliced) {}

  void run(const Problem& problem, const AttentionAddresses& addresses,
           const Context& context) const override {
    const CpuPlan plan = plan_for(problem);
    const Job job{tools_, problem, plan, addresses};
    if (problem.q_offsets) clear_loose_rows(job, *problem.q_offsets);
    const Tasks tasks(job);
    if (plan.splits > 1) return run_splits(job, tasks, context);
    share_out(job, tasks, [&](std::int64_t /*task*/, const Band& band, const Band* next) {
      const Sums sums = band.own_sums();
      band.sum(sums, next);
      band.finish(sums);
    });
  }

  std::string describe(const Problem& problem) const override { return plan_for(problem).describe(); }

 private:
  CpuPlan plan_for(const Problem& problem) const {
    return choose_cpu_plan(problem, {tools_.kernels.lanes, tools_.products.tile_columns, num_threads(),
                                     is_intel, tools_.multiply_slices != nullptr});
  }

  Tools tools_;
};

}  // namespace

std::unique_ptr<Executor> make_attention_executor(const Signature& signature, matmul::SlicedKernel sliced) {
  return std::make_unique<CpuExecutor>(signature, sliced);
}

}  // namespace tilewave::cpu
