// Chooses a block's shared-memory layout by counting the bank conflicts of its steps.
#include <algorithm>
#include <array>

#include "cuda/launch/fft/digits.hpp"
#include "cuda/launch/fft/steps.hpp"
#include "plan/fft/plan.hpp"

namespace tilewave::cuda {
namespace {

/// Shared memory serves this many bytes in a cycle, if they lie in different banks.
constexpr int bank_row_bytes = 128;

/// The cycles that shared memory spends on a step, from a sample of its items. An item's points are equally
/// spaced, so the first one stands for all.
double cycles_of(const fft_kernel::Step& step, int banks) {
  if (step.permutation >= 0) return 0;  // Rader's permutation scatters alike under every layout.
  constexpr int samples = 7;
  const int requests = (step.items + banks - 1) / banks;
  int cycles = 0;
  for (int sample = 0; sample < samples; ++sample) {
    const int first = (sample * requests / samples + sample) % requests * banks;
    std::array<int, bank_row_bytes / 8> visits{};
    for (int item = first; item < std::min(first + banks, step.items); ++item) {
      ++visits[(evaluate(step.offset, item) + evaluate(step.position, evaluate(step.point, item))) % banks];
    }
    cycles += *std::ranges::max_element(visits);
  }
  const int points = step.radix * (step.work == fft_kernel::Work::convolve_pairs ? 2 : 1);
  const int accesses = points * (int{!step.loads} + int{!step.stores});
  return static_cast<double>(cycles) / samples * requests * accesses;
}

class LayoutSearch {
 public:
  LayoutSearch(const BlockWork& work, const KernelShape& shape, SharedLimits limits)
      : work_(work), shape_(shape), limits_(limits), banks_(bank_row_bytes / work.point_bytes) {}

  /// The paddings interact only weakly, so they are improved one at a time from a few starting points.
  SharedLayout best() const {
    const int padded_digits =
        std::min<int>(static_cast<int>(work_.radices.size()) - 1, SharedLayout().digit_padding.size());
    Candidate best;
    for (int start = 0; start < (padded_digits > 1 ? 2 : 1); ++start) {
      Candidate current{{.middle_by_frequency = start == 1}};
      for (int round = 0; round < 2; ++round) {
        for (int digit = 0; digit < padded_digits; ++digit) {
          improve(current, digit == 0 ? banks_ : 4,
                  [&](SharedLayout& layout, int points) { layout.digit_padding[digit] = points; });
        }
        if (shape_.lines(work_) > 1 || !work_.cofactor.empty()) {
          improve(current, banks_, [](SharedLayout& layout, int points) { layout.row_padding = points; });
        }
      }
      if (current.cost < best.cost) best = current;
    }
    return best.layout;
  }

 private:
  struct Candidate {
    SharedLayout layout;
    double cost = impossible;
  };

  template <class Set>
  void improve(Candidate& best, int choices, const Set& set) const {
    SharedLayout layout = best.layout;
    for (int points = 0; points < choices; ++points) {
      set(layout, points);
      if (const double cost = cost_of(layout); cost < best.cost) best = {layout, cost};
    }
  }

  double cost_of(const SharedLayout& layout) const {
    const BlockSteps block = steps_of(work_, shape_, layout);
    const int bytes = block.line_offset * shape_.lines(work_) * work_.point_bytes;
    if (bytes > limits_.most) return impossible;
    // Shared memory is taken from the L1 cache, so a little weight on size breaks ties toward less padding.
    double cost = 0.25 * bytes / bank_row_bytes;
    for (const fft_kernel::Step& step : block.steps) cost += cycles_of(step, banks_);
    return bytes > limits_.budget ? 2.5 * cost : cost;
  }

  const BlockWork& work_;
  const KernelShape& shape_;
  SharedLimits limits_;
  int banks_;
};

}  // namespace

BlockSteps best_steps(const BlockWork& work, const KernelShape& shape, SharedLimits limits) {
  return steps_of(work, shape, LayoutSearch(work, shape, limits).best());
}

}  // namespace tilewave::cuda
