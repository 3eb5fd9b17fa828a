#include "plan/fft/plan.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <utility>

#include "core/text.hpp"
#include "math/integers.hpp"

namespace tilewave {
namespace {

void keep_cheaper(FftPlan& best, FftPlan candidate) {
  if (candidate.cost < best.cost) best = std::move(candidate);
}

class Planner {
 public:
  explicit Planner(const FftMachine& machine) : machine_(machine), radices_(machine.radices()) {
    if (const FftMachine* columns = machine.column_machine()) columns_ = std::make_unique<Planner>(*columns);
  }

  FftPlan whole(const FftShape& shape) {
    FftPlan best = direct(shape.length, FftRole::whole);
    if (best.cost < impossible && largest_prime_factor(shape.length) <= 13) return best;
    keep_cheaper(best, rader(shape.length));
    keep_cheaper(best, bluestein(shape));
    return best;
  }

  FftPlan round_trip(std::int64_t length) { return direct(length, FftRole::convolution); }

 private:
  using Key = std::pair<std::int64_t, FftRole>;

  FftPlan priced(FftPlan plan, FftRole role) const {
    if (std::ranges::all_of(plan.parts, [](const FftPlan& part) { return part.cost < impossible; })) {
      machine_.price(plan, role);
    }
    return plan;
  }

  /// With no convolution of the whole length, in one pass or several.
  FftPlan direct(std::int64_t length, FftRole role) {
    if (columns_ && length > machine_.longest_block(role)) return two_passes(length, role);
    if (largest_prime_factor(length) > radices_.front()) return {};
    FftPlan best = stockham(length, role);
    if (best.cost < impossible && length <= machine_.longest_unsplit(role)) return best;
    // The passes that are cheapest one by one may not be the cheapest together.
    keep_cheaper(best, two_passes(length, role));
    if (const FftPlan& split = passes(length, last_role_in(role)); split.parts.size() > 1) {
      keep_cheaper(
          best, priced({.algorithm = FftAlgorithm::four_step, .length = length, .parts = split.parts}, role));
    }
    return best;
  }

  static FftRole last_role_in(FftRole role) { return role == FftRole::whole ? FftRole::column : role; }

  const FftPlan& stockham(std::int64_t length, FftRole role) {
    const auto [entry, is_new] = blocks_.try_emplace({length, role});
    FftPlan& best = entry->second;
    if (!is_new || length > machine_.longest_block(role)) return best;
    // One stage more than the fewest can pay through smaller butterflies; two more never do.
    int most_stages = 32;
    for (int stages = 0; stages <= most_stages; ++stages) {
      std::vector<int> chosen;
      for_each_factoring(length, stages, radices_, chosen, [&] {
        keep_cheaper(best, priced({.length = length, .radices = chosen}, role));
        if (best.cost < impossible) most_stages = std::min(most_stages, stages + 1);
      });
    }
    return best;
  }

  /// Visits each way to write `rest` as a product of `stages` descending radices.
  template <class Visit>
  static void for_each_factoring(std::int64_t rest, int stages, std::span<const int> radices,
                                 std::vector<int>& chosen, const Visit& visit) {
    if (stages == 0 || rest == 1) {
      if (stages == 0 && rest == 1) visit();
      return;
    }
    for (; !radices.empty(); radices = radices.subspan(1)) {
      std::int64_t reach = 1;
      for (int stage = 0; stage < stages && reach < rest; ++stage) reach *= radices.front();
      if (reach < rest) return;
      if (rest % radices.front() != 0) continue;
      chosen.push_back(radices.front());
      for_each_factoring(rest / radices.front(), stages - 1, radices, chosen, visit);
      chosen.pop_back();
    }
  }

