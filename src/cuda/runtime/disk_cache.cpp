#include "cuda/runtime/disk_cache.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <iomanip>
#include <system_error>
#include <vector>

#include "core/text.hpp"

namespace tilewave::cuda {
namespace {

// An entry is the checksum of its value, its key, a zero byte, and the value. As the whole key is compared,
// the hashes need only catch accidents.
constexpr int hash_digits = 16;
constexpr std::string_view entry_suffix = ".kernel";
constexpr std::string_view draft_suffix = ".XXXXXX";

/// FNV-1a, in hexadecimal.
std::string hash_of(std::string_view bytes) {
  std::uint64_t hash = 0xCBF29CE484222325;
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001B3;
  return text(std::hex, std::setfill('0'), std::setw(hash_digits), hash);
}

/// Nothing unless only this user can have written the file, since its contents will be run.
std::string read_own_file(const std::filesystem::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return {};
  std::string contents;
  struct stat status{};
  if (fstat(file, &status) == 0 && status.st_uid == geteuid() &&
      (status.st_mode & (S_IWGRP | S_IWOTH)) == 0 && status.st_size <= DiskCache::usual_limit) {
    contents.resize(status.st_size);
    if (read(file, contents.data(), contents.size()) != status.st_size) contents.clear();
  }
  close(file);
  return contents;
}

/// Readers see the old file or the whole new one, never a part.
bool publish(const std::filesystem::path& path, std::string_view contents) {
  std::string draft = text(path.string(), draft_suffix);
  const int file = mkostemp(draft.data(), O_CLOEXEC);
  if (file < 0) return false;
  const bool written = write(file, contents.data(), contents.size()) == std::ssize(contents);
  if (close(file) == 0 && written && std::rename(draft.c_str(), path.c_str()) == 0) return true;
  unlink(draft.c_str());
  return false;
}

void make_private_directories(const std::filesystem::path& directory) {
  std::filesystem::path prefix;
  for (const std::filesystem::path& part : directory) mkdir((prefix /= part).c_str(), S_IRWXU);
}

/// An entry, or a draft of one, which a killed process may have left behind.
bool is_entry_name(std::string_view name) {
  if (name.find_first_not_of("0123456789abcdef") != hash_digits) return false;
  name.remove_prefix(hash_digits);
  if (!name.starts_with(entry_suffix)) return false;
  name.remove_prefix(entry_suffix.size());
  return name.empty() || (name.size() == draft_suffix.size() && name[0] == '.');
}

struct EntryFile {
  std::string path;
  std::int64_t bytes;
  std::pair<std::int64_t, std::int64_t> last_used;
};

/// This user's own.
std::vector<EntryFile> list_entries(const std::filesystem::path& directory) {
  std::vector<EntryFile> entries;
  std::error_code error;
  for (std::filesystem::directory_iterator file(directory, error), end; file != end; file.increment(error)) {
    const std::filesystem::path& path = file->path();
    struct stat status{};
    if (is_entry_name(path.filename().native()) && lstat(path.c_str(), &status) == 0 &&
        S_ISREG(status.st_mode) && status.st_uid == geteuid()) {
      entries.push_back({path, status.st_size, {status.st_mtim.tv_sec, status.st_mtim.tv_nsec}});
    }
  }
  return entries;
}

std::int64_t bytes_in(const std::vector<EntryFile>& entries) {
  std::int64_t bytes = 0;
  for (const EntryFile& entry : entries) bytes += entry.bytes;
  return bytes;
}

/// Another process may have been quicker.
bool erase(const EntryFile& entry) { return unlink(entry.path.c_str()) == 0 || errno == ENOENT; }

std::filesystem::path path_in(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr ? value : "";
}

}  // namespace

DiskCache DiskCache::from_environment() {
  if (const auto chosen = path_in("TILEWAVE_CACHE_DIR"); !chosen.empty()) return DiskCache(chosen);
  if (const auto caches = path_in("XDG_CACHE_HOME"); caches.is_absolute())
    return DiskCache(caches / "tilewave");
  if (const auto home = path_in("HOME"); home.is_absolute()) return DiskCache(home / ".cache" / "tilewave");
  return DiskCache("");
}

std::filesystem::path DiskCache::path_of(std::string_view key) const {
  return directory_ / text(hash_of(key), entry_suffix);
}

std::optional<std::string> DiskCache::find(std::string_view key) const {
  if (directory_.empty()) return std::nullopt;
  const std::string entry = read_own_file(path_of(key));
  const std::size_t value_start = hash_digits + key.size() + 1;
  if (entry.size() < value_start) return std::nullopt;
  std::string value = entry.substr(value_start);
  if (!entry.starts_with(text(hash_of(value), key, '\0'))) return std::nullopt;
  // Many file systems keep no time of access, so the time of change stands for the last use.
  utimensat(AT_FDCWD, path_of(key).c_str(), nullptr, 0);
  return value;
}

void DiskCache::store(std::string_view key, std::string_view value) const {
  if (directory_.empty()) return;
  make_private_directories(directory_);
  if (!publish(path_of(key), text(hash_of(value), key, '\0', value)) && logging()) {
    log_line(text("cannot write to the kernel cache in ", directory_, ": ",
                  std::generic_category().message(errno)));
  }
  trim();
}

void DiskCache::trim() const {
  std::vector<EntryFile> entries = list_entries(directory_);
  std::int64_t bytes = bytes_in(entries);
  if (bytes <= most_bytes_) return;
  std::ranges::sort(entries, {}, &EntryFile::last_used);
  for (const EntryFile& entry : entries) {
    if (bytes > most_bytes_ && erase(entry)) bytes -= entry.bytes;
  }
}

KernelCache DiskCache::measure() const {
  const std::vector<EntryFile> entries = list_entries(directory_);
  return {directory_, std::ssize(entries), bytes_in(entries), most_bytes_};
}

void DiskCache::clear() const {
  for (const EntryFile& entry : list_entries(directory_)) {
    if (erase(entry)) continue;
    const std::string reason = std::generic_category().message(errno);
    fail(ErrorKind::device, "clear_kernel_cache", "cannot delete ", entry.path, ": ", reason);
  }
}

}  // namespace tilewave::cuda
