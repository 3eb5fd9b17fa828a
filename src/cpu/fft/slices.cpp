#include "cpu/fft/slices.hpp"

#include <optional>

#include "core/parallel.hpp"
#include "core/retaining_allocator.hpp"
#include "core/workspace.hpp"
#include "math/integers.hpp"

namespace tilewave::cpu::fft {
namespace {

/// Trades the memory that each idle thread keeps against sharing one slice among all threads, which is
/// slower.
constexpr std::size_t most_thread_scratch = std::size_t{9} << 19;
/// A slice of this size is worth sharing among threads.
constexpr std::int64_t shared_slice_bytes = 512 << 10;

/// Memory is slow to deliver shorter runs of rows that lie side by side.
constexpr std::int64_t column_run_bytes = 256;
/// Fetching a larger slice would push the present one out of the core's own caches.
constexpr std::int64_t largest_fetched_slice = 256 << 10;

/// The memory of one operand of a slice, if it is dense runs at even distances.
Upcoming footprint_of(std::span<const FftProblem> passes, const PerAxis<BatchAxis>& batch, int operand) {
  PerAxis<Axis<1>> axes;
  for (const BatchAxis& axis : batch) axes.push_back({axis.extent, {axis.strides[operand]}});
  for (const FftProblem& pass : passes) {
    axes.push_back(operand == fft_in ? Axis<1>{pass.input_count, {pass.input_stride}}
                                     : Axis<1>{pass.stored_length(), {pass.output_stride}});
  }
  merge_axes(axes);
  const int element = size_of(operand == fft_in ? passes[0].input_type : passes.back().output_type());
  if (axes.empty() || axes.size() > 2 || axes[0].strides[0] != element || axes[0].extent == 0) return {};
  const Axis<1> runs = axes.size() == 2 ? axes[1] : Axis<1>{1};
  return {nullptr, axes[0].extent * element, runs.extent, runs.strides[0]};
}

/// Borrows a block of the thread's own. A pass over a slice may cut slices too, and then gets another.
class SliceScratch {
 public:
  explicit SliceScratch(std::size_t bytes) {
    AlignedBytes& block = blocks.at(depth);
    if (block.size() < bytes) block = AlignedBytes(bytes);
    data = block.data();
    ++depth;
  }
  SliceScratch(const SliceScratch&) = delete;
  SliceScratch& operator=(const SliceScratch&) = delete;
  ~SliceScratch() { --depth; }

  std::byte* data;

 private:
  /// For planes, cosines, gathered columns and interleaved rows.
  static inline thread_local std::array<AlignedBytes, 4> blocks;
  static inline thread_local int depth = 0;
};

}  // namespace

Slices::Slices(std::span<const FftProblem> passes, std::int64_t most_items, bool has_threads)
    : passes_(static_cast<int>(passes.size())), has_threads_(has_threads) {
  for (const BatchAxis& axis : passes[0].batch) {
    const std::int64_t room = std::clamp<std::int64_t>(most_items / items_[0], 1, axis.extent);
    if (!outer_.empty()) {
      outer_.push_back(axis);
      continue;
    }
    const std::int64_t pieces = ceil_div(axis.extent, room);
    const std::int64_t extents[] = {room, axis.extent - (pieces - 1) * room};
    for (const int shape : {0, 1}) {
      if (extents[shape] > 1) batches_[shape].push_back({extents[shape], axis.strides});
      items_[shape] *= extents[shape];
    }
    if (pieces > 1) outer_.push_back({pieces, {room * axis.strides[0], room * axis.strides[1]}});
  }
  for (const BatchAxis& axis : outer_) count_ *= axis.extent;
  slice_bytes_ = items_[0] * size_of(passes.back().output_type());
  for (const FftProblem& pass : passes) slice_bytes_ *= pass.stored_length();
  if (slice_bytes_ > largest_fetched_slice || slice_bytes_ * count_ <= cached_batch_bytes) return;
  footprint_ = {footprint_of(passes, batches_[0], fft_in), footprint_of(passes, batches_[0], fft_out)};
}

void Slices::run_all(const std::byte* in, std::byte* out, const Context& context, std::size_t scratch_bytes,
                     const std::function<void(const Slice&)>& body) const {
  const auto run_range = [&](std::int64_t begin, std::int64_t end, std::byte* scratch, const Context& own) {
    for (RowCursor cursor(outer_, begin); begin < end; ++begin) {
      const int shape = cursor.run_length() == 1 ? shape_count() - 1 : 0;
      const Slice slice{in + cursor.offset(fft_in), out + cursor.offset(fft_out), shape, scratch, own};
      cursor.advance();
      std::optional<NextSlice> next;
      if (fetches()) {
        Lookahead memory = footprint_;
        memory[0].start = in + cursor.offset(fft_in);
        memory[1].start = out + cursor.offset(fft_out);
        next.emplace(memory, passes_);
      }
      body(slice);
    }
  };
  if (scratch_bytes > most_thread_scratch) {
    return run_range(0, count_,
                     Workspace(scratch_bytes, Device::cpu(), context, retaining_allocator()).data(), context);
  }
  if (has_threads_ && slice_bytes_ >= shared_slice_bytes && count_ < num_threads())
    return run_range(0, count_, SliceScratch(scratch_bytes).data, context);
  // The caller's allocator need not be safe to use from other threads.
  parallel_for(count_, grain_for(slice_bytes_, count_), [&](std::int64_t begin, std::int64_t end) {
    run_range(begin, end, SliceScratch(scratch_bytes).data, {});
  });
}

Slices slices_of_rows(const FftProblem& problem, std::int64_t bytes) {
  const std::int64_t element = size_of(problem.output_type());
  const std::int64_t row_bytes = problem.stored_length() * element;
  std::int64_t rows = bytes / row_bytes;
  if (is_strided(problem, fft_in) || is_strided(problem, fft_out)) {
    rows = std::max(rows,
                    std::min<std::int64_t>(column_run_bytes / element, most_thread_scratch / 4 / row_bytes));
  }
  // Whole vectors of rows, for the transforms that give each row a lane.
  std::int64_t lanes = most_lanes;
  while (lanes > 1 && lanes > rows) lanes /= 2;
  return {{&problem, 1}, rows / lanes * lanes};
}

}  // namespace tilewave::cpu::fft
