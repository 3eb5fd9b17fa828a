#include "plan/fft/gpu_machine.hpp"

#include <algorithm>
#include <map>

#include "core/cache.hpp"
#include "core/lasting.hpp"
#include "core/text.hpp"
#include "math/integers.hpp"
#include "plan/fft/gpu_cost.hpp"
#include "plan/fft/gpu_shape.hpp"
#include "tilewave/error.hpp"

namespace tilewave {
namespace {

/// A small batch is over sooner with more threads, blocks or kernels for each row. Batches within a factor of
/// four are planned alike, so that a caller whose batches vary compiles few kernels.
std::int64_t planned_rows_of(std::int64_t rows, std::int64_t row_points, const GpuDescription& gpu) {
  constexpr std::int64_t fewest_points = 1 << 12;
  const std::int64_t most_points = std::int64_t{gpu.multiprocessors} << 15;
  std::int64_t planned = 1;
  while (planned * row_points <= most_points && (2 * planned <= rows || planned * row_points < fewest_points))
    planned *= 4;
  return planned * row_points > most_points ? 0 : planned;
}

/// A problem that stands for all that get the same plan: dense, in the working precision, with a round batch.
FftProblem typical_of(const FftProblem& problem) {
  constexpr std::int64_t rows = 64;
  FftProblem typical{.kind = problem.is_real() ? problem.kind : fft::Kind::fft,
                     .length = problem.length,
                     .precision = problem.precision,
                     .trig = problem.trig};
  typical.input_type =
      problem.trig || problem.kind == fft::Kind::rfft ? problem.precision : complex_of(problem.precision);
  typical.input_count = typical.input_length();
  typical.batch.push_back({rows});
  const auto lay_out = [&](int operand, std::int64_t size, std::int64_t count) {
    const bool strided = is_strided(problem, operand);
    typical.batch[0].strides[operand] = strided ? size : size * count;
    return strided ? size * rows : size;
  };
  typical.input_stride = lay_out(fft_in, size_of(typical.input_type), typical.input_length());
  typical.output_stride = lay_out(fft_out, size_of(typical.output_type()), typical.stored_length());
  return typical;
}

/// Of fused work, only a round trip counts, and whether half of it is padding or cropped.
FftJob typical_of(const FftJob& job) {
  FftJob typical{.problem = typical_of(job.problem), .planned_rows = job.planned_rows};
  if (!job.fusion.round_trip) return typical;
  FftProblem& problem = typical.problem;
  const auto half_or_all = [&](std::int64_t count) {
    return 2 * count <= problem.length ? problem.length / 2 : problem.length;
  };
  problem.input_count = half_or_all(job.problem.input_count);
  FftProblem inverse = typical_of(job.last());
  problem.output_stride = inverse.output_stride;
  problem.batch[0].strides[fft_out] = inverse.batch[0].strides[fft_out];
  typical.fusion.round_trip = {{.instructions = 5}, inverse, half_or_all(job.fusion.round_trip->wanted)};
  return typical;
}

class GpuMachine final : public FftMachine {
 public:
  GpuMachine(const FftJob& typical, const GpuDescription& gpu)
      : problem_(typical.problem),
        fusion_(typical.fusion),
        rows_(typical.planned_rows),
        gpu_(gpu),
        point_bytes_(size_of(complex_of(problem_.precision))) {
    // A butterfly's points stay in registers. Large primes have no cheaper way, so they may take more. So may
    // a long smooth line, which has its multiprocessor to itself and feels every stage that it saves.
    const int usual = point_bytes_ == 8 ? 32 : 16;
    const std::int64_t length = complex_shape_of(problem_).length;
    const bool is_alone = 2 * length > longest_block(FftRole::whole) * 9 / 10 &&
                          length <= longest_block(FftRole::whole) && largest_prime_factor(length) <= 13;
    const int largest_composite = is_alone ? usual * 5 / 4 : usual;
    for (int radix = 2 * usual; radix >= 2; --radix) {
      const int prime = largest_prime_factor(radix);
      if (prime == radix || (prime <= 13 && radix <= largest_composite)) radices_.push_back(radix);
    }
  }

  std::span<const int> radices() const override { return radices_; }

