#include "core/cpu_quota.hpp"

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <limits>
#include <string>

#include "math/integers.hpp"

namespace tilewave {
namespace {

namespace fs = std::filesystem;

constexpr int unlimited = std::numeric_limits<int>::max();

/// Version 2 of control groups keeps both numbers in one file. "max" and -1 stand for no quota.
int quota_in(const fs::path& group) {
  std::int64_t time = 0;
  std::int64_t period = 0;
  if (std::ifstream both(group / "cpu.max"); both) {
    both >> time >> period;
  } else {
    std::ifstream(group / "cpu.cfs_quota_us") >> time;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (time <= 0 || period <= 0) return unlimited;
  return static_cast<int>(std::min<std::int64_t>(ceil_div(time, period), unlimited));
}

}  // namespace

std::optional<int> cpu_quota(const fs::path& root) {
  int cores = unlimited;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string number, controllers, path; std::getline(groups, number, ':') &&
                                              std::getline(groups, controllers, ':') &&
                                              std::getline(groups, path);) {
    if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
    // A container may show its own group at the top, whatever the path says.
    fs::path group = root / (controllers.empty() ? "sys/fs/cgroup" : "sys/fs/cgroup/cpu");
    cores = std::min(cores, quota_in(group));
    for (const fs::path& part : fs::path(path).relative_path())
      cores = std::min(cores, quota_in(group /= part));
  }
  return cores == unlimited ? std::nullopt : std::optional(cores);
}

}  // namespace tilewave
