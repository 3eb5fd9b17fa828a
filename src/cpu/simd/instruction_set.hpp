#pragma once

namespace tilewave::cpu {

/// The usual name of the best instruction set that the library was built for and this processor has.
const char* widest_instruction_set();

}  // namespace tilewave::cpu
