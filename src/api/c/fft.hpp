// Arguments that transforms share with the steps of graphs.
#pragma once

#include "api/c/call.hpp"
#include "tilewave/fft.hpp"

namespace tilewave::c {

struct Transform {
  Transform(const Call& call, tilewave_fft_kind code, const tilewave_fft_options* given);

  fft::Kind kind;
  fft::OptionsN options;
};

}  // namespace tilewave::c
