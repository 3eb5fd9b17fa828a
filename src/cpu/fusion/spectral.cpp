// Transforms with their elementwise work, one block of rows at a time.
#include <algorithm>
#include <cstring>

#include "core/parallel.hpp"
#include "core/retaining_allocator.hpp"
#include "core/text.hpp"
#include "core/workspace.hpp"
#include "cpu/fft/family.hpp"
#include "cpu/fft/memory.hpp"
#include "cpu/fft/next_slice.hpp"
#include "cpu/fusion/executors.hpp"
#include "cpu/fusion/side.hpp"
#include "math/integers.hpp"
#include "plan/fft/cpu_plan.hpp"
#include "plan/fusion/cpu_blocks.hpp"

namespace tilewave::cpu {
namespace {

using fusion::BlockRows;
using fusion::BlockTransform;
using fusion::CpuBlocks;
using std::int64_t;

/// A thread keeps this much for blocks of its own. Rows that need more are shared by all threads.
constexpr int64_t most_thread_bytes = 5 << 19;

/// The points that are worth waking a thread for.
constexpr int64_t thread_points = 1 << 13;

/// Rows of a buffer or of the caller's, from one of them on.
Strided rows_from(std::byte* data, const BlockRows& rows, int64_t first) {
  return {data + first * rows.row_stride, rows.point_stride, rows.row_stride};
}

/// One transform of a whole block, and of the shorter one that may end a group.
class Transformer {
 public:
  Transformer(const FftProblem& transform, const BlockTransform& places, const CpuBlocks& blocks)
      : places_(places),
        filled_bytes_(transform.input_count * size_of(transform.input_type)),
        rows_(blocks.rows),
        whole_(fft::make_executor(places.of(transform, rows_))) {
    if (const int64_t rest = blocks.group_rows % rows_; rest > 0)
      shorter_ = fft::make_executor(places.of(transform, rest));
  }

  void run(int64_t rows, std::byte* from, std::byte* to, fft::Lookahead upcoming,
           const Context& context) const {
    for (int64_t row = 0; row < rows && places_.zeros > 0; ++row)
      std::memset(from + row * places_.from.row_stride + filled_bytes_, 0,
                  places_.zeros * places_.from.point_stride);
    if (upcoming[0].runs == 0) std::swap(upcoming[0], upcoming[1]);
    const fft::NextSlice next(upcoming, 1);
    (rows == rows_ ? whole_ : shorter_)->run(from, to, context);
  }
  std::string describe() const { return whole_->describe(); }
  std::size_t table_bytes() const { return whole_->table_bytes() + (shorter_ ? shorter_->table_bytes() : 0); }

 private:
  BlockTransform places_;
  int64_t filled_bytes_;
  int64_t rows_;
  std::unique_ptr<const FftExecutor> whole_;
  std::unique_ptr<const FftExecutor> shorter_;
};

class Spectral final : public fusion::Executor {
 public:
  explicit Spectral(const fusion::SpectralProblem& problem)
      : problem_(problem),
        blocks_(plan_blocks(problem)),
        group_blocks_(ceil_div(blocks_.group_rows, blocks_.rows)),
        before_(problem.before, problem.transform.input_count),
        forward_(problem.transform, blocks_.forward, blocks_),
        after_(problem.after, problem.kept, &problem.result) {
    if (!problem.round_trip) return;
    middle_.emplace(problem.round_trip->middle, problem.round_trip->inverse.input_count);
    inverse_.emplace(problem.round_trip->inverse, blocks_.last(), blocks_);
  }

  void run(std::span<const std::byte* const> operands, std::span<std::byte* const> results,
           const Context& context) const override {
    const std::byte* const* middle = operands.data() + before_.operand_count();
    const Operands sides{operands.data(), middle, middle + (middle_ ? middle_->operand_count() : 0)};
    const int64_t count = blocks_.groups * group_blocks_;
    const int64_t bytes = blocks_.buffer_bytes[0] + blocks_.buffer_bytes[1];
    const auto run_blocks = [&](int64_t begin, int64_t end, std::byte* buffers, const Context& inner) {
      for (int64_t index = begin; index < end; ++index)
        run_block(block_at(index), block_at(std::min(index + 1, end - 1)), sides, results[0], buffers, inner);
    };
    if (bytes > most_thread_bytes) {
      const Workspace workspace(bytes, Device::cpu(), context, retaining_allocator());
      return run_blocks(0, count, workspace.data(), context);
    }
    // A few long rows keep more threads busy if they take turns.
    const int64_t points = blocks_.rows * problem_.transform.length;
    const bool is_long = blocks_.rows == 1 && blocks_.buffer_bytes[1] >= long_row_bytes;
    parallel_for(count, is_long && 2 * count <= num_threads() ? count : ceil_div(thread_points, points),
                 [&](int64_t begin, int64_t end) {
                   // The caller's allocator need not expect other threads.
                   run_blocks(begin, end, fft::thread_scratch(fft::ScratchUse::block, bytes), {});
                 });
  }

