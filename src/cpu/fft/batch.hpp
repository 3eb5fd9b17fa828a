// What the ways of running a batch have in common.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/cache.hpp"
#include "core/lasting.hpp"
#include "core/text.hpp"
#include "cpu/fft/lane_transform.hpp"
#include "cpu/fft/memory.hpp"
#include "cpu/fft/next_slice.hpp"
#include "plan/fft/cpu_plan.hpp"

namespace tilewave::cpu::fft {

/// Walks over the rows of a batch.
class RowCursor {
 public:
  RowCursor(const PerAxis<BatchAxis>& batch, std::int64_t row) : batch_(batch) {
    for (int axis = 0; axis < batch.size(); ++axis) {
      index_[axis] = 0;
      if (row == 0) continue;
      move(axis, row % batch[axis].extent);
      row /= batch[axis].extent;
    }
  }

  /// The current row's distance in bytes from the first, in `fft_in` or `fft_out`.
  std::int64_t offset(int operand) const { return offsets_[operand]; }
  /// How many rows, the current one included, are left along the finest axis.
  std::int64_t run_length() const { return batch_.empty() ? 1 : batch_[0].extent - index_[0]; }

  /// Moves on by `rows`, which is at most `run_length()`.
  void advance(std::int64_t rows = 1) {
    for (int axis = 0; axis < batch_.size(); ++axis, rows = 1) {
      move(axis, rows);
      if (index_[axis] < batch_[axis].extent) return;
      move(axis, -batch_[axis].extent);
    }
  }

 private:
  void move(int axis, std::int64_t steps) {
    index_[axis] += steps;
    for (const int operand : {fft_out, fft_in}) offsets_[operand] += steps * batch_[axis].strides[operand];
  }

  const PerAxis<BatchAxis>& batch_;
  std::int64_t index_[max_rank];
  std::int64_t offsets_[2] = {};
};

inline Direction direction_of(const FftProblem& problem) {
  return problem.is_inverse() ? Direction::inverse : Direction::forward;
}

/// As the start of a description.
inline const char* name_of(Packing packing) {
  static constexpr const char* names[] = {"", "real pairs, ", "real parts, ", "real columns, "};
  return names[static_cast<int>(packing)];
}

/// The problem's scale, with what its packing leaves to correct. Untangling a forward transform doubles it,
/// and an inverse from only half of an odd spectrum gives half the signal.
inline double packed_scale(const FftProblem& problem, Packing packing) {
  if (packing == Packing::pairs && !problem.is_inverse()) return problem.scale / 2;
  return packing == Packing::real_parts && problem.is_inverse() ? problem.scale * 2 : problem.scale;
}

/// Whether a batch has dense rows that a cache holds easily, but so many that they come from further away.
/// The processor itself fetches ahead over the shortest rows, whose order it can follow.
inline bool streams(const FftProblem& problem) {
  const std::int64_t row_bytes = problem.output_length() * problem.output_stride;
  return problem.input_stride == size_of(problem.input_type) &&
         problem.output_stride == size_of(problem.output_type()) && row_bytes > 256 &&
         row_bytes <= (1 << 20) && row_bytes * (problem.rows() - 1) > cached_batch_bytes;
}

/// How many of `count` tasks over so many bytes a thread should take at a time. Small batches are not worth
/// waking threads for, and those that are should divide evenly among them.
inline std::int64_t grain_for(std::int64_t bytes, std::int64_t count) {
  return std::max<std::int64_t>(1, (bytes * count >= (512 << 10) ? 16 << 10 : 128 << 10) / bytes);
}

/// The twiddles that `untangle` needs for a real transform.
template <class T>
class PackingTwiddles {
 public:
  explicit PackingTwiddles(std::int64_t length) : roots_(length / 4 + 1) {
    const UnitRoots<T> roots(length);
    for (std::int64_t k = 0; k <= length / 4; ++k) roots_[k] = roots(k);
  }

  const std::complex<T>* data() const { return roots_.data(); }
  std::size_t table_bytes() const { return bytes_in(roots_); }

