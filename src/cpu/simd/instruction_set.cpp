#include "cpu/simd/instruction_set.hpp"

#include <hwy/targets.h>

namespace tilewave::cpu {

const char* widest_instruction_set() {
  const auto target = hwy::SupportedAndGeneratedTargets().front();
  if (target == HWY_EMU128 || target == HWY_SCALAR) return "portable";
  if (target == HWY_NEON || target == HWY_NEON * 2) return "NEON";  // With and without AES.
  return target == HWY_AVX3 ? "AVX-512" : hwy::TargetName(target);
}

}  // namespace tilewave::cpu
