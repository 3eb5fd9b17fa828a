#include "plan/fft/cpu_machine.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "math/integers.hpp"
#include "plan/fft/cpu_plan.hpp"

namespace tilewave {
namespace {

constexpr int all_radices[] = {16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2};
static_assert(all_radices[0] == largest_cpu_radix);

// Cycles for each vector point in the nearest cache, by radix. The odd primes are bound by their
// multiplications.
constexpr double first_stage_cost[] = {0,   2,   3,    3.1, 2.9, 3.7, 3.3, 6,  3.8,
                                       4.9, 4.9, 10.8, 4.4, 13,  6.8, 5.9, 5.8};
constexpr double twiddled_stage_cost[] = {0,   2,   3,  3.5, 3.3,  4.8, 4.5, 6.6, 5.2,
                                          6.2, 5.6, 11, 5.3, 13.1, 7.7, 6.7, 6.4};
constexpr double move_cost = 2.8;
constexpr double product_cost = 2.2;

constexpr double interleaving_cost = 0.5;
constexpr double conflict_cost = 2;
/// For each halving of the length.
constexpr double whole_four_step_cost = 2.2;
/// Gathering or scattering one scalar point.
constexpr double permute_cost = 1.3;
constexpr double step_cost = 20;

/// Longer columns would need scratch memory near the size of the data, for every thread.
constexpr std::int64_t longest_column = std::int64_t{1} << 17;

}  // namespace

std::span<const int> LaneMachine::radices() const { return all_radices; }

std::int64_t LaneMachine::longest_block(FftRole /*role*/) const {
  return std::numeric_limits<std::int64_t>::max();
}

double LaneMachine::cache_cost(std::int64_t points) const {
  const std::int64_t bytes = points * point_bytes_;
  const double per_line = bytes <= (16 << 10) ? 0 : bytes <= (256 << 10) ? 1 : bytes <= (4 << 20) ? 4 : 12;
  return per_line * point_bytes_ / 64;
}

double LaneMachine::transposition_cost() const { return 2 + 0.65 * std::log2(lanes_); }

double LaneMachine::stockham_cost(FftPlan& plan) const {
  if (plan.radices.empty()) return move_cost;
  const auto saving = [](int radix) { return twiddled_stage_cost[radix] - first_stage_cost[radix]; };
  const auto first = std::ranges::max_element(plan.radices, {}, saving);
  std::rotate(plan.radices.begin(), first, first + 1);
  double per_point = -saving(plan.radices.front());
  for (const int radix : plan.radices) per_point += twiddled_stage_cost[radix] + cache_cost(plan.length);
  return per_point * static_cast<double>(plan.length) +
         step_cost * static_cast<double>(plan.radices.size() - 1);
}

void LaneMachine::price(FftPlan& plan, FftRole role) const {
  const auto length = static_cast<double>(plan.length);
  const double pass = move_cost + cache_cost(plan.length);
  if (plan.algorithm == FftAlgorithm::stockham) {
    plan.cost = role == FftRole::convolution ? 2 * stockham_cost(plan) + pass * length : stockham_cost(plan);
  } else if (plan.algorithm == FftAlgorithm::rader) {
    const FftPlan& cofactor = plan.parts[1];
    const auto copies = static_cast<double>(cofactor.length);
    plan.cost = plan.parts[0].cost * copies + pass * length + 3 * step_cost;
    if (cofactor.length > 1) plan.cost += cofactor.cost * length / copies;
  } else if (plan.algorithm == FftAlgorithm::bluestein) {
    plan.cost = plan.parts[0].cost + 2 * pass * length + 5 * step_cost;
  }
}

double RowMachine::whole_butterfly_cost(std::int64_t length) const {
  const std::int64_t pairs = length / 2;
  if (length > longest_whole_butterfly || pairs < lanes_) return impossible;
  // Two vectors of bins take no longer than one, which waits for its own sums.
  const std::int64_t vectors = ceil_div<std::int64_t>(pairs + 1, lanes_);
  const double table = columns_.cache_cost(vectors * pairs / 2) * static_cast<double>(vectors * pairs);
  return 4.5 * static_cast<double>(ceil_div<std::int64_t>(vectors, 2) * pairs) +
         16 * static_cast<double>(vectors) + table + 2 * step_cost;
}

double RowMachine::pass_cost(const FftPlan& columns, std::int64_t panels) const {
  if (columns.length > longest_column) return impossible;
  // The algorithms with convolutions cannot interleave or multiply in their butterflies.
  const double extra = columns.algorithm == FftAlgorithm::stockham ? interleaving_cost : move_cost;
  return (columns.cost + extra * static_cast<double>(columns.length)) * static_cast<double>(panels) +
         step_cost;
}

double RowMachine::second_half_cost(const FftPlan& plan, std::int64_t panels) const {
  // More than eight points of the row, a multiple of 4 KiB apart, evict one another from the nearest cache.
  const auto conflicts = [&](int radix) {
    return radix > 8 && plan.length / radix * scalar_point_bytes_ % 4096 == 0 ? conflict_cost : 0;
  };
  const FftPlan& second = plan.parts[1];
  const std::int64_t points = panels * second.length;
  double per_point = product_cost + 2 * columns_.cache_cost(points);
  if (!plan.parts[0].radices.empty()) per_point += conflicts(plan.parts[0].radices.front());
  if (!second.radices.empty()) per_point += conflicts(second.radices.back());
  return pass_cost(second, panels) + per_point * static_cast<double>(points);
}

double RowMachine::with_skew(double cost, const FftPlan& plan) const {
  if (plan.length * scalar_point_bytes_ < long_row_bytes) return cost;
  // Threads share the panels of a long row, so neither pass should have few.
  const double ratio = static_cast<double>(plan.parts[0].length) / static_cast<double>(plan.parts[1].length);
  return cost * (1 + 0.03 * std::abs(std::log2(ratio)));
}

double RowMachine::four_step_cost(const FftPlan& plan, FftRole role) const {
  const FftPlan& first = plan.parts[0];
  const std::int64_t columns = plan.parts[1].length;
  if (role == FftRole::whole && is_whole_four_step(first.length, columns, lanes_)) {
    const auto length = static_cast<double>(plan.length);
    return whole_four_step_cost * std::log2(length) * length / lanes_ + step_cost;
  }
  const bool fused =
      is_small_matrix(plan.length, scalar_point_bytes_) && fuses_first_pass(first.length, lanes_);
  const int least_columns = fused && role != FftRole::convolution ? lanes_ / 2 : lanes_;
  if (first.length < lanes_ || columns < least_columns) return impossible;

  const auto first_panels = ceil_div<std::int64_t>(columns, lanes_);
  const auto second_panels = ceil_div<std::int64_t>(first.length, lanes_);
  const double second_half = second_half_cost(plan, second_panels);
  const double unfused =
      pass_cost(first, first_panels) + step_cost +
      columns_.transposition_cost() * static_cast<double>(first_panels * second_panels * lanes_);
  double cost = second_half + unfused;
  if (fused) {
    // Fusing saves loads and stores, which hardly helps where one port does all the shuffles of 512-bit
    // vectors.
    const double transposition =
        columns_.transposition_cost() - (lanes_ * scalar_point_bytes_ > 64 ? 0 : 1.5);
    const auto half_tiles = static_cast<double>(ceil_div<std::int64_t>(columns, lanes_ / 2));
    cost = second_half + (first.cost + transposition * static_cast<double>(first.length)) * half_tiles / 2 +
           step_cost;
  }
  if (role == FftRole::convolution)
    cost += product_cost * static_cast<double>(second_panels * columns) + second_half + unfused;
  return with_skew(cost, plan);
}

void RealRowMachine::price(FftPlan& plan, FftRole role) const {
  if (plan.algorithm != FftAlgorithm::four_step || role != FftRole::whole) return;
  const std::int64_t rows = plan.parts[0].length;
  const std::int64_t columns = plan.parts[1].length;
  if (rows / 2 + 1 < lanes_ || columns < 2 * lanes_) return;
  const auto first_panels = ceil_div<std::int64_t>(columns, 2 * lanes_);
  const auto second_panels = ceil_div<std::int64_t>(rows / 2 + 1, lanes_);
  const auto transposed = static_cast<double>(2 * first_panels * second_panels * lanes_);
  // The row is copied in, separated and copied out, and each run of a copy is a call.
  const double copying = 3 * move_cost * transposed + 2 * step_cost * static_cast<double>(rows + columns);
  plan.cost = with_skew(pass_cost(plan.parts[0], first_panels) + columns_.transposition_cost() * transposed +
                            copying + second_half_cost(plan, second_panels),
                        plan);
}

void RowMachine::price(FftPlan& plan, FftRole role) const {
  const auto length = static_cast<double>(plan.length);
  const double memory = columns_.cache_cost(plan.length / lanes_);
  switch (plan.algorithm) {
    case FftAlgorithm::stockham:
      plan.cost = 0;  // The one point of a prime's cofactor.
      break;
    case FftAlgorithm::four_step:
      plan.cost = four_step_cost(plan, role);
      break;
    case FftAlgorithm::rader:
      if (plan.parts[1].length == 1)
        plan.cost = plan.parts[0].cost + 2 * (permute_cost + memory / 2) * length;
      break;
    case FftAlgorithm::bluestein:
      plan.cost = plan.parts[0].cost + 2 * (2 * move_cost + memory) * length / lanes_ + 3 * step_cost;
      break;
  }
}

}  // namespace tilewave
