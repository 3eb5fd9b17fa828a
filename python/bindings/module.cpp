#include <nanobind/stl/string.h>

#include "arrays/gil.hpp"
#include "arrays/numpy.hpp"
#include "bindings/families.hpp"
#include "bindings/function.hpp"
#include "cuda/runtime/compiler.hpp"

namespace tilewave::python {
namespace {

nb::list device_names() {
  const std::vector<Device> found = [] {
    const WithoutGil released;  // Starting the driver can take a second.
    return devices();
  }();
  nb::list names;
  for (const Device device : found) names.append(text(device));
  return names;
}

nb::object limit_threads(const Arguments& arguments) {
  const std::int64_t count = arguments.integer(0);
  set_num_threads(static_cast<int>(std::clamp<std::int64_t>(count, INT_MIN, INT_MAX)));
  return nb::none();
}

void bind_module(nb::module_& module) {
  // Frameworks and dtypes are kept for the life of the process on purpose.
  nb::set_leak_warnings(false);
  nb::register_exception_translator([](const std::exception_ptr& exception, void* /*payload*/) {
    try {
      std::rethrow_exception(exception);
    } catch (const Error&) {
      set_python_error();
    }
  });
  load_numpy();

  module.attr("__version__") = TILEWAVE_VERSION;
  module.def("devices", device_names, "'cpu', then a name such as 'cuda:0' for every GPU.");
  module.def("get_num_threads", num_threads, "The most threads that an operation on the CPU uses.");
  define<limit_threads>(module, "set_num_threads(n)",
                        "Limit the threads of operations on the CPU.\n\n"
                        "The default is TILEWAVE_NUM_THREADS, or else the number of usable cores.");
  module.def("add_nvrtc_directory", [](const nb::bytes& path) { cuda::add_nvrtc_directory(path.c_str()); });
  bind_system(module);
  bind_plans(module);
  bind_array(module);
  bind_elementwise(module);
  bind_fft(module);
  bind_matmul(module);
  bind_attention(module);
  bind_signal(module);
  bind_traced(module);
  bind_fuse(module);
  bind_custom_ops(module);
}

}  // namespace
}  // namespace tilewave::python

NB_MODULE(_core, module) { tilewave::python::bind_module(module); }
