// The start of every test program. With TILEWAVE_TEST_NARROWER=n, the library does without the n widest
// instruction sets that the build and the processor share.
#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cstdlib>
#include <iostream>
#include <string>

#include "tilewave/system.hpp"

int main(int argument_count, char** arguments) {
  if (const char* setting = std::getenv("TILEWAVE_TEST_NARROWER")) {
    constexpr int skipped = 77;
    const auto targets = hwy::SupportedAndGeneratedTargets();
    const std::size_t dropped = std::stoul(setting);
    if (dropped >= targets.size()) return skipped;
    hwy::DisableTargets(targets[dropped] - 1);  // The wider a target, the lower its bit.
    std::cout << "Testing " << tilewave::instruction_set() << '\n';
  }
  testing::InitGoogleTest(&argument_count, arguments);
  return RUN_ALL_TESTS();
}
