// What planners need to know of this processor, besides its vectors.
#pragma once

#include <cstdint>

namespace tilewave::cpu {

/// Intel's cores and the others want opposite help with memory. A plain loop over data beyond the L1 cache
/// gains up to a sixth from prefetching on Intel's, and loses as much on AMD's. Fetching the long runs of a
/// later step into the L2 cache takes up to half off the time on AMD's, and adds up to 40% on Intel's.
///
/// Either value is right on any processor, so tests may set it.
extern bool is_intel;

/// Of one core, within the range that blocks are tuned for.
std::int64_t l2_bytes();

/// The usual name of the best instruction set that the library was built for and this processor has.
const char* widest_instruction_set();

}  // namespace tilewave::cpu
