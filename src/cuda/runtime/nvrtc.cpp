#include "cuda/runtime/nvrtc.hpp"

#include <sys/stat.h>

#include <array>
#include <cstdlib>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "core/cache.hpp"
#include "core/lasting.hpp"
#include "cuda/runtime/compiler.hpp"
#include "cuda/runtime/driver.hpp"

namespace tilewave::cuda {
namespace {

constexpr int open_mode = RTLD_LAZY | RTLD_LOCAL;

std::vector<std::string>& added_directories() {
  return lasting([] { return std::vector<std::string>(); });
}

std::vector<std::string> directories_to_search() {
  const std::lock_guard lock(cache_mutex());
  std::vector<std::string> directories = added_directories();
  const std::array<const char*, 3> toolkits{std::getenv("CUDA_HOME"), std::getenv("CUDA_PATH"),
                                            "/usr/local/cuda"};
  for (const char* toolkit : toolkits) {
    if (toolkit == nullptr || *toolkit == '\0') continue;
    for (const char* folder : {"/lib64", "/lib"}) directories.push_back(text(toolkit, folder));
  }
  return directories;
}

/// One that is already loaded, then one on the loader's path, then one in a known directory.
void* open_any(std::span<const int> majors) {
  const auto open = [&](const std::string& prefix, int mode) -> void* {
    for (const int major : majors) {
      if (void* library = dlopen(text(prefix, "libnvrtc.so.", major).c_str(), mode)) return library;
    }
    return nullptr;
  };
  for (const int mode : {open_mode | RTLD_NOLOAD, open_mode}) {
    if (void* library = open("", mode)) return library;
  }
  for (const std::string& directory : directories_to_search()) {
    if (void* library = open(directory + '/', open_mode)) return library;
  }
  return nullptr;
}

void* open_library() {
  // A driver loads no code from a later major version, so it is given the later NVRTC only as a last resort.
  const bool older_driver = driver_major_version() == 12;
  void* library = older_driver ? open_any(std::array{12}) : nullptr;
  if (library == nullptr) library = open_any(std::array{13, 12});
  if (library != nullptr) return library;
  throw Error(
      ErrorKind::device,
      text("tilewave: GPU kernels are compiled by NVRTC (libnvrtc.so.13 or .12), which is missing. Run "
           "`pip install ",
           older_driver ? "nvidia-cuda-nvrtc-cu12" : "nvidia-cuda-nvrtc",
           "`, or set CUDA_HOME to a CUDA toolkit. The loader's path and these were searched: ",
           join(directories_to_search(), ", ")));
}

Nvrtc open_nvrtc() {
  Nvrtc api{open_library()};
  api.version(&api.major, &api.minor);
  api.identity = text("NVRTC ", api.major, '.', api.minor);

  Dl_info found{};
  struct stat file{};
  if (dladdr(dlsym(api.library, api.version.name()), &found) != 0 && stat(found.dli_fname, &file) == 0) {
    // The version leaves out the patch level, which the file's size and age stand in for.
    api.identity += text(' ', file.st_size, ' ', file.st_mtime);
    // NVRTC opens its builtins by bare name, which finds them off the loader's path only if they are loaded.
    api.path = found.dli_fname;
    const std::string directory = api.path.substr(0, api.path.rfind('/') + 1);
    dlopen(text(directory, "libnvrtc-builtins.so.", api.major, '.', api.minor).c_str(), open_mode);
  }
  return api;
}

}  // namespace

void add_nvrtc_directory(std::string directory) {
  const std::lock_guard lock(cache_mutex());
  if (!directory.empty()) added_directories().push_back(std::move(directory));
}

const Nvrtc& nvrtc() {
  return lasting([] { return open_nvrtc(); });
}

}  // namespace tilewave::cuda
