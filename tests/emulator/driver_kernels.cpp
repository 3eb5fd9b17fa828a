// The emulated driver's modules and launches.
#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <mutex>
#include <span>

#include "core/text.hpp"
#include "emulator/driver.hpp"
#include "emulator/grid.hpp"
#include "emulator/image.hpp"
#include "support/files.hpp"

namespace emulator {

using tilewave::text;
using tilewave::cuda::FunctionAttribute;

/// A module has one kernel, so this is the handle of both.
struct Module {
  void* library;
  const Gpu* gpu;
  void (*kernel)(const void* arguments) = nullptr;
  Machine* machine = nullptr;
  unsigned argument_bytes = 0;
  unsigned most_threads = 1024;
  unsigned cluster_size = 1;
  unsigned largest_cluster = 8;
  unsigned most_shared_bytes = 48 * 1024;
};

static Status run(Launch launch, const void* arguments) {
  static std::mutex one_at_a_time;
  const std::lock_guard lock(one_at_a_time);
  launch.arguments = arguments;
  try {
    run_grid(launch);
    return Status::success;
  } catch (const std::runtime_error& error) {
    return refuse(Status::launch_failed, error.what());
  }
}

// NOLINTBEGIN(readability-identifier-naming): the driver chose these names.

EMULATOR_API Status cuModuleLoadData(Module** module, const char* image) {
  if (current_gpu() == nullptr) return require_context();
  const std::string_view shared_object = shared_object_in(image);
  if (shared_object.empty())
    return refuse(Status::invalid_image, "the real NVRTC was loaded first; set LD_PRELOAD=libnvrtc.so.13");
  const tilewave::test::TemporaryDirectory directory;
  const std::filesystem::path path = directory.path() / "kernel.so";
  tilewave::test::write_file(path, shared_object);
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return refuse(Status::invalid_image, dlerror());
  *module = new Module{library, current_gpu()};
  return Status::success;
}

EMULATOR_API Status cuModuleUnload(Module* module) {
  dlclose(module->library);
  delete module;
  return Status::success;
}

EMULATOR_API Status cuModuleGetFunction(Module** function, Module* module, const char* name) {
  module->kernel =
      reinterpret_cast<void (*)(const void*)>(dlsym(module->library, text("emulated_", name).c_str()));
  if (module->kernel == nullptr) return refuse(Status::not_found, text("there is no kernel named ", name));
  module->machine = static_cast<Machine*>(dlsym(module->library, "emulated_machine"));
  module->argument_bytes = *static_cast<const unsigned*>(dlsym(module->library, "emulated_argument_bytes"));
  if (const void* bound = dlsym(module->library, "emulated_most_threads")) {
    module->most_threads = std::min(module->most_threads, *static_cast<const unsigned*>(bound));
  }
  if (const void* size = dlsym(module->library, "emulated_cluster_size"))
    module->cluster_size = *static_cast<const unsigned*>(size);
  *function = module;
  return Status::success;
}

EMULATOR_API Status cuFuncGetAttribute(int* value, FunctionAttribute attribute, const Module* function) {
  *value =
      attribute == FunctionAttribute::static_shared_bytes ? 0 : static_cast<int>(function->most_shared_bytes);
  return Status::success;
}

EMULATOR_API Status cuFuncSetAttribute(Module* function, FunctionAttribute attribute, int value) {
  if (attribute == FunctionAttribute::shared_percentage && value >= 0 && value <= 100) return Status::success;
  if (attribute == FunctionAttribute::large_clusters) {
    function->largest_cluster = value != 0 ? 16 : 8;
    return Status::success;
  }
  if (attribute != FunctionAttribute::dynamic_shared_bytes_limit ||
      value > function->gpu->shared_bytes_per_block) {
    return refuse(Status::invalid_value, "a kernel's attribute cannot have that value");
  }
  function->most_shared_bytes = value;
  return Status::success;
}

EMULATOR_API Status cuLaunchKernelEx(const tilewave::cuda::LaunchConfig* config, const Module* function,
                                     void** parameters, void** /*extras*/) {
  const auto [blocks, grid_y, grid_z] = config->grid;
  const auto [threads, block_y, block_z] = config->block;
  const unsigned shared_bytes = config->shared_bytes;
  if (config->attribute_count > 0 && function->gpu->architecture < 90)
    return refuse(Status::invalid_value, "a kernel can start early or in clusters only from sm_90 on");
  unsigned cluster_size = function->cluster_size;
  for (const auto& attribute : std::span(config->attributes, config->attribute_count)) {
    if (attribute.id == tilewave::cuda::LaunchAttribute::cluster_size) cluster_size = attribute.value[0];
  }
  if (current_gpu() != function->gpu)
    return refuse(Status::invalid_context, "the kernel's context is not current");
  if (blocks == 0 || blocks > std::numeric_limits<int>::max() || grid_y * grid_z * block_y * block_z != 1) {
    return refuse(Status::invalid_value, "the grid is empty, too large or not one-dimensional");
  }
  if (threads == 0 || threads > function->most_threads) {
    return refuse(Status::invalid_value, text("the kernel takes 1 to ", function->most_threads, " threads"));
  }
  if (shared_bytes > function->most_shared_bytes) {
    return refuse(Status::invalid_value,
                  text("the kernel takes up to ", function->most_shared_bytes, " shared bytes"));
  }
  if (cluster_size > function->largest_cluster || blocks % cluster_size != 0) {
    return refuse(Status::invalid_value, "the cluster is too large or does not divide the grid");
  }
  struct alignas(128) {
    unsigned char bytes[4096];
  } arguments;
  std::memcpy(arguments.bytes, parameters[0], function->argument_bytes);
  const Launch launch{function->kernel, function->machine, nullptr,     blocks,
                      threads,          shared_bytes,      cluster_size};
  return submit(config->stream, [launch, arguments] { return run(launch, arguments.bytes); });
}

// NOLINTEND(readability-identifier-naming)

}  // namespace emulator
