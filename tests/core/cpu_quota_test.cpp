#include "core/cpu_quota.hpp"

#include <gtest/gtest.h>

#include <map>

#include "support/files.hpp"

namespace tilewave::test {
namespace {

std::optional<int> quota_with(const std::string& groups, const std::map<std::string, std::string>& files) {
  const TemporaryDirectory root;
  write_file(root.path() / "proc/self/cgroup", groups);
  for (const auto& [name, contents] : files) write_file(root.path() / "sys/fs/cgroup" / name, contents);
  return cpu_quota(root.path());
}

TEST(CpuQuota, IsRoundedUpToWholeCores) {
  EXPECT_EQ(quota_with("0::/\n", {{"cpu.max", "200000 100000\n"}}), 2);
  EXPECT_EQ(quota_with("0::/\n", {{"cpu.max", "250000 100000\n"}}), 3);
  EXPECT_EQ(quota_with("0::/\n", {{"cpu.max", "1000 100000\n"}}), 1);
}

TEST(CpuQuota, IsTheTightestOnTheWayUp) {
  EXPECT_EQ(quota_with("0::/pods/a:b/job\n", {{"pods/cpu.max", "800000 100000\n"},
                                              {"pods/a:b/cpu.max", "300000 100000\n"},
                                              {"pods/a:b/job/cpu.max", "max 100000\n"},
                                              {"pods/other/cpu.max", "100000 100000\n"}}),
            3);
}

TEST(CpuQuota, IsFoundInVersion1WhereAContainerShowsOnlyItsOwnGroup) {
  EXPECT_EQ(quota_with("4:cpuset:/docker/1\n3:cpu,cpuacct:/docker/1\n",
                       {{"cpu/cpu.cfs_quota_us", "400000\n"}, {"cpu/cpu.cfs_period_us", "100000\n"}}),
            4);
}

TEST(CpuQuota, IsAbsentIfUnlimitedOrUnreadable) {
  EXPECT_EQ(cpu_quota("/missing"), std::nullopt);
  EXPECT_EQ(
      quota_with("1:cpu:/\n", {{"cpu/cpu.cfs_quota_us", "-1\n"}, {"cpu/cpu.cfs_period_us", "100000\n"}}),
      std::nullopt);
  for (const char* contents : {"max 100000\n", "", "100000 0\n", "100000\n"})
    EXPECT_EQ(quota_with("0::/\n", {{"cpu.max", contents}}), std::nullopt) << contents;
}

}  // namespace
}  // namespace tilewave::test
