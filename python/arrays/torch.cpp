// PyTorch tensors, without linking to PyTorch.
#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "arrays/dlpack.hpp"
#include "arrays/framework.hpp"
#include "arrays/torch_flags.hpp"
#include "core/huge_pages.hpp"

namespace tilewave::python {
namespace {

/// None if any part of the path is missing.
nb::object optional_attribute(nb::object object, std::initializer_list<const char*> path) {
  for (const char* name : path) object = nb::getattr(object, name, nb::none());
  return object;
}

/// Null before PyTorch 2.10.
const DLPackExchangeAPI* exchange_api_of(nb::handle type) {
  const nb::object capsule = nb::getattr(type, "__dlpack_c_exchange_api__", nb::none());
  if (PyCapsule_IsValid(capsule.ptr(), "dlpack_exchange_api") == 0) return nullptr;
  const auto* api =
      static_cast<DLPackExchangeAPI*>(PyCapsule_GetPointer(capsule.ptr(), "dlpack_exchange_api"));
  const bool usable =
      api->header.version.major == DLPACK_MAJOR_VERSION && api->dltensor_from_py_object_no_sync != nullptr;
  return usable ? api : nullptr;
}

bool is_true(const nb::object& flag) { return flag.ptr() == Py_True; }

bool ask(nb::handle question, nb::handle tensor) {
  return is_true(checked(PyObject_CallOneArg(question.ptr(), tensor.ptr())));
}

constexpr const char* stand_in = "is a meta, fake or wrapped tensor, which has no memory of its own";

[[noreturn]] void divert(const Parameter& parameter, const char* reason) {
  const std::string message = text("tilewave.", parameter.operation, ": ", parameter.name, " ", reason);
  PyErr_SetString(needs_custom_op().ptr(), message.c_str());
  throw nb::python_error();
}

class Torch final : public Framework {
 public:
  Torch() {
    for (int code = 0; code < dtype_count; ++code) {
      dtypes_[code] = nb::getattr(torch_, name_of(static_cast<DType>(code)), nb::none());
    }
  }

  void describe(nb::handle tensor, const Parameter& parameter, Operand& operand) const override {
    if (has_gradient(tensor))
      divert(parameter, "requires grad or has a tangent, which would be lost here; detach() it");
    if (has_own_dispatch(tensor)) divert(parameter, stand_in);
    try {
      describe_memory(tensor, parameter, operand);
    } catch (const Error&) {
      if (is_true(tensor.attr("is_meta")) || (!is_wrapper_.is_none() && is_true(is_wrapper_(tensor))))
        divert(parameter, stand_in);
      throw;
    }
    // DLPack shows the stored values, which these two bits say are not the tensor's.
    const TorchFlags* flags = flags_for(tensor);
    if ((flags != nullptr ? flags->is_neg(tensor) : ask(is_neg_, tensor)) ||
        (is_complex(operand.view.dtype) && ask(is_conj_, tensor))) {
      operand = {.is_copy = true};
      describe_memory(tensor.attr("resolve_conj")().attr("resolve_neg")(), parameter, operand);
    }
  }

  // The exchange API can allocate too, but what it returns cannot be resized and ignores record_stream.
  void allocate(const Layout& layout, nb::handle /*like*/, Operand& result) const override {
    // A tracer or another dispatch mode would see a result appear from nowhere.
    if (is_watched()) divert({"torch", "the result"}, "cannot be made under a tracer or a dispatch mode");
    const nb::object request = request_for(layout);
    const nb::handle shortcut = allocation_shortcut(layout.device);
    nb::object tensor = shortcut.is_none() ? torch_.attr("empty_strided")(
                                                 request[0], request[1], nb::arg("dtype") = request[2],
                                                 nb::arg("device") = text(layout.device).c_str())
                                           : checked(PyObject_Call(shortcut.ptr(), request.ptr(), nullptr));
    describe_memory(tensor, {"torch", "the result"}, result);
    result.owner = std::move(tensor);
    if (layout.device.is_cpu())  // NumPy asks for them by itself.
      prefer_huge_pages(result.view.data, layout.element_count() * size_of(layout.dtype));
  }

  void finish_writing(nb::handle out, const Operand& operand) const override {
    if (operand.is_copy) {
      out.attr("copy_")(exchange_ != nullptr ? operand.owner : torch_.attr("from_dlpack")(operand.owner));
    } else {
      increment_version_(out);  // So that autograd notices if it had saved `out`.
    }
  }

  nb::object dtype_object(DType type) const override { return dtypes_[static_cast<int>(type)]; }

  std::optional<std::uint64_t> write_count(nb::handle tensor) const override {
    if (is_true(tensor.attr("is_inference")())) return std::nullopt;
    return nb::cast<std::uint64_t>(tensor.attr("_version"));
  }

  bool has_gradient(nb::handle tensor) const override {
    const TorchFlags* flags = flags_for(tensor);
    const bool requires_grad =
        flags != nullptr ? flags->requires_grad(tensor) : is_true(nb::getattr(tensor, requires_grad_));
    if (requires_grad && is_true(is_grad_enabled_())) return true;
    // Asking for a tangent takes a microsecond, so that is left until forward mode has been entered.
    PyObject* level = PyDict_GetItemWithError(forward_ad_names_.ptr(), current_level_.ptr());
    if (level != nullptr && PyLong_AsLong(level) < 0) return false;
    return !forward_ad_.attr("unpack_dual")(tensor).attr("tangent").is_none();
  }