  std::int64_t longest_block(FftRole role) const override {
    // Columns are taken at least a memory sector at a time.
    return gpu_.shared_bytes_per_block * 31 / 32 / (role == FftRole::column ? 32 : point_bytes_);
  }

  /// Beyond this, fewer than three blocks fit on a multiprocessor, or too few columns in a block. Rows
  /// that would leave multiprocessors idle are worth splitting sooner.
  std::int64_t longest_unsplit(FftRole role) const override {
    const bool strided = is_strided(problem_, fft_in) || is_strided(problem_, fft_out);
    const bool leaves_idle =
        rows_ > 0 && rows_ < gpu_.multiprocessors * (strided ? 2 : 1) && !fusion_.round_trip;
    if (leaves_idle) return longest_block(role) / (role == FftRole::convolution ? 3 : strided ? 16 : 8);
    return longest_block(role) / (role == FftRole::convolution ? 1 : strided ? 8 : 3);
  }

  void price(FftPlan& plan, FftRole role) const override {
    const bool is_callers = plan.length == complex_shape_of(problem_).length;
    switch (plan.algorithm) {
      case FftAlgorithm::stockham:
        return price_stages(plan, role);
      case FftAlgorithm::rader:
        if (is_callers && fits_rader(plan)) price_rader(plan);
        return;
      case FftAlgorithm::bluestein:
        plan.cost = plan.parts[0].cost;
        return;
      case FftAlgorithm::four_step:
        // Each four-step compiles kernels of its own. That is worth it for the round lengths that people
        // choose, while the others share Bluestein's kernels with their neighbours.
        if (largest_prime_factor(plan.length) > 13 && plan.length % 64 != 0) return;
        if (plan.parts.empty() || plan.length > 2 * fft::max_length) return;
        if (is_callers || (role == FftRole::convolution && plan.length > complex_shape_of(problem_).length))
          plan.cost = cycles_of(plan, role);
        return;
    }
  }

 private:
  /// Of one transform, as the caller's own or as the convolution that pads it.
  double cycles_of(const FftPlan& plan, FftRole role) const {
    FftJob job{problem_, plan, fusion_, rows_};
    if (role == FftRole::convolution && !fusion_.round_trip) {
      job.plan = {.algorithm = FftAlgorithm::bluestein, .length = job.shape().length, .parts = {plan}};
    }
    return schedule_fft(job, gpu_).cycles / static_cast<double>(problem_.rows());
  }

  /// The cofactor's butterflies need no twiddle factors between them and Rader's, as long as the two are
  /// coprime.
  bool fits_rader(const FftPlan& plan) const {
    return std::ranges::all_of(
               plan.parts, [](const FftPlan& part) { return part.algorithm == FftAlgorithm::stockham; }) &&
           plan.parts[1].length % (plan.parts[0].length + 1) != 0 &&
           plan.length <= longest_block(FftRole::convolution);
  }

  void price_rader(FftPlan& plan) const {
    choose_order(plan.parts[0].radices, plan.cost, [&] { return cycles_of(plan, FftRole::whole); });
  }

  void price_stages(FftPlan& plan, FftRole role) const {
    const FftShape shape = complex_shape_of(problem_);
    BlockWork work{.core = role == FftRole::convolution ? BlockCore::convolution : BlockCore::forward,
                   .point_bytes = point_bytes_,
                   .radices = plan.radices.empty() ? std::vector{1} : plan.radices,
                   .source = {.across = role == FftRole::column},
                   .target = {.across = role == FftRole::column},
                   .shifted = role == FftRole::column};
    if (role == FftRole::convolution && fusion_.round_trip) {
      work.paired = FftJob{problem_, {}, fusion_}.is_paired();
      work.middle = fusion_.round_trip->middle;
    }
    const bool is_callers = role == FftRole::whole
                                ? plan.length == shape.length
                                : role == FftRole::convolution && plan.length >= shape.length;
    // The last of several passes holds each line of a real signal beside its mirror image.
    if (work.paired && !is_callers && 2 * plan.length > longest_block(role)) return;
    if (is_hopeless(work, role, !is_callers ? 1.05 : rows_ > 0 ? 1.55 : 1.2)) return;
    if (is_callers) return choose_order(plan.radices, plan.cost, [&] { return cycles_of(plan, role); });
    plan.cost = best_shape({&work, 1}, gpu_, ceil_div(rows_ * shape.length, plan.length)).cycles;
  }

