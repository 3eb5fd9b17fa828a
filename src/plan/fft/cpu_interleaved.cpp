#include "plan/fft/cpu_interleaved.hpp"

#include <algorithm>
#include <vector>

#include "math/integers.hpp"
#include "plan/fft/cpu_limits.hpp"

namespace tilewave {
namespace {

constexpr int twiddle_instructions = 3;
/// Cycles to start a step, and one turn of its loops.
constexpr double step_cost = 12;
constexpr double turn_cost = 3;
/// What it costs that the widest vectors straddle cache lines, and that long rows are read piece by piece.
constexpr double straddling_factor = 1.15;
constexpr double long_row_factor = 1.3;
/// Zen 4 turns rows that fit in AVX2's registers faster with those, which its units are as wide as.
constexpr double halved_factor = 1.4;
/// On Intel's cores, AVX-512 takes a tenth less than estimated over float32 powers of two that fit in the
/// nearest cache, but not in registers.
constexpr double intel_factor = 0.92;
/// Cycles for each vector and stage of a band that leaves a cache: a wide one of complex columns, or any
/// large one.
constexpr double band_cache_cost = 1.25;
constexpr std::int64_t large_panel_bytes = 256 << 10;

/// The stages of longer rows would not find their points in the cache, and each thread keeps a panel of
/// columns.
constexpr std::int64_t longest_row_bytes = 32 << 10;
constexpr std::int64_t longest_panel_bytes = 4 << 20;
constexpr std::int64_t longest_real_column = 8192;
/// So many real columns fill the vectors of separate parts, whose panels are smaller.
constexpr std::int64_t many_columns = 32;
/// The error of the defining sums, and their matrix, grow too large after this.
constexpr std::int64_t longest_summed_row = 75;

/// Counts those of `interleaved_dft`. Two vector instructions take a cycle.
int butterfly_instructions(int radix) {
  const int prime = largest_prime_factor(radix);
  if (radix <= 2) return 2 * (radix - 1);
  if (prime == 2) return 2 * butterfly_instructions(radix / 2) + 2 * radix - 3;
  if (prime == radix) return radix / 2 * (radix + 4);
  const int power = prime_power_in(radix, prime);
  const int outer = power < radix ? power : prime;
  const int inner = radix / outer;
  return outer * butterfly_instructions(inner) + inner * butterfly_instructions(outer) +
         (power < radix ? 0 : twiddle_instructions * (outer - 1) * (inner - 1));
}

class Search {
 public:
  Search(const FftProblem& problem, int lanes, bool is_intel)
      : problem_(problem),
        is_intel_(is_intel),
        side_(lanes / 2),
        has_pairs_(problem.is_real() && problem.length % 2 == 0),
        widens_(!has_pairs_ && (problem.is_real() || !is_complex(problem.input_type))),
        length_(has_pairs_ ? problem.length / 2 : problem.length),
        run_(run_length(problem.batch)),
        best_{.length = length_} {}

  FftPlan best() {
    if (runs_along_rows(problem_) && !widens_ && has_row_stage(length_, has_pairs_, vector_bytes()))
      best_ = {.length = length_, .radices = {static_cast<int>(length_)}, .cost = row_stage_cost()};
    extend(length_);
    return best_;
  }

 private:
  void extend(std::int64_t rest) {
    if (rest == 1) {
      const double cost = runs_along_rows(problem_) ? rows_cost() : columns_cost();
      if (cost < best_.cost) best_ = {.length = length_, .radices = radices_, .cost = cost};
      return;
    }
    constexpr std::size_t most_stages = 5;
    if (radices_.size() == most_stages) return;
    // The order of the stages after the first hardly matters.
    for (int radix = 2; radix <= (radices_.size() > 1 ? radices_.back() : largest_cpu_radix); ++radix) {
      if (rest % radix != 0) continue;
      radices_.push_back(radix);
      extend(rest / radix);
      radices_.pop_back();
    }
  }

  int vector_bytes() const { return 2 * side_ * size_of(problem_.precision); }
  double vectors(std::int64_t points) const {
    return static_cast<double>(ceil_div<std::int64_t>(points, side_));
  }

  /// Of the whole batch, if they run across its rows.
  double run_vectors() const {
    return vectors(run_) * static_cast<double>(problem_.rows()) / static_cast<double>(run_);
  }

  /// The instructions that make rows of so many vectors.
  static int transposition(int count, int side) {
    int instructions = 0;
    for (int distance = 1; distance < side; distance *= 2) instructions += round_up(count, distance);
    return instructions;
  }

  static double turn(double instructions, double stores) {
    return std::max(instructions / 2, stores) + turn_cost;
  }

  /// For one vector of columns.
  double stages_cost(std::int64_t length, std::size_t first) const {
    double cost = 0;
    for (std::size_t stage = first; stage < radices_.size(); ++stage) {
      const int radix = radices_[stage];
      const int twiddles = stage + 1 < radices_.size() ? twiddle_instructions * (radix - 1) : 0;
      cost +=
          turn(butterfly_instructions(radix) + twiddles, 1.5 * radix) * static_cast<double>(length) / radix;
    }
    return cost;
  }

