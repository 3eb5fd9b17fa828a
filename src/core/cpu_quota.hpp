// How much processor time a container gives this process.
#pragma once

#include <filesystem>
#include <optional>

namespace tilewave {

/// The tightest quota of the process's control group and those above it, in cores rounded up. Nothing if none
/// has one. `root` is the folder that holds proc and sys.
std::optional<int> cpu_quota(const std::filesystem::path& root = "/");

}  // namespace tilewave
