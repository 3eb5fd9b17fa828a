// Planning every candidate would take milliseconds. A length is priced instead as the sum of what its prime
// factors cost the CPU's planner for each point. GPUs, which are bound by memory at all these lengths, are
// content with that.
#include "plan/fft/fast_length.hpp"

#include <array>
#include <bit>
#include <cmath>

#include "core/lasting.hpp"
#include "plan/fft/cpu_machine.hpp"

namespace tilewave {
namespace {

/// Any larger factor needs a convolution, which costs more than the padding that avoids it.
constexpr std::array<int, 6> primes = {2, 3, 5, 7, 11, 13};
/// Cycles for each vector point that do not depend on the factors: reading, transposing and writing.
constexpr double moving_price = 8;
/// Vectors of this many points divide both sides of a row's matrix only if the length has their square as a
/// factor.
constexpr int lanes = 8;

/// Cycles for each vector point that one more factor of each prime adds.
std::array<double, primes.size()> factor_prices() {
  const LaneMachine machine(1, 1);  // Points that no cache is too small for.
  const auto per_point = [&](int radix, int stages) {
    FftPlan plan{.length = std::llround(std::pow(radix, stages)), .radices = std::vector<int>(stages, radix)};
    machine.price(plan, FftRole::whole);
    return plan.cost / static_cast<double>(plan.length);
  };
  std::array<double, primes.size()> prices{};
  for (std::size_t i = 0; i < primes.size(); ++i) {
    // One more stage of the largest radix that is a power of the prime.
    int radix = 1;
    int factors = 0;
    for (; radix * primes[i] <= machine.radices().front(); ++factors) radix *= primes[i];
    prices[i] = (per_point(radix, 4) - per_point(radix, 3)) / factors;
  }
  return prices;
}

class Search {
 public:
  explicit Search(std::int64_t target) : target_(target) { visit(1, 0, 1); }

  std::int64_t best() const { return best_; }

 private:
  /// Tries `odd` times a power of two, then its multiples by the primes from index `first` on.
  void visit(std::int64_t odd, double odd_price, std::size_t first) {
    const auto& prices = lasting([] { return factor_prices(); });
    // Two is the cheapest factor for its size, so no multiple can cost less than this.
    const double fewest_twos = std::log2(static_cast<double>(target_) / static_cast<double>(odd));
    if ((moving_price + odd_price + fewest_twos * prices[0]) * static_cast<double>(target_) > least_) return;

    const int twos = std::bit_width(static_cast<std::uint64_t>((target_ - 1) / odd));
    const std::int64_t length = odd << twos;
    const double cost = (moving_price + odd_price + twos * prices[0]) * padded(length, twos);
    if (cost < least_) {
      least_ = cost;
      best_ = length;
    }
    for (std::size_t i = first; i < primes.size() && odd < target_; ++i)
      visit(odd * primes[i], odd_price + prices[i], i);
  }

  /// The points that are worked on, with the lanes that a side of about the square root leaves empty.
  static double padded(std::int64_t length, int twos) {
    const auto points = static_cast<double>(length);
    const int ragged_sides = twos >= 6 ? 0 : twos >= 3 ? 1 : 2;
    return points + ragged_sides * std::sqrt(points) * lanes / 4;
  }

  std::int64_t target_;
  std::int64_t best_ = 0;
  double least_ = impossible;
};

}  // namespace

std::int64_t fastest_length_from(std::int64_t target) { return Search(target).best(); }

}  // namespace tilewave
