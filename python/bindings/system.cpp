// What the `tilewave` command reports about the machine and the kernel cache.
#include "tilewave/system.hpp"

#include <nanobind/stl/string.h>

#include "arrays/gil.hpp"
#include "bindings/families.hpp"
#include "tilewave/kernel_cache.hpp"

namespace tilewave::python {
namespace {

using namespace nb::literals;

/// Starting the driver can take a second, and so can a folder on a network.
template <auto Function>
auto without_gil() {
  const WithoutGil released;
  return Function();
}

/// As os.fsdecode does, since a path need not be UTF-8.
nb::object decoded(const std::string& path) { return checked(PyUnicode_DecodeFSDefault(path.c_str())); }

template <class... Fields>
nb::object record(Fields... fields) {
  return nb::module_::import_("types").attr("SimpleNamespace")(std::move(fields)...);
}

nb::list describe_gpus() {
  nb::list records;
  for (const GpuInfo& gpu : without_gil<gpu_info>()) {
    records.append(record("device"_a = text(gpu.device), "name"_a = gpu.name,
                          "architecture"_a = gpu.architecture, "multiprocessors"_a = gpu.multiprocessors,
                          "memory_bytes"_a = gpu.memory_bytes));
  }
  return records;
}

nb::object describe_nvrtc() {
  const NvrtcInfo found = without_gil<nvrtc_info>();
  return record("major"_a = found.major, "minor"_a = found.minor, "path"_a = decoded(found.path));
}

nb::object describe_kernel_cache() {
  const KernelCache cache = without_gil<kernel_cache>();
  return record("folder"_a = decoded(cache.folder), "kernels"_a = cache.kernels, "bytes"_a = cache.bytes,
                "most_bytes"_a = cache.most_bytes);
}

}  // namespace

void bind_system(nb::module_& module) {
  module.def("instruction_set", instruction_set, "The widest instruction set that CPU operations use.");
  module.def("gpu_info", describe_gpus, "Every GPU. If there is none, a RuntimeError says why.");
  module.def("nvrtc_info", describe_nvrtc,
             "The compiler of GPU kernels. If there is none, a RuntimeError says how to get it.");
  module.def("clear_plan_cache", without_gil<clear_plan_cache>,
             "Free the plans, tables and GPU kernels that are cached in memory. CUDA graphs keep their own.");
  module.def("kernel_cache", describe_kernel_cache, "The folder of compiled GPU kernels, and what it holds.");
  module.def("clear_kernel_cache", without_gil<clear_kernel_cache>,
             "Delete the compiled GPU kernels on disk. A RuntimeError says why one could not be deleted.");
}

}  // namespace tilewave::python