  std::string describe() const override {
    return text("blocks of ", blocks_.rows, blocks_.rows == 1 ? " row; " : " rows; ", forward_.describe());
  }
  std::size_t table_bytes() const override {
    return forward_.table_bytes() + (inverse_ ? inverse_->table_bytes() : 0);
  }

 private:
  /// The addresses of each side's.
  struct Operands {
    const std::byte* const* before;
    const std::byte* const* middle;
    const std::byte* const* after;
  };

  struct Block {
    int64_t first_row;
    int64_t rows;
  };

  Block block_at(int64_t index) const {
    const int64_t within = index % group_blocks_ * blocks_.rows;
    return {index / group_blocks_ * blocks_.group_rows + within,
            std::min(blocks_.rows, blocks_.group_rows - within)};
  }

  /// The first run of the rows of `block` that come after `done`.
  RowRun run_in(Block block, int64_t done = 0) const {
    RowRun run{{}, block.rows - done};
    int64_t rest = block.first_row + done;
    for (const int64_t extent : problem_.rows) {
      run.first.push_back(rest % extent);
      rest /= extent;
    }
    if (!problem_.rows.empty()) run.count = std::min(run.count, problem_.rows[0] - run.first[0]);
    return run;
  }

  /// Calls `body(run, the rows of the block before it)`.
  template <class Body>
  void for_each_run(Block block, const Body& body) const {
    for (int64_t done = 0; done < block.rows;) {
      const RowRun run = run_in(block, done);
      body(run, done);
      done += run.count;
    }
  }

  /// What each transform fetches while it works: the memory that is needed before the next one starts.
  std::array<fft::Lookahead, 2> lookaheads(Block block, Block next, const Operands& operands,
                                           std::byte* result) const {
    if (!blocks_.forward.is_slice) return {};
    const RowRun run = run_in(block);
    const fft::Upcoming input = before_.upcoming(run_in(next), operands.before);
    const fft::Upcoming output = after_.upcoming(run, problem_.result, result);
    if (!middle_) return {{{input, output}}};
    return {
        {{middle_->upcoming(run, operands.middle), output}, {input, after_.upcoming(run, operands.after)}}};
  }

  void run_block(Block block, Block next, const Operands& operands, std::byte* result, std::byte* first,
                 const Context& context) const {
    std::byte* second = first + blocks_.buffer_bytes[0];
    const auto target_of = [&](const BlockTransform& transform) {
      return transform.to.is_buffer ? second : rows_of(problem_.result, result, run_in(block)).data;
    };
    const std::array<fft::Lookahead, 2> upcoming = lookaheads(block, next, operands, result);

    const BlockTransform& forward = blocks_.forward;
    std::byte* source = first;
    if (forward.from.is_buffer) {
      for_each_run(block, [&](const RowRun& run, int64_t row) {
        before_.run(run, operands.before, rows_from(first, forward.from, row), std::nullopt);
      });
    } else {
      source = rows_of(problem_.before.operands[0], operands.before[0], run_in(block)).data;
    }
    forward_.run(block.rows, source, target_of(forward), upcoming[0], context);

    if (inverse_) {
      for_each_run(block, [&](const RowRun& run, int64_t row) {
        middle_->run(run, operands.middle, rows_from(first, blocks_.last().from, row),
                     rows_from(second, forward.to, row));
      });
      inverse_->run(block.rows, first, target_of(blocks_.last()), upcoming[1], context);
    }

    if (!blocks_.last().to.is_buffer) return;
    for_each_run(block, [&](const RowRun& run, int64_t row) {
      after_.run(run, operands.after, rows_of(problem_.result, result, run),
                 rows_from(second, blocks_.last().to, row).from(problem_.first_kept, 0));
    });
  }

  fusion::SpectralProblem problem_;
  CpuBlocks blocks_;
  int64_t group_blocks_;
  SideProgram before_;
  Transformer forward_;
  std::optional<SideProgram> middle_;
  std::optional<Transformer> inverse_;
  SideProgram after_;
};

}  // namespace

std::unique_ptr<const fusion::Executor> make_spectral_executor(const fusion::SpectralProblem& problem) {
  return std::make_unique<Spectral>(fusion::with_long_runs(problem));
}

}  // namespace tilewave::cpu