  void* stream(Device device) const override {
    if (exchange_ == nullptr) {
      return PyLong_AsVoidPtr(
          torch_.attr("cuda").attr("current_stream")(device.index).attr("cuda_stream").ptr());
    }
    void* current = nullptr;
    if (exchange_->current_work_stream(kDLCUDA, device.index, &current) != 0) throw nb::python_error();
    return current;
  }

 private:
  /// Null where Python has to be asked. They are looked for when the first plain tensor comes.
  const TorchFlags* flags_for(nb::handle tensor) const {
    if (!tensor.type().is(tensor_type_)) return nullptr;
    if (!std::exchange(has_sought_flags_, true)) flags_ = TorchFlags::find(torch_, tensor);
    return flags_ ? &*flags_ : nullptr;
  }

  bool is_watched() const {
    if (flags_) return flags_->is_watched();
    return std::ranges::any_of(watchers_, [](const nb::object& watcher) {
      return !watcher.is_none() && PyObject_IsTrue(watcher().ptr()) == 1;
    });
  }

  /// The shape, strides and dtype of a new tensor. Programs mostly repeat the last.
  nb::object request_for(const Layout& layout) const {
    if (last_request_.is_valid() && layout == last_layout_) return last_request_;
    nb::object request =
        nb::make_tuple(tuple_of(layout.shape), tuple_of(layout.byte_strides, size_of(layout.dtype)),
                       dtypes_[static_cast<int>(layout.dtype)]);
    last_layout_ = layout;
    last_request_ = request;
    return request;
  }

  /// As have the fake tensors of torch.compile, and other subclasses whose memory is not their value.
  bool has_own_dispatch(nb::handle tensor) const {
    const nb::handle type = tensor.type();
    return !type.is(tensor_type_) && !nb::getattr(type, dispatch_).is(nb::getattr(tensor_type_, dispatch_));
  }

  void describe_memory(nb::handle tensor, const Parameter& parameter, Operand& operand) const {
    try {
      if (exchange_ == nullptr) {
        describe_capsule(torch_.attr("to_dlpack")(tensor), parameter, operand);
        return;
      }
      DLTensor described;
      if (exchange_->dltensor_from_py_object_no_sync(tensor.ptr(), &described) != 0) throw nb::python_error();
      describe_tensor(described, parameter, operand.view);
      operand.owner = nb::borrow(tensor);
    } catch (const nb::python_error& error) {
      const std::string reason = str_of(error.value());
      const auto property = [&](const char* name) { return str_of(tensor.attr(name)); };
      parameter.refuse(ErrorKind::type, "is a ", property("layout"), " tensor of ", property("dtype"), " on ",
                       property("device"),
                       ", whose memory cannot be used: ", reason.substr(0, reason.find('\n')));
    }
  }

  /// The allocator that PyTorch's compiled code calls, at under half the cost of torch.empty_strided. It is
  /// private, so it may be missing, and it serves only the current GPU. None where it cannot be used.
  nb::handle allocation_shortcut(Device device) const {
    if (device.is_cpu()) return empty_on_cpu_;
    static const bool is_only_gpu = devices().size() == 2;
    const bool is_current =
        is_only_gpu || (!current_gpu_.is_none() && nb::cast<int>(current_gpu_()) == device.index);
    return is_current ? nb::handle(empty_on_gpu_) : nb::handle(Py_None);
  }

  nb::object torch_ = nb::module_::import_("torch");
  nb::object tensor_type_ = torch_.attr("Tensor");
  const DLPackExchangeAPI* exchange_ = exchange_api_of(tensor_type_);
  nb::object forward_ad_ = nb::module_::import_("torch.autograd.forward_ad");
  nb::object forward_ad_names_ = forward_ad_.attr("__dict__");
  nb::object current_level_ = checked(PyUnicode_InternFromString("_current_level"));
  nb::object dispatch_ = checked(PyUnicode_InternFromString("__torch_dispatch__"));
  std::array<nb::object, 2> watchers_{optional_attribute(torch_, {"_C", "_len_torch_dispatch_stack"}),
                                      optional_attribute(torch_, {"_C", "_is_tracing"})};
  nb::object is_wrapper_ = optional_attribute(torch_, {"_C", "_functorch", "is_functorch_wrapped_tensor"});
  nb::object requires_grad_ = checked(PyUnicode_InternFromString("requires_grad"));
  nb::object is_grad_enabled_ = torch_.attr("is_grad_enabled");
  nb::object is_conj_ = tensor_type_.attr("is_conj");
  nb::object is_neg_ = tensor_type_.attr("is_neg");
  nb::object increment_version_ = torch_.attr("autograd").attr("graph").attr("increment_version");
  nb::object empty_on_cpu_ = optional_attribute(torch_, {"_C", "_dynamo", "guards", "_empty_strided_cpu"});
  nb::object empty_on_gpu_ = optional_attribute(torch_, {"_C", "_dynamo", "guards", "_empty_strided_cuda"});
  nb::object current_gpu_ = optional_attribute(torch_, {"_C", "_cuda_getDevice"});
  std::array<nb::object, dtype_count> dtypes_;
  mutable bool has_sought_flags_ = false;
  mutable std::optional<TorchFlags> flags_;
  mutable Layout last_layout_;
  mutable nb::object last_request_;
};

}  // namespace

const Framework* make_torch_framework() { return new Torch; }

}  // namespace tilewave::python
