#include "cpu/processor.hpp"

#include <hwy/targets.h>
#include <unistd.h>

#include <algorithm>

#include "core/lasting.hpp"

namespace tilewave::cpu {

bool is_intel = [] {
#ifdef __x86_64__
  __builtin_cpu_init();
  return __builtin_cpu_is("intel") != 0;
#else
  return false;
#endif
}();

std::int64_t l2_bytes() {
  const std::int64_t reported = lasting([] { return sysconf(_SC_LEVEL2_CACHE_SIZE); });
  return std::clamp<std::int64_t>(reported > 0 ? reported : 512 << 10, 256 << 10, 2 << 20);
}

const char* widest_instruction_set() {
  const auto target = hwy::SupportedAndGeneratedTargets().front();
  if (target == HWY_EMU128 || target == HWY_SCALAR) return "portable";
  if (target == HWY_NEON || target == HWY_NEON * 2) return "NEON";  // With and without AES.
  return target == HWY_AVX3 ? "AVX-512" : hwy::TargetName(target);
}

}  // namespace tilewave::cpu
