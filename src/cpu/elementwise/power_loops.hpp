// One loop for the five steps of a power spectrum, with their bits.
#pragma once

#include "cpu/elementwise/loop.hpp"

namespace tilewave::cpu {

/// real(z) * real(z) + imag(z) * imag(z), for a complex `type`.
Loop find_power_loop(DType type);

}  // namespace tilewave::cpu
