// Checking what a forked child can do.
#pragma once

#include <sys/wait.h>
#include <unistd.h>

namespace tilewave::test {

/// Runs `check()` in a forked child.
class ForkedCheck {
 public:
  template <class Check>
  explicit ForkedCheck(const Check& check) : child_(fork()) {
    if (child_ == 0) _exit(outcome_of(check));
  }

  /// Waits for the child. One that hangs is ended and counts as false, as does one that throws.
  bool holds() const {
    int status = 0;
    return child_ > 0 && waitpid(child_, &status, 0) == child_ && status == 0;
  }

 private:
  template <class Check>
  static int outcome_of(const Check& check) noexcept {
    alarm(60);
    return check() ? 0 : 1;
  }

  pid_t child_;
};

template <class Check>
bool holds_after_fork(const Check& check) {
  return ForkedCheck(check).holds();
}

}  // namespace tilewave::test
