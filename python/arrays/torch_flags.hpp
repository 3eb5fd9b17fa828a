// PyTorch's answers to what every call must ask. Through Python they take a tenth of a small call on a GPU.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "arrays/framework.hpp"

namespace tilewave::python {

/// Calls functions that PyTorch's libraries export. Each tensor must be exactly a torch.Tensor.
class TorchFlags {
 public:
  /// None if this PyTorch is untested, lacks one of the functions, or lays `tensor` out in another way.
  static std::optional<TorchFlags> find(nb::handle torch, nb::handle tensor);

  bool requires_grad(nb::handle tensor) const { return requires_grad_(*payload_of(tensor)); }
  bool is_neg(nb::handle tensor) const { return is_neg_(payload_of(tensor)); }
  /// Whether a tracer or a dispatch mode is active.
  bool is_watched() const { return dispatch_modes_() > 0 || tracing_state_() != nullptr; }

 private:
  /// The at::Tensor after the object's header, which is one pointer to a c10::TensorImpl.
  static void* const* payload_of(nb::handle tensor) {
    return reinterpret_cast<void* const*>(tensor.ptr() + 1);
  }

  bool (*requires_grad_)(const void* implementation) = nullptr;
  bool (*is_neg_)(void* const* tensor) = nullptr;
  std::int64_t (*dispatch_modes_)() = nullptr;
  const std::shared_ptr<void>& (*tracing_state_)() = nullptr;
};

}  // namespace tilewave::python
