// Running a check on every instruction set that the library has and this processor supports.
#pragma once

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include "cpu/processor.hpp"

namespace tilewave::test {

/// Only what `check` looks up or plans anew sees the change of target.
template <class Check>
void on_every_target(const Check& check) {
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    check();
    if (target != HWY_AVX3) continue;
    SCOPED_TRACE("as the other maker's");
    cpu::is_intel = !cpu::is_intel;
    check();
    cpu::is_intel = !cpu::is_intel;
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace tilewave::test
