#include "plan/fft/cpu_plan.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "math/integers.hpp"
#include "plan/fft/cpu_interleaved.hpp"
#include "plan/fft/cpu_limits.hpp"
#include "plan/fft/cpu_machine.hpp"

namespace tilewave {
namespace {

/// A panel of longer rows would leave the caches, and each thread needs several panels.
constexpr std::int64_t largest_panel_bytes = std::int64_t{1} << 21;

/// Cycles to find the rows of one panel.
constexpr double panel_cost = 150;
/// Cycles for each vector point that the first and the last stage find in the caller's arrays.
constexpr double side_by_side_cost = 3;
/// Cycles to set up the source and the sink of one row.
constexpr double row_cost = 80;
/// Cycles to give a vector of real samples imaginary parts, and to crop the result.
constexpr double widening_cost = 10;
/// Cycles that a dense row saves by sharing its steps with its neighbours.
constexpr double grouping_saving = 16;
/// Cycles for each vector of packed points in a row. Panels need no shuffles, and take half as many.
constexpr double untangling_cost = 7;
/// Cycles to start any executor but that of interleaved points, on one row and on several.
constexpr double call_cost = 5;
constexpr double batch_call_cost = 100;

Packing plain_packing(const FftProblem& problem) {
  return !problem.is_real() ? Packing::none : problem.length % 2 == 0 ? Packing::pairs : Packing::real_parts;
}

FftShape complex_shape(const FftProblem& problem) {
  if (!problem.is_real()) return {problem.length};
  if (problem.length % 2 == 0) return {problem.length / 2};
  return {problem.length, problem.input_length(), problem.output_length()};
}

/// How many of the input and the output have gaps between their points, and no rows further apart than those.
int count_column_layouts(const FftProblem& problem) {
  const auto is_columns = [&](int operand, std::int64_t stride, DType type) {
    return std::abs(stride) >
           std::max<std::int64_t>(std::abs(row_stride(problem.batch, operand)), size_of(type));
  };
  return int{is_columns(fft_in, problem.input_stride, problem.input_type)} +
         int{is_columns(fft_out, problem.output_stride, problem.output_type())};
}

/// Cycles to transpose one point. Memory is slow to deliver part of each row of many columns.
double gathering_cost(const FftProblem& problem) {
  const std::int64_t bytes = problem.rows() * problem.output_length() * size_of(problem.output_type());
  const bool is_far = bytes > cached_batch_bytes && run_length(problem.batch) > 4;
  return (is_far ? 2.5 : 0.5) * size_of(problem.precision) / 4;
}

/// Whether the rows are, or pack into, just the complex points that the transform works on.
bool has_dense_rows(const FftProblem& problem) {
  const DType natural = problem.kind == fft::Kind::rfft ? problem.precision : complex_of(problem.precision);
  return problem.input_type == natural && problem.input_stride == size_of(natural) &&
         problem.output_stride == size_of(problem.output_type()) &&
         problem.input_count == problem.input_length() && (!problem.is_real() || problem.length % 2 == 0);
}

bool is_only_butterflies(const FftPlan& plan) {
  return plan.algorithm == FftAlgorithm::stockham ||
         (plan.algorithm == FftAlgorithm::four_step && std::ranges::all_of(plan.parts, is_only_butterflies));
}

/// The cost of a vector instruction, where one of 256 bits costs 1. Wider ones have fewer ports to run on,
/// and 128-bit ones may lack the fused multiply-add.
double instruction_cost(int point_bytes) { return point_bytes > 64 ? 1.35 : point_bytes == 64 ? 1 : 1.15; }

class Chooser {
 public:
  explicit Chooser(const FftProblem& problem)
      : problem_(problem), packing_(plain_packing(problem)), best_{.shape = complex_shape(problem)} {}

  const CpuFftPlan& best() const { return best_; }

