#include "cuda/runtime/disk_cache.hpp"

#include <sys/resource.h>

#include <chrono>
#include <thread>
#include <vector>

#include "support/environment.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/forking.hpp"

namespace tilewave::test {
namespace {

namespace fs = std::filesystem;
using cuda::DiskCache;

class KernelsOnDisk : public testing::Test {
 public:
  std::vector<fs::path> entries() const { return {fs::directory_iterator(folder), {}}; }

  TemporaryDirectory temporary;
  fs::path folder = temporary.path() / "not yet" / "made";
  DiskCache cache{folder};
};

TEST_F(KernelsOnDisk, OutliveTheCacheThatStoredThem) {
  const std::string value("\0binary\xFF\n", 9);
  EXPECT_EQ(cache.find("key"), std::nullopt);
  cache.store("key", value);
  EXPECT_EQ(DiskCache(folder).find("key"), value);
  EXPECT_EQ(cache.find("other key"), std::nullopt);
}

TEST_F(KernelsOnDisk, ArePrivateToTheUser) {
  cache.store("key", "value");
  EXPECT_EQ(fs::status(folder).permissions(), fs::perms::owner_all);
  EXPECT_EQ(fs::status(entries().at(0)).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  fs::permissions(entries().at(0), fs::perms::others_write, fs::perm_options::add);
  EXPECT_EQ(cache.find("key"), std::nullopt);
}

TEST_F(KernelsOnDisk, AreMissedIfCutShortOrChangedAnywhere) {
  cache.store("key", "value");
  const fs::path entry = entries().at(0);
  const std::string whole = read_file(entry);
  for (std::size_t at = 0; at < whole.size(); ++at) {
    std::string changed = whole;
    changed[at] ^= 1;
    for (const std::string& damaged : {whole.substr(0, at), changed, whole + whole[at]}) {
      write_file(entry, damaged);
      EXPECT_EQ(cache.find("key"), std::nullopt) << "damaged at " << at;
    }
  }
  cache.store("key", "value");
  EXPECT_EQ(cache.find("key"), "value");
}

TEST_F(KernelsOnDisk, AreNeverSeenHalfWritten) {
  const std::string value(100'000, 'v');
  cache.store("key", value);
  const auto store_and_find = [&] {
    for (int round = 0; round < 50; ++round) {
      cache.store("key", value);
      EXPECT_TRUE(cache.find("key") == value);
    }
  };
  std::thread other(store_and_find);
  store_and_find();
  other.join();
  EXPECT_EQ(entries().size(), 1);
}

TEST_F(KernelsOnDisk, AFolderThatCannotBeMadeOnlyMisses) {
  write_file(folder, "a file in the folder's place");
  for (const DiskCache& unusable : {cache, DiskCache("")}) {
    unusable.store("key", "value");
    EXPECT_EQ(unusable.find("key"), std::nullopt);
  }
}

TEST_F(KernelsOnDisk, AReadOnlyFolderStillServes) {
  EXPECT_TRUE(holds_after_fork([] {
    constexpr uid_t nobody = 65534;  // No folder is read-only to root.
    if (geteuid() == 0 && seteuid(nobody) != 0) return false;
    const TemporaryDirectory own;
    const DiskCache read_only(own.path());
    read_only.store("old", "value");
    fs::permissions(own.path(), fs::perms::owner_write, fs::perm_options::remove);
    read_only.store("new", "value");
    const bool serves = read_only.find("old") == "value" && read_only.find("new") == std::nullopt &&
                        throws(ErrorKind::device, "Permission denied", [&] { read_only.clear(); });
    fs::permissions(own.path(), fs::perms::owner_all);
    return serves;
  }));
}

TEST_F(KernelsOnDisk, AFullDiskIsLeftWithNoPartOfAnEntry) {
  cache.store("old", "value");
  EXPECT_TRUE(holds_after_fork([&] {
    // A write past this limit falls short, as one to a full disk does.
    const rlimit room{1000, 1000};
    setrlimit(RLIMIT_FSIZE, &room);
    cache.store("new", std::string(2000, 'v'));
    return cache.find("new") == std::nullopt && cache.find("old") == "value";
  }));
  EXPECT_EQ(entries().size(), 1);
}

TEST_F(KernelsOnDisk, AFolderThatIsDeletedIsMadeAgain) {
  cache.store("key", "value");
  fs::remove_all(folder);
  EXPECT_EQ(cache.find("key"), std::nullopt);
  EXPECT_EQ(cache.measure().kernels, 0);
  cache.store("key", "value");
  EXPECT_EQ(cache.find("key"), "value");
}

TEST_F(KernelsOnDisk, ThoseUnusedForLongestMakeRoom) {
  const DiskCache small(folder, 3500);
  for (const char* key : {"a", "b", "c"}) {
    small.store(key, std::string(1000, 'v'));
    for (const fs::path& entry : entries())
      fs::last_write_time(entry, fs::last_write_time(entry) - std::chrono::hours(1));
  }
  EXPECT_TRUE(small.find("a").has_value());
  small.store("d", std::string(1000, 'v'));
  for (const std::string key : {"a", "b", "c", "d"})
    EXPECT_EQ(small.find(key).has_value(), key != "b") << key;
  EXPECT_EQ(small.measure().kernels, 3);
  EXPECT_EQ(small.measure().bytes, 3 * fs::file_size(entries().at(0)));
}

TEST_F(KernelsOnDisk, AreDeletedWithAbandonedDraftsButNoOtherFile) {
  cache.store("key", "value");
  write_file(folder / "0123456789abcdef.kernel.a1B2c3", "a draft");
  for (const char* name : {"notes.kernel", "0123456789abcdef.kernel.txt", "0123456789abcdef.kernel/inner"})
    write_file(folder / name, std::string(100, 'v'));
  cache.clear();
  EXPECT_EQ(entries().size(), 3);
  DiskCache(folder, 1).store("key", "value");
  EXPECT_EQ(entries().size(), 3);
}

TEST_F(KernelsOnDisk, EightProcessesFillOneEmptyFolderPastItsLimit) {
  const DiskCache small(folder, 100'000);
  const auto fill = [&] {
    int hits = 0;
    for (int entry = 0; entry < 200; ++entry) {
      const std::string value(5000 + entry, static_cast<char>(entry));
      small.store(std::to_string(entry), value);
      const std::optional<std::string> found = small.find(std::to_string(entry));
      if (found && found != value) return false;
      hits += found ? 1 : 0;
    }
    return hits > 0;
  };
  std::vector<ForkedCheck> children;
  children.reserve(8);
  for (int child = 0; child < 8; ++child) children.emplace_back(fill);
  for (const ForkedCheck& child : children) EXPECT_TRUE(child.holds());
  EXPECT_GT(small.measure().bytes, 0);
  EXPECT_LE(small.measure().bytes, 100'000);
  for (const fs::path& entry : entries()) EXPECT_EQ(entry.extension(), ".kernel");
}

TEST_F(KernelsOnDisk, GoWhereTheEnvironmentSays) {
  const auto stores_in = [](const fs::path& expected) {
    DiskCache::from_environment().store("key", "value");
    return DiskCache(expected).find("key").has_value();
  };
  const ScopedVariable no_choice("TILEWAVE_CACHE_DIR", "");
  const ScopedVariable no_caches("XDG_CACHE_HOME", nullptr);
  const ScopedVariable home("HOME", folder.c_str());
  EXPECT_TRUE(stores_in(folder / ".cache" / "tilewave"));
  const ScopedVariable caches("XDG_CACHE_HOME", folder.c_str());
  EXPECT_TRUE(stores_in(folder / "tilewave"));
  const ScopedVariable choice("TILEWAVE_CACHE_DIR", folder.c_str());
  EXPECT_TRUE(stores_in(folder));
}

}  // namespace
}  // namespace tilewave::test
