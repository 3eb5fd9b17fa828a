#include "cuda/launch/fft/steps.hpp"

#include <algorithm>

#include "cuda/launch/fft/digits.hpp"
#include "math/twiddle_slots.hpp"

namespace tilewave::cuda {
namespace {

using fft_kernel::Step;
using fft_kernel::Work;
using Kind = BlockPhase::Kind;

/// Digits in the order in which they make up an index of the input, or of the output.
std::vector<Digit> in_order(std::vector<Digit> digits, bool by_frequency) {
  if (!by_frequency) std::ranges::reverse(digits);
  return digits;
}

class StepBuilder {
 public:
  StepBuilder(const BlockWork& work, const KernelShape& shape, const SharedLayout& layout)
      : work_(work),
        shape_(shape),
        layout_(layout),
        digits_(digits_of(work.radices,
                          std::span(layout.digit_padding)
                              .first(std::min(layout.digit_padding.size(), work.radices.size() - 1)))) {
    int span = 1;
    for (const Digit& digit : digits_) span += (digit.extent - 1) * digit.offset;
    if (is_rader()) result_.zero_offset = span++;
    if (work.untangles_in_registers()) ++span;
    row_span_ = span;
    result_.row_offset = span + layout.row_padding;
    result_.line_offset = result_.row_offset * product_of(work.cofactor);
    cofactor_digits_ = digits_of(work.cofactor, {}, result_.row_offset);
    result_.convolution_position = form_of(in_order(digits_, false), &Digit::offset);
    result_.cofactor_position = form_of(cofactor_digits_, &Digit::offset);
  }

  BlockSteps build() {
    for (const BlockPhase& phase : work_.phases()) {
      Step step = phase.kind == Kind::move || phase.kind == Kind::untangle ? move(phase) : butterflies(phase);
      step.loads = phase.loads;
      step.stores = phase.stores;
      step.group = shape_.group(phase, work_);
      // The other half is Bluestein's padding, or a real signal's mirrored bins.
      step.loaded = work_.source.half ? ceil_div(step.radix, 2) : step.radix;
      step.stored = work_.target.half ? ceil_div(step.radix, 2) : step.radix;
      result_.steps.push_back(step);
    }
    return std::move(result_);
  }

 private:
  bool is_rader() const { return work_.core == BlockCore::rader; }
  bool convolves() const { return is_rader() || work_.core == BlockCore::convolution; }

  /// A step whose items run through `walk` and through the block's lines.
  Step step_over(std::vector<Digit> walk, const BlockPhase& phase, bool by_frequency) const {
    const bool gathers_bins = work_.middle && work_.shifted && !phase.loads &&
                              (phase.kind == Kind::convolve || phase.kind == Kind::convolve_pairs);
    const bool across = phase.stores ? work_.target.across
                                     : gathers_bins || (work_.source.across && (phase.loads || !is_rader()));
    walk.insert(
        across ? walk.begin() : walk.end(),
        {.extent = shape_.items(phase, work_) / phase.items, .offset = result_.line_offset, .line = 1});
    Step step{.radix = phase.radix,
              .line = form_of(walk, &Digit::line),
              .point = form_of(walk, by_frequency ? &Digit::frequency : &Digit::time),
              .offset = form_of(walk, &Digit::offset),
              .twiddle = form_of(walk, &Digit::twiddle)};
    for (const Digit& digit : walk) step.items *= digit.extent;
    return step;
  }

  Step move(const BlockPhase& phase) const {
    Step step = step_over({{.extent = phase.items, .time = 1}}, phase, false);
    if (is_rader()) {
      step.permutation = phase.loads ? 0 : work_.length();
    } else {
      step.position = form_of(in_order(digits_, phase.stores && !convolves()), &Digit::offset);
    }
    if (phase.kind == Kind::untangle) {
      step.work = Work::untangle;
      step.pairs = work_.bin_pairs();
      step.point_step = phase.items;
      step.offset_step = evaluate(step.position, phase.items);
    }
    return step;
  }

  Step butterflies(const BlockPhase& phase) {
    const bool is_cofactor = phase.kind == Kind::cofactor;
    const bool is_backward = phase.kind == Kind::backward;
    std::vector<Digit> others = is_cofactor ? cofactor_digits_ : digits_;
    const Digit own = others[phase.digit];
    // An item's twiddle factor depends on the digits that have been transformed before it.
    for (int d = 0; d < static_cast<int>(others.size()); ++d) {
      if (is_backward ? d > phase.digit : d < phase.digit)
        others[d].twiddle = is_backward ? others[d].time : others[d].frequency;
    }
    const bool is_last = phase.digit + 1 == static_cast<int>(others.size());
    const bool by_frequency = is_last || (phase.digit > 0 && layout_.middle_by_frequency);
    others.erase(others.begin() + phase.digit);
    std::vector<Digit> walk = in_order(others, by_frequency);
    if (is_cofactor) {
      // Whole rows are combined, their padding included: that is cheaper than skipping it.
      walk.insert(walk.begin(), {.extent = row_span_, .offset = 1});
    } else {
      walk.push_back({.extent = product_of(work_.cofactor), .offset = result_.row_offset});
    }

    const bool takes_pairs = phase.kind == Kind::convolve_pairs;
    Step step = takes_pairs ? step_over({{.extent = phase.items, .time = 1}}, phase, false)
                            : step_over(walk, phase, by_frequency);
    if (takes_pairs) step.position = form_of(walk, &Digit::offset);
    step.work = takes_pairs                                  ? Work::convolve_pairs
                : phase.kind == Kind::convolve               ? Work::convolve
                : is_backward || phase.kind == Kind::inverse ? Work::inverse
                : work_.untangles_in_registers()             ? Work::forward_real
                                                             : Work::forward;
    step.point_step = by_frequency ? own.frequency : own.time;
    step.offset_step = own.offset;
    step.twiddle_count = is_backward ? own.time : own.frequency;
    if (step.twiddle_entries() > 1) {
      step.twiddle_start = result_.twiddle_count;
      result_.twiddle_count += step.twiddle_entries() * twiddle_slots(step.radix);
    }
    if (work_.shifted && !is_backward) {
      step.shift_slot = result_.shift_slots;
      result_.shift_slots += twiddle_slots(step.radix);
    }
    return step;
  }

  const BlockWork& work_;
  const KernelShape& shape_;
  const SharedLayout& layout_;
  std::vector<Digit> digits_;
  std::vector<Digit> cofactor_digits_;
  int row_span_ = 0;
  BlockSteps result_;
};

}  // namespace

BlockSteps steps_of(const BlockWork& work, const KernelShape& shape, const SharedLayout& layout) {
  return StepBuilder(work, shape, layout).build();
}

}  // namespace tilewave::cuda
