#include "plan/fft/gpu_block.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "math/integers.hpp"

namespace tilewave {

namespace {

/// Pairs that are a whole number of the last stage's butterflies apart are evenly spaced in shared memory, so
/// an item takes several for the price of one address.
BlockPhase untangling(const BlockWork& work) {
  constexpr int shortest_run = 20;
  const int pairs = work.bin_pairs();
  const int last_radix = work.core == BlockCore::convolution ? work.radices.front() : work.radices.back();
  const int period = work.length() / last_radix * (work.mirrored && !work.target.half ? 2 : 1);
  const int items = work.core == BlockCore::rader
                        ? pairs
                        : std::min(pairs, work.target.across ? period : round_up(shortest_run, period));
  return {BlockPhase::Kind::untangle, 0, 2 * ceil_div(pairs, items), items};
}

}  // namespace

int product_of(const std::vector<int>& radices) {
  return std::reduce(radices.begin(), radices.end(), 1, std::multiplies());
}

int BlockWork::length() const {
  return core == BlockCore::rader ? (product_of(radices) + 1) * product_of(cofactor) : product_of(radices);
}

int BlockWork::bin_pairs() const {
  // Bins pair up within a line or between two, and Bluestein's padding has none.
  const int bins = target.half ? length() / 2 : length();
  return mirrored ? bins + int{target.half} : bins / 2 + int{target.tangled};
}

bool BlockWork::untangles_in_registers() const {
  return target.tangled && !target.across && !target.on_chip && core == BlockCore::forward && !shifted &&
         radices.size() == 1 && radices[0] > 1;
}

std::vector<BlockPhase> BlockWork::phases() const {
  using Kind = BlockPhase::Kind;
  const int points = length();
  const int convolved = product_of(radices) * product_of(cofactor);
  const int last = static_cast<int>(radices.size()) - 1;
  const bool convolves = core == BlockCore::convolution || core == BlockCore::rader;
  // Butterflies reach global memory themselves if neighbouring threads then touch this many neighbouring
  // bytes. Below that, a trip through shared memory costs less than the scattered accesses.
  constexpr int shortest_run = 64;
  const auto is_scattered = [&](int radix, const BlockSide& side) {
    return core == BlockCore::rader || (paired && radices.size() == 1) ||
           (!side.on_chip && !side.across && points > 1 && points / radix * point_bytes < shortest_run);
  };

  std::vector<BlockPhase> phases;
  phases.reserve(2 * radices.size() + cofactor.size() + 2);
  if (is_scattered(radices.front(), source)) phases.push_back({Kind::move, 0, 1, points});
  for (int digit = 0; digit < static_cast<int>(cofactor.size()); ++digit) {
    phases.push_back({Kind::cofactor, digit, cofactor[digit], points / cofactor[digit], digit > 0});
  }
  for (int digit = 0; digit <= last; ++digit) {
    const Kind kind = convolves && digit == last   ? Kind::convolve
                      : core == BlockCore::inverse ? Kind::inverse
                                                   : Kind::forward;
    const int items = convolved / radices[digit];
    if (kind == Kind::convolve && paired) {
      phases.push_back({Kind::convolve_pairs, digit, radices[digit], mirrored ? items : items / 2 + 1, true});
    } else {
      phases.push_back({kind, digit, radices[digit], items, digit > 0});
    }
  }
  for (int digit = last - 1; convolves && digit >= 0; --digit) {
    phases.push_back({Kind::backward, digit, radices[digit], convolved / radices[digit], true});
  }
  if (untangles_in_registers()) {
    phases.push_back({Kind::move, 0, 1, points + 1});
  } else if (target.tangled || target.woven) {
    phases.push_back(untangling(*this));
  } else if (is_scattered(phases.back().radix, target)) {
    phases.push_back({Kind::move, 0, 1, target.half ? points / 2 + 1 : points});
  }
  phases.front().loads = true;
  phases.back().stores = true;
  phases.back().holds = target.on_chip && phases.size() > 1;
  phases.front().holds = source.on_chip;
  return phases;
}

int KernelShape::lines(const BlockWork& work) const {
  return ceil_div(work.tile_lines, cluster) * tiles * (work.mirrored ? 2 : 1);
}

int KernelShape::items(const BlockPhase& phase, const BlockWork& work) const {
  return phase.items * lines(work) / (work.mirrored && phase.takes_pairs() ? 2 : 1);
}

int KernelShape::group(const BlockPhase& phase, const BlockWork& work) const {
  const int rounds = ceil_div(items(phase, work), threads);
  if (phase.holds) return rounds;
  const bool is_light = phase.kind == BlockPhase::Kind::move || phase.kind == BlockPhase::Kind::untangle;
  if (!phase.loads && !is_light) return 1;
  // More reads in flight hide more of the memory's latency, and each holds its registers until it is used.
  const bool reads_twice = work.source.tangled || work.source.folded;
  const int bytes_in_flight = !phase.loads ? 48 : reads_twice ? 128 : 256;
  const int most = std::max(1, bytes_in_flight / (phase.radix * work.point_bytes));
  return ceil_div(rounds, ceil_div(rounds, most));
}

}  // namespace tilewave