 private:
  std::vector<std::complex<T>> roots_;
};

/// The tables that `key` names, shared by all executors that differ only in layout, batch or scale.
template <class Tables, class Make>
std::shared_ptr<const Tables> shared_tables(const std::string& key, const Make& make) {
  // Executors keep their own tables alive, so the budget only limits those that wait for a new user.
  auto& cache = lasting([] {
    return Cache<std::string, Tables>(std::size_t{64} << 20, [](const Tables& tables) {
      return tables.table_bytes() + (std::size_t{1} << 14);
    });
  });
  return cache.get(key, [&] { return std::shared_ptr<const Tables>(make()); });
}

/// An executor's problem, plan and tables. Transform is a LaneTransform or a RowTransform.
template <class T, class Transform>
class BatchExecutor : public FftExecutor {
 public:
  bool runs_in_place() const final { return true; }
  std::string describe() const final {
    return text(name_of(packing_), plan_.transform.describe(), "; ", kernels_.name, ", ", kernels_.lanes,
                kernels_.lanes == 1 ? " lane " : " lanes ",
                plan_.schedule == CpuSchedule::across_rows ? "across rows" : "within a row");
  }
  std::size_t table_bytes() const final {
    return transform_->table_bytes() + (twiddles_ ? twiddles_->table_bytes() : 0);
  }

 protected:
  template <class Make>
  BatchExecutor(const FftProblem& problem, const CpuFftPlan& plan, const Kernels<T>& kernels, Make make)
      : problem_(problem),
        plan_(plan),
        kernels_(kernels),
        packing_(plan.packing),
        rows_(problem.rows()),
        scale_(static_cast<T>(packed_scale(problem, packing_))),
        streams_(streams(problem)) {
    const std::string key =
        text(packing_ == Packing::columns, ' ', kernels.lanes, ' ', problem.is_inverse(), ' ',
             plan.shape.inputs, ' ', plan.shape.outputs, ' ', plan.transform.describe());
    transform_ = shared_tables<Transform>(
        key, [&] { return make(kernels, plan.transform, plan.shape, direction_of(problem)); });
    if (packing_ != Packing::pairs) return;
    twiddles_ = shared_tables<PackingTwiddles<T>>(
        text(problem.length), [&] { return std::make_unique<PackingTwiddles<T>>(problem.length); });
  }

  /// Names the memory of some rows along the finest axis, if the batch is too large to be in a cache already.
  void look_ahead(const std::byte* in, const std::byte* out, int rows, Lookahead& upcoming) const {
    if (!streams_)
      return NextSlice::take_share(rows * problem_.output_length() * size_of(problem_.output_type()),
                                   upcoming);
    const auto memory = [&](const std::byte* start, std::int64_t row_bytes, int operand) {
      const std::int64_t stride = problem_.batch[0].strides[operand];
      return stride == row_bytes ? Upcoming{start, rows * row_bytes, 1}
                                 : Upcoming{start, row_bytes, rows, stride};
    };
    upcoming = {memory(in, problem_.input_count * problem_.input_stride, fft_in),
                memory(out, problem_.output_length() * problem_.output_stride, fft_out)};
  }

  /// What a program for some rows fetches of the next ones' output.
  std::int64_t fetched_bytes(std::int64_t rows) const {
    return streams_ || problem_.is_slice ? rows * problem_.output_length() * problem_.output_stride : 0;
  }

  FftProblem problem_;
  CpuFftPlan plan_;
  const Kernels<T>& kernels_;
  Packing packing_;
  std::int64_t rows_;
  T scale_;
  bool streams_;
  std::shared_ptr<const Transform> transform_;
  std::shared_ptr<const PackingTwiddles<T>> twiddles_;
};

template <class T>
std::unique_ptr<FftExecutor> make_across_rows(const FftProblem& problem, const CpuFftPlan& plan,
                                              const Kernels<T>& kernels);
template <class T>
std::unique_ptr<FftExecutor> make_dense_rows(const FftProblem& problem, const CpuFftPlan& plan,
                                             const Kernels<T>& kernels);
template <class T>
std::unique_ptr<FftExecutor> make_interleaved(const FftProblem& problem, const CpuFftPlan& plan,
                                              const Kernels<T>& kernels);
template <class T>
std::unique_ptr<FftExecutor> make_side_by_side(const FftProblem& problem, const CpuFftPlan& plan,
                                               const Kernels<T>& kernels);
template <class T>
std::unique_ptr<FftExecutor> make_within_row(const FftProblem& problem, const CpuFftPlan& plan,
                                             const Kernels<T>& kernels);

}  // namespace tilewave::cpu::fft
