// Checking what a forked child can do.
#pragma once

#include <sys/wait.h>
#include <unistd.h>

namespace tilewave::test {

/// Whether `check()` returns true in a forked child. A child that hangs is ended and counts as false.
template <class Check>
bool holds_after_fork(const Check& check) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(30);
    _exit(check() ? 0 : 1);
  }
  int status = 0;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace tilewave::test
