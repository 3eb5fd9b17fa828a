// Compiled kernels kept from one process to the next.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "tilewave/kernel_cache.hpp"

namespace tilewave::cuda {

/// A map from text to bytes, a file for each entry, that any number of processes may share. Whatever
/// cannot be read or written is a miss. It touches no file but those that it named, so its folder may be any.
class DiskCache {
 public:
  /// Room for several thousand kernels, which are few enough to list after every compilation.
  static constexpr std::int64_t usual_limit = std::int64_t{256} << 20;

  /// An empty path keeps nothing.
  explicit DiskCache(std::filesystem::path directory, std::int64_t most_bytes = usual_limit)
      : directory_(std::move(directory)), most_bytes_(most_bytes) {}

  /// In TILEWAVE_CACHE_DIR, or else in the user's cache directory.
  static DiskCache from_environment();

  std::optional<std::string> find(std::string_view key) const;
  /// Makes room by deleting the entries that have gone unused for longest.
  void store(std::string_view key, std::string_view value) const;

  KernelCache measure() const;
  /// Throws if an entry cannot be deleted.
  void clear() const;

 private:
  std::filesystem::path path_of(std::string_view key) const;
  void trim() const;

  std::filesystem::path directory_;
  std::int64_t most_bytes_;
};

}  // namespace tilewave::cuda
