// Changing the environment for the length of a test.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <optional>
#include <string>

namespace tilewave::test {

class ScopedVariable {
 public:
  /// A null value unsets the variable.
  ScopedVariable(const char* name, const char* value) : name_(name) {
    if (const char* former = std::getenv(name)) former_ = former;
    assign(value);
  }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable() { assign(former_ ? former_->c_str() : nullptr); }

 private:
  void assign(const char* value) const {
    if (value != nullptr) {
      setenv(name_, value, 1);
    } else {
      unsetenv(name_);
    }
  }

  const char* name_;
  std::optional<std::string> former_;
};

/// Whether scripts/run_on_arm.sh started the tests. References in long double are then too slow for wide
/// sweeps.
inline bool is_under_qemu() { return std::getenv("TILEWAVE_ARM_PROGRAM") != nullptr; }

/// Runs `check` in a new process, where the library reads the environment afresh. It must print something
/// that matches `output` to standard error, meet its expectations and exit cleanly.
template <class Check>
void expect_in_new_process(const Check& check, const std::string& output = "") {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT((check(), std::exit(testing::Test::HasFailure() ? 1 : 0)), testing::ExitedWithCode(0), output);
}

}  // namespace tilewave::test