  /// The passes of a four-step whose costs sum to the least. The last has the role `last_role`.
  const FftPlan& passes(std::int64_t length, FftRole last_role) {
    const auto [entry, is_new] = passes_.try_emplace({length, last_role});
    FftPlan& best = entry->second;
    if (!is_new) return best;
    if (const FftPlan& last = stockham(length, last_role); last.cost < impossible) {
      best = {.parts = {last}, .cost = last.cost};
    }
    const double runs = last_role == FftRole::convolution ? 2 : 1;
    // A shorter pass would cost a trip through memory for little work, and a longer one would leave the last
    // too short.
    constexpr std::int64_t shortest = 32;
    if (best.cost < impossible && length <= 4 * shortest * shortest) return best;
    const std::int64_t longest =
        std::min(2 * static_cast<std::int64_t>(std::sqrt(static_cast<double>(length))),
                 machine_.longest_block(FftRole::column));
    for (std::int64_t first = shortest; first <= longest; ++first) {
      if (length % first != 0) continue;
      const std::int64_t others = length / first;
      const FftPlan& column = stockham(first, FftRole::column);
      const FftPlan& rest = passes(others, last_role);
      const double cost =
          runs * column.cost * static_cast<double>(others) + rest.cost * static_cast<double>(first);
      if (cost >= best.cost) continue;
      best = {.parts = rest.parts, .cost = cost};
      best.parts.insert(best.parts.begin(), column);
    }
    return best;
  }

  FftPlan two_passes(std::int64_t length, FftRole role) {
    // Only the squarest matrices are priced: the others have more stages, or longer columns than need be.
    constexpr int most_shapes = 8;
    FftPlan best;
    int shapes = 0;
    auto shorter = static_cast<std::int64_t>(std::sqrt(static_cast<double>(length)));
    for (; shorter > 1 && shapes < most_shapes; --shorter) {
      if (length % shorter != 0) continue;
      ++shapes;
      for (const std::int64_t first : {shorter, length / shorter}) {
        keep_cheaper(
            best,
            priced({.algorithm = FftAlgorithm::four_step,
                    .length = length,
                    .parts = {column(first, FftRole::column), column(length / first, last_role_in(role))}},
                   role));
      }
    }
    return best;
  }

  const FftPlan& column(std::int64_t length, FftRole role) {
    if (!columns_) return stockham(length, role);
    const auto [entry, is_new] = blocks_.try_emplace({length, FftRole::column});
    if (is_new) entry->second = columns_->whole({length});
    return entry->second;
  }

  FftPlan rader(std::int64_t length) {
    const std::int64_t prime = largest_prime_factor(length);
    if (prime <= 13) return {};
    FftPlan convolution = direct(prime - 1, FftRole::convolution);
    if (convolution.cost == impossible) return {};
    return priced({.algorithm = FftAlgorithm::rader,
                   .length = length,
                   .parts = {std::move(convolution), whole({length / prime})}},
                  FftRole::whole);
  }

  FftPlan bluestein(const FftShape& shape) {
    // Padded lengths come from a coarse grid, so that neighbouring lengths share their kernels.
    static constexpr int odd_parts[] = {1, 3, 5, 7, 9, 11, 13, 15, 21, 25, 27, 35, 45, 49, 75, 81};
    const std::int64_t needed = std::max(shape.length, shape.inputs + shape.outputs - 1);
    FftPlan best;
    for (std::int64_t padded : odd_parts) {
      while (padded < needed) padded *= 2;
      if (padded % 2 == 1 || 2 * padded > 3 * needed) continue;
      keep_cheaper(best, priced({.algorithm = FftAlgorithm::bluestein,
                                 .length = shape.length,
                                 .parts = {direct(padded, FftRole::convolution)}},
                                FftRole::whole));
    }
    return best;
  }

  const FftMachine& machine_;
  std::span<const int> radices_;
  std::unique_ptr<Planner> columns_;
  std::map<Key, FftPlan> blocks_;
  std::map<Key, FftPlan> passes_;
};

}  // namespace

FftPlan plan_fft(const FftShape& shape, const FftMachine& machine) { return Planner(machine).whole(shape); }

FftPlan plan_round_trip(std::int64_t length, const FftMachine& machine) {
  return Planner(machine).round_trip(length);
}

std::string FftPlan::describe() const {
  static constexpr const char* names[] = {"stockham", "rader", "bluestein", "four-step"};
  std::string description = text(names[static_cast<int>(algorithm)], ' ', length);
  std::vector<std::string> items;
  items.reserve(radices.size() + parts.size());
  for (const int radix : radices) {
    items.push_back(text(radix > 13 && largest_prime_factor(radix) == radix ? "rader " : "", radix));
  }
  if (!items.empty()) return text(description, " = ", join(items, " x "));
  for (const FftPlan& part : parts) {
    if (part.length > 1) items.push_back(part.describe());
  }
  return items.empty() ? description : text(description, " over [", join(items, ", "), ']');
}

}  // namespace tilewave