  /// The steps before and after the stages.
  int packing_steps() const {
    if (has_pairs_ && runs_along_rows(problem_)) return 1;
    if (has_pairs_) return radices_.size() == 1 && length_ <= longest_real_column_stage ? 0 : 2;
    return !widens_ ? 0 : problem_.kind == fft::Kind::irfft ? 4 : problem_.is_real() ? 2 : 1;
  }
  /// For each vector of points.
  double packing_cost() const { return (has_pairs_ ? 2 : 0) + 1.5 * std::min(2, packing_steps()); }
  double steps_cost() const { return step_cost * static_cast<double>(radices_.size() + packing_steps()); }

  double columns_cost() const {
    const bool is_wide = !problem_.is_real() && run_ >= 4 * side_ && length_ > 64;
    const bool is_large = length_ * vector_bytes() > large_panel_bytes;
    // Two long columns are quicker to copy out, and real ones would need a second panel.
    const std::int64_t longest_real = run_ < many_columns ? longest_real_column : longest_real_column / 8;
    if ((is_large && run_ <= 2) || (problem_.is_real() && length_ > longest_real)) return impossible;
    const double per_point =
        packing_cost() + (is_wide || is_large ? band_cache_cost * static_cast<double>(radices_.size()) : 0);
    return (stages_cost(length_, 0) + per_point * static_cast<double>(length_)) * run_vectors() +
           steps_cost();
  }

  double row_stage_cost() const {
    const auto radix = static_cast<int>(length_);
    const int bins = radix + (has_pairs_ ? 1 : 0);
    // Loading half a vector takes an instruction, and storing one takes none.
    const int half = std::max(1, side_ / 2);
    const int instructions = butterfly_instructions(radix) + radix + transposition(radix, half) +
                             transposition(bins, half) + (has_pairs_ ? 4 * radix : 0);
    const bool is_long = run_ >= 4 * side_ && length_ * size_of(problem_.precision) >= 128;
    const bool is_halved = !is_intel_ && vector_bytes() == 64 && length_ < largest_cpu_radix - 1;
    return (is_long     ? long_row_factor
            : is_halved ? halved_factor
                        : 1) *
               turn(instructions, ceil_div(bins, half) * side_) * run_vectors() +
           step_cost;
  }

  double rows_cost() const {
    if (radices_.size() == 1 || (has_pairs_ && length_ < 2 * side_)) return impossible;
    const int radix = radices_[0];
    const int turning =
        butterfly_instructions(radix) + twiddle_instructions * (radix - 1) + transposition(radix, side_);
    double cost = turn(turning, vectors(radix) * side_) * vectors(length_ / radix) +
                  stages_cost(length_ / radix, 1) * vectors(radix);
    if (vector_bytes() == 64 && (radix % side_ != 0 || length_ / radix % side_ != 0))
      cost *= straddling_factor;
    cost += packing_cost() * vectors(length_) + turn_cost * packing_steps();
    if (is_intel_ && side_ == 8 && is_power_of_two(length_) && length_ >= 512 &&
        length_ <= (has_pairs_ ? 1024 : 2048))
      cost *= intel_factor;
    return cost * static_cast<double>(problem_.rows()) + steps_cost();
  }

  const FftProblem& problem_;
  bool is_intel_;
  int side_;
  bool has_pairs_;
  bool widens_;
  std::int64_t length_;
  std::int64_t run_;
  std::vector<int> radices_;
  FftPlan best_;
};

FftPlan plan_sums(const FftProblem& problem, int lanes) {
  if (!problem.is_real() || problem.length % 2 == 0 || !runs_along_rows(problem) ||
      problem.length > longest_summed_row)
    return {};
  const std::int64_t vectors = ceil_div<std::int64_t>(problem.length + (problem.is_inverse() ? 0 : 1), lanes);
  const auto steps = static_cast<double>(ceil_div<std::int64_t>(vectors, most_summed_vectors));
  const double row = static_cast<double>(problem.length * vectors) / 2 + turn_cost * steps;
  return {.length = problem.length, .cost = row * static_cast<double>(problem.rows()) + step_cost * steps};
}

}  // namespace

FftPlan plan_interleaved(const FftProblem& problem, int lanes, bool is_intel) {
  const bool is_natural = problem.kind == fft::Kind::irfft
                              ? problem.input_type == complex_of(problem.precision)
                              : real_of(problem.input_type) == problem.precision;
  if (lanes == 1 || problem.length < 3 || !is_natural || problem.input_count != problem.input_length())
    return {};
  const std::int64_t scalar = size_of(problem.precision);
  const std::int64_t points =
      problem.is_real() && problem.length % 2 == 0 ? problem.length / 2 : problem.length;
  // The sign of a stage's stride tells its direction.
  if (problem.input_stride <= 0) return {};
  if (runs_along_rows(problem)
          ? points * 2 * scalar > longest_row_bytes
          : !has_neighbouring_rows(problem) || points * lanes * scalar > longest_panel_bytes)
    return {};
  return std::min(plan_sums(problem, lanes), Search(problem, lanes, is_intel).best(),
                  [](const FftPlan& a, const FftPlan& b) { return a.cost < b.cost; });
}

}  // namespace tilewave
