// A transform over several axes as one sweep along each of them.
#pragma once

#include <cstdint>
#include <vector>

#include "plan/fft/problem.hpp"

namespace tilewave {

/// A validated call, whatever its kind and however many axes it has.
struct FftCall {
  struct Along {
    int axis;
    std::int64_t length;
  };

  fft::Kind kind;
  PerAxis<Along> axes;  ///< With none, the result is the input in the result's type.
  fft::Norm norm;
  int type;
  bool orthogonalize;
};

constexpr bool is_trig(fft::Kind kind) { return kind >= fft::Kind::dct; }
/// Whether the last axis goes from samples to half of the bins, or back.
constexpr bool gives_half_spectrum(fft::Kind kind) {
  return kind == fft::Kind::rfft || kind == fft::Kind::ihfft;
}
constexpr bool takes_half_spectrum(fft::Kind kind) {
  return kind == fft::Kind::irfft || kind == fft::Kind::hfft;
}

/// What the call does along one axis, apart from the layout.
FftProblem transform_of(const FftCall& call, std::int64_t length, bool is_last_listed);

struct Sweep {
  enum class Memory : std::uint8_t { input, output, workspace };

  int axis;  ///< -1 for a copy.
  Memory from;
  Memory to;
  Layout source;
  Layout target;
  FftProblem problem;
};

/// The input is never written. Sweeps work in place in `out`, except that those before a real result need
/// workspace.
std::vector<Sweep> sweeps_of(const FftCall& call, const Layout& x, const Layout& out);

/// Two consecutive sweeps, from the first one's source to the second one's target.
PlaneProblem plane_of(const Sweep& first, const Sweep& second);

}  // namespace tilewave
