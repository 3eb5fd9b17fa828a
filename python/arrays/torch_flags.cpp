#include "arrays/torch_flags.hpp"

#include <dlfcn.h>

#include <string>

namespace tilewave::python {

std::optional<TorchFlags> TorchFlags::find(nb::handle torch, nb::handle tensor) {
  // A symbol's name does not say what it returns, so only versions that the tests have run on are trusted.
  const std::string version = str_of(torch.attr("__version__"));
  if (!version.starts_with("2.11.") && !version.starts_with("2.16.")) return std::nullopt;
  const nb::object address = nb::getattr(tensor, "_cdata", nb::none());
  if (!PyLong_Check(address.ptr()) || PyLong_AsVoidPtr(address.ptr()) != *payload_of(tensor))
    return std::nullopt;
  const nb::object path = nb::getattr(torch.attr("_C"), "__file__", nb::none());
  void* library = dlopen(str_of(path).c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return std::nullopt;

  const auto load = [&]<class Function>(Function& function, const char* symbol) {
    function = reinterpret_cast<Function>(dlsym(library, symbol));
    return function != nullptr;
  };
  TorchFlags flags;
  const bool is_whole = load(flags.requires_grad_, "_ZNK3c1010TensorImpl13requires_gradEv") &&
                        load(flags.is_neg_, "_ZN2at6native6is_negERKNS_6TensorE") &&
                        load(flags.dispatch_modes_, "_ZN3c104impl20TorchDispatchModeTLS9stack_lenEv") &&
                        load(flags.tracing_state_, "_ZN5torch3jit6tracer15getTracingStateEv");
  return is_whole ? std::optional(flags) : std::nullopt;
}

}  // namespace tilewave::python
