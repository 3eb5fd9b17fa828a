// Validating the arguments of a transform.
#pragma once

#include <string>

#include "plan/fft/sweeps.hpp"

namespace tilewave::fft {

/// A transform as the caller asked for it.
struct Question {
  Kind kind;
  bool has_one_axis;  ///< Whether `options` stands for an Options, whose names the messages then use.
  OptionsN options;

  Question(Kind kind, const Options& options);
  Question(Kind kind, const OptionsN& options) : kind(kind), has_one_axis(false), options(options) {}

  std::string operation() const;
  bool operator==(const Question&) const = default;
};

/// Throws unless the question makes sense for `x`.
FftCall checked_call(const Question& question, const Layout& x);

Layout result_of(const FftCall& call, const Layout& x);

/// How far fftshift or ifftshift moves the elements forward along each axis.
Dims checked_shifts(std::string_view operation, bool is_inverse, const Layout& x,
                    const std::optional<Dims>& axes);

}  // namespace tilewave::fft
