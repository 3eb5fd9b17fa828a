// Makes one allocation of this program fail.
#pragma once

#include <cstdint>

namespace tilewave::test {

/// While it lives, the allocation after the next `successes` fails, on whichever thread makes it.
class FailingHeap {
 public:
  explicit FailingHeap(std::int64_t successes);
  FailingHeap(const FailingHeap&) = delete;
  FailingHeap& operator=(const FailingHeap&) = delete;
  ~FailingHeap();

  static bool has_failed();
};

}  // namespace tilewave::test