  /// Whether another way to factor the same length does so much less work that shaping this one is a waste of
  /// time.
  bool is_hopeless(const BlockWork& work, FftRole role, double margin) const {
    const BlockDemand demand = KernelCost({&work, 1}).demand({.tiles = 32, .threads = 1024});
    const double effort = demand.work;
    double& least = least_effort_.try_emplace({work.length(), role}, effort).first->second;
    least = std::min(least, effort);
    return effort > margin * least;
  }

  /// Tries the radices descending and in each rotation of that, and leaves them in the cheapest order.
  template <class Price>
  static void choose_order(std::vector<int>& radices, double& cost, const Price& price) {
    std::vector<int> best = radices;
    const std::vector<int> given = radices;
    do {
      if (const double cycles = price(); cycles < cost) {
        cost = cycles;
        best = radices;
      }
      if (!radices.empty()) std::ranges::rotate(radices, radices.begin() + 1);
    } while (radices != given);
    radices = std::move(best);
  }

  FftProblem problem_;
  FftFusion fusion_;
  std::int64_t rows_;  // As FftJob::planned_rows.
  GpuDescription gpu_;
  int point_bytes_;
  std::vector<int> radices_;
  mutable std::map<std::pair<int, FftRole>, double> least_effort_;
};

/// Gives a job its plan.
FftJob planned(FftJob job, const GpuDescription& gpu) {
  auto& cache = lasting([] { return Cache<std::string, FftPlan>(1024); });
  const FftFusion& fusion = job.fusion;
  const FftJob typical = typical_of(job);
  const FftProblem& rows = typical.problem;
  const FftShape shape = typical.shape();
  std::string key =
      text(static_cast<int>(rows.kind), ' ', rows.length, ' ', rows.precision, ' ', rows.stored_length(),
           rows.trig ? "t " : " ", rows.input_stride, ' ', rows.output_stride, ' ', gpu.architecture, ' ',
           gpu.multiprocessors, ' ', gpu.shared_bytes_per_multiprocessor, ' ', job.planned_rows);
  if (fusion.round_trip) key += text(" and back ", shape.inputs, ' ', shape.outputs);
  job.plan = *cache.get(key, [&] {
    const GpuMachine machine(typical, gpu);
    return std::make_shared<FftPlan>(fusion.round_trip ? plan_round_trip(shape.length, machine)
                                                       : plan_fft(shape, machine));
  });
  if (job.plan.cost == impossible) {
    throw Error(ErrorKind::value,
                text("tilewave: no kernel of this GPU fits a transform of ", rows.length, " points"));
  }
  return job;
}

}  // namespace

FftJob plan_gpu_fft(const FftProblem& problem, const GpuDescription& gpu) {
  return planned({problem, {}, {}, planned_rows_of(problem.rows(), complex_shape_of(problem).length, gpu)},
                 gpu);
}

FftJob plan_fused_gpu_fft(const FftProblem& problem, const GpuDescription& gpu, const FftFusion& fusion) {
  return planned({problem, {}, fusion}, gpu);
}

std::optional<GpuSchedule> plan_gpu_plane(const PlaneProblem& plane, const GpuDescription& gpu) {
  const std::int64_t rows = plane.second.input_count;
  const std::int64_t columns = plane.first.stored_length();
  const std::int64_t planes =
      planned_rows_of(plane.first.rows(), rows * complex_shape_of(plane.first).length, gpu);
  FftJob first = planned({plane.first, {}, {}, planes * rows}, gpu);
  FftJob second = planned({plane.second, {}, {}, planes * columns}, gpu);
  first.planned_rows = second.planned_rows = planes;
  GpuSchedule schedule = schedule_plane(first, second, gpu);
  // Each plan's cost is that of one of its lines, in a kernel of its own.
  const double apart =
      first.plan.cost * static_cast<double>(rows) + second.plan.cost * static_cast<double>(columns);
  if (schedule.cycles >= apart * static_cast<double>(plane.first.rows())) return std::nullopt;
  return schedule;
}

}  // namespace tilewave