  /// Returns whether narrower vectors could still be better: where these are far from full, or too wide for a
  /// panel of long columns.
  bool try_width(int lanes) {
    const double least_so_far = least_;
    const int point_bytes = 2 * lanes * size_of(problem_.precision);
    const std::int64_t length = best_.shape.length;
    if (length * point_bytes <= largest_panel_bytes && 4 * problem_.rows() > lanes) {
      const LaneMachine machine(lanes, point_bytes);
      // A row that is shorter than a vector is transposed one scalar at a time.
      const double transposition = 2 * length < lanes ? 3 * lanes : machine.transposition_cost();
      const double movement =
          (transposition + machine.cache_cost(2 * length)) * 2 * static_cast<double>(length);
      consider(CpuSchedule::across_rows, packing_, lanes, plan_fft(best_.shape, machine),
               runs_side_by_side(problem_, lanes) ? side_by_side_cost * static_cast<double>(length)
                                                  : movement + panel_cost);
    }
    if (length > 1) {
      const RowMachine machine(lanes, point_bytes);
      consider_within_row(packing_, lanes, plan_fft(best_.shape, machine));
      consider_within_row(packing_, lanes, {.length = length, .cost = machine.whole_butterfly_cost(length)});
      if (packing_ == Packing::real_parts)
        consider_within_row(Packing::columns, lanes, plan_fft({length}, RealRowMachine(lanes, point_bytes)));
    }
    if (best_.schedule != CpuSchedule::across_rows && count_column_layouts(problem_) > 0) return true;
    return least_ == impossible || length < lanes * lanes ||
           (least_ < least_so_far && length < 16 * lanes * lanes);
  }

  void try_interleaved(int lanes, bool is_intel) {
    FftPlan plan = plan_interleaved(problem_, lanes, is_intel);
    const double cost = plan.cost;
    keep_cheaper({CpuSchedule::interleaved, packing_, lanes, best_.shape, std::move(plan)}, cost);
  }

 private:
  void consider_within_row(Packing packing, int lanes, FftPlan transform) {
    const bool is_short = transform.length * 2 * size_of(problem_.precision) < long_row_bytes;
    if (is_short && has_dense_rows(problem_) && is_only_butterflies(transform)) {
      return consider(CpuSchedule::dense_rows, packing, lanes, std::move(transform),
                      problem_.rows() > 1 ? -grouping_saving : 0);
    }
    const double widening = packing == Packing::real_parts ? widening_cost / lanes : 0;
    const int columns = count_column_layouts(problem_);
    const double copying =
        (columns * gathering_cost(problem_) + widening) * static_cast<double>(transform.length);
    // A lone row's first pass reads it by its stride as fast as a copy would.
    const bool is_copy_quicker = columns == 2 || (columns == 1 && run_length(problem_.batch) > 1);
    const std::int64_t row_bytes = problem_.length * 2 * size_of(problem_.precision);
    const bool gathers = is_copy_quicker && 2 * row_bytes <= most_gathered_bytes;
    consider(gathers ? CpuSchedule::gathered : CpuSchedule::within_row, packing, lanes, std::move(transform),
             row_cost + copying);
  }

  void consider(CpuSchedule schedule, Packing packing, int lanes, FftPlan transform, double overhead) {
    const std::int64_t runs =
        ceil_div<std::int64_t>(problem_.rows(), schedule == CpuSchedule::across_rows ? lanes : 1);
    const bool is_across = schedule == CpuSchedule::across_rows;
    if (packing == Packing::pairs) {
      const auto points = static_cast<double>(transform.length);
      overhead += is_across ? untangling_cost / 2 * points : untangling_cost * (points / lanes + 3);
    }
    const double cost = (transform.cost + overhead) * static_cast<double>(runs) +
                        (problem_.rows() > 1 ? batch_call_cost : call_cost);
    keep_cheaper({schedule, packing, lanes, best_.shape, std::move(transform)}, cost);
  }

  void keep_cheaper(CpuFftPlan plan, double cycles) {
    const double cost = cycles * instruction_cost(2 * plan.lanes * size_of(problem_.precision));
    if (cost >= least_) return;
    least_ = cost;
    best_ = std::move(plan);
  }

  const FftProblem& problem_;
  Packing packing_;
  CpuFftPlan best_;
  double least_ = impossible;
};

}  // namespace

bool runs_side_by_side(const FftProblem& problem, int lanes) {
  return !problem.is_real() && problem.input_type == problem.output_type() &&
         problem.input_count == problem.length && has_neighbouring_rows(problem) &&
         problem.batch[0].extent >= lanes;
}

CpuFftPlan plan_cpu_fft(const FftProblem& problem, std::span<const int> widths, bool is_intel) {
  Chooser chooser(problem);
  for (const int lanes : widths) {
    if (!chooser.try_width(lanes)) break;
  }
  for (const int lanes : widths) chooser.try_interleaved(lanes, is_intel);
  return chooser.best();
}

}  // namespace tilewave
