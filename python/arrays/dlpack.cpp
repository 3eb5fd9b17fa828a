#include "arrays/dlpack.hpp"

#include <array>
#include <type_traits>

#include "arrays/array.hpp"

namespace tilewave::python {
namespace {

template <class Managed>
constexpr const char* capsule_name =
    std::is_same_v<Managed, DLManagedTensor> ? "dltensor" : "dltensor_versioned";

/// Null if `capsule` holds something else, or has been consumed.
template <class Managed>
Managed* tensor_in(PyObject* capsule) {
  if (PyCapsule_IsValid(capsule, capsule_name<Managed>) == 0) return nullptr;
  return static_cast<Managed*>(PyCapsule_GetPointer(capsule, capsule_name<Managed>));
}

constexpr DLDataTypeCode type_code_of(DType type) {
  if (type == DType::boolean) return kDLBool;
  if (type == DType::float8_e4m3fn) return kDLFloat8_e4m3fn;
  if (type == DType::float8_e5m2) return kDLFloat8_e5m2;
  if (type == DType::bfloat16) return kDLBfloat;
  if (is_integer(type)) return is_signed_integer(type) ? kDLInt : kDLUInt;
  return is_complex(type) ? kDLComplex : kDLFloat;
}

constexpr DLDataType dlpack_type_of(DType type) {
  return {static_cast<std::uint8_t>(type_code_of(type)), static_cast<std::uint8_t>(8 * size_of(type)), 1};
}

DType dtype_behind(DLDataType type, const Parameter& parameter) {
  static constexpr auto known = [] {
    std::array<DLDataType, dtype_count> all{};
    for (int code = 0; code < dtype_count; ++code) all[code] = dlpack_type_of(static_cast<DType>(code));
    return all;
  }();
  // The commonest types come last in DType.
  for (int code = dtype_count - 1; code >= 0 && type.lanes == 1; --code) {
    if (known[code].code == type.code && known[code].bits == type.bits) return static_cast<DType>(code);
  }
  parameter.refuse(ErrorKind::type, "has an unsupported dtype (DLPack type code ", int{type.code}, " with ",
                   type.lanes * type.bits, " bits)");
}

Device device_behind(DLDevice device, const Parameter& parameter) {
  if (device.device_type == kDLCPU || device.device_type == kDLCUDAHost) return Device::cpu();
  if (device.device_type == kDLCUDA || device.device_type == kDLCUDAManaged)
    return Device::cuda(device.device_id);
  parameter.refuse(ErrorKind::type, "is on neither the CPU nor a CUDA GPU (its DLPack device type is ",
                   static_cast<int>(device.device_type), ")");
}

/// A tensor handed to a consumer, which may free it on any thread without the GIL.
template <class Managed>
struct Export {
  Managed managed;
  Dims shape;
  Dims strides;
  std::shared_ptr<const void> memory;
};

/// `header` lacks its deleter, and the shape and strides, which need a place to live.
template <class Managed>
nb::object capsule_of(Managed header, const View& view, std::shared_ptr<const void> memory) {
  auto owned = std::make_unique<Export<Managed>>(header, view.shape, view.byte_strides, std::move(memory));
  for (std::int64_t& stride : owned->strides) stride /= size_of(view.dtype);
  owned->managed.dl_tensor.shape = owned->shape.begin();
  owned->managed.dl_tensor.strides = owned->strides.begin();
  owned->managed.deleter = [](Managed* self) { delete static_cast<Export<Managed>*>(self->manager_ctx); };
  nb::object capsule = checked(PyCapsule_New(&owned->managed, capsule_name<Managed>, [](PyObject* self) {
    if (auto* unconsumed = tensor_in<Managed>(self)) unconsumed->deleter(unconsumed);
  }));
  Export<Managed>* released = owned.release();
  released->managed.manager_ctx = released;
  return capsule;
}

/// DLPack cannot allocate, so results are made as Arrays and offered to the producer's array namespace.
class Producer final : public Framework {
 public:
  void describe(nb::handle array, const Parameter& parameter, Operand& operand) const override {
    describe_producer(array, parameter, operand);
  }

  void allocate(const Layout& layout, nb::handle /*like*/, Operand& result) const override {
    allocate_array(layout, result);
  }

  nb::object deliver(Operand& result, nb::handle like) const override {
    if (!nb::hasattr(like, "__array_namespace__")) return std::move(result.owner);
    return like.attr("__array_namespace__")().attr("from_dlpack")(result.owner);
  }

  bool is_stream_ordered() const override { return false; }
};

}  // namespace

const Framework& dlpack_framework() {
  static const Producer framework;
  return framework;
}

void describe_tensor(const DLTensor& tensor, const Parameter& parameter, View& view) {
  parameter.check_rank(tensor.ndim);
  view.dtype = dtype_behind(tensor.dtype, parameter);
  view.device = device_behind(tensor.device, parameter);
  view.data = static_cast<std::byte*>(tensor.data) + tensor.byte_offset;
  const std::uint64_t element_size = size_of(view.dtype);
  for (int axis = 0; axis < tensor.ndim; ++axis) {
    view.shape.push_back(tensor.shape[axis]);
    if (tensor.strides == nullptr) continue;
    // The product wraps, which restores a negative stride that its producer divided as an unsigned number.
    view.byte_strides.push_back(static_cast<std::int64_t>(tensor.strides[axis] * element_size));
  }
  if (tensor.strides == nullptr) view.byte_strides = Layout::contiguous(view.dtype, view.shape).byte_strides;
  if (tensor.data == nullptr && view.element_count() > 0) {
    parameter.refuse(ErrorKind::type, "has no memory of its own");
  }
}

void describe_capsule(nb::object capsule, const Parameter& parameter, Operand& operand) {
  operand.owner = std::move(capsule);
  if (const auto* legacy = tensor_in<DLManagedTensor>(operand.owner.ptr())) {
    describe_tensor(legacy->dl_tensor, parameter, operand.view);
    return;
  }
  const auto* managed = tensor_in<DLManagedTensorVersioned>(operand.owner.ptr());
  if (managed == nullptr || managed->version.major != DLPACK_MAJOR_VERSION) {
    parameter.refuse(ErrorKind::type, "exported something other than a capsule of DLPack 0 or 1");
  }
  describe_tensor(managed->dl_tensor, parameter, operand.view);
  // Writing to a producer's copy would never reach the array.
  operand.read_only = (managed->flags & (DLPACK_FLAG_BITMASK_READ_ONLY | DLPACK_FLAG_BITMASK_IS_COPIED)) != 0;
}

void describe_producer(nb::handle array, const Parameter& parameter, Operand& operand) {
  const nb::object method = array.attr("__dlpack__");
  nb::object capsule;
  try {
    capsule = method(nb::arg("max_version") = nb::make_tuple(DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION));
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_TypeError)) throw;
    capsule = method();  // The protocol's way to meet a producer from before DLPack 1.
  }
  describe_capsule(std::move(capsule), parameter, operand);
}

DLDevice dlpack_device_of(Device device) { return {device.is_cpu() ? kDLCPU : kDLCUDA, device.index}; }

nb::object export_capsule(const View& view, std::shared_ptr<const void> memory, bool versioned,
                          bool is_copy) {
  const DLTensor tensor{.data = view.data,
                        .device = dlpack_device_of(view.device),
                        .ndim = view.rank(),
                        .dtype = dlpack_type_of(view.dtype)};
  if (!versioned) return capsule_of(DLManagedTensor{.dl_tensor = tensor}, view, std::move(memory));
  const DLManagedTensorVersioned header{.version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION},
                                        .flags = is_copy ? DLPACK_FLAG_BITMASK_IS_COPIED : 0,
                                        .dl_tensor = tensor};
  return capsule_of(header, view, std::move(memory));
}

}  // namespace tilewave::python
