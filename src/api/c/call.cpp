#include "api/c/call.hpp"

#include <algorithm>
#include <utility>

#include "core/layout.hpp"

namespace tilewave::c {
namespace {

static_assert(TILEWAVE_MAX_RANK == max_rank && TILEWAVE_COMPLEX128 + 1 == dtype_count);

tilewave_device to_c(Device device) { return {static_cast<std::int32_t>(device.kind), device.index}; }

}  // namespace

Dims Call::dims(const std::int64_t* values, std::int32_t count, const char* name) const {
  if (count < 0 || count > max_rank) refuse(name, " has ", count, " axes, which is not from 0 to ", max_rank);
  return {values, values + list(values, count, name).size()};
}

std::optional<Dims> Call::optional_axes(const std::int64_t* axes, std::int32_t count) const {
  return axes == nullptr && count == 0 ? std::nullopt : std::optional(dims(axes, count, "axes"));
}

DType Call::dtype(tilewave_dtype code, const char* name) const {
  if (code < 0 || code >= dtype_count)
    fail(ErrorKind::type, operation_, name, " has the unknown type ", code);
  return static_cast<DType>(code);
}

Device Call::device(tilewave_device device, const char* name) const {
  if (device.kind == TILEWAVE_CPU && device.index == 0) return Device::cpu();
  if (device.kind == TILEWAVE_CUDA && device.index >= 0) return Device::cuda(device.index);
  refuse(name, " is on no device: its kind is ", device.kind, " and its index ", device.index);
}

View Call::read(const tilewave_tensor* tensor, const char* name, std::vector<Slot>& slots) const {
  const tilewave_tensor& given = required(tensor, name);
  const View view{{dtype(given.dtype, name), dims(given.shape, given.rank, name),
                   dims(given.byte_strides, given.rank, name), device(given.device, name)},
                  given.data};
  check_layout(operation_, name, view);
  const bool has_elements = view.element_count() > 0;
  if (purpose_ == Purpose::run && has_elements && view.data == nullptr) refuse(name, "'s data is null");
  if (purpose_ == Purpose::plan) slots.push_back({name, has_elements});
  return view;
}

std::optional<ConstView> Call::optional_input(const tilewave_tensor* tensor, const char* name) {
  return tensor == nullptr ? std::nullopt : std::optional(input(tensor, name));
}

Context Call::context(const tilewave_context* context) {
  const auto [stream, allocator] = or_zeroed(context);
  if (allocator == nullptr) return {stream};
  if (allocator->allocate == nullptr || allocator->deallocate == nullptr)
    refuse("the allocator needs both allocate and deallocate");
  allocator_ = *allocator;
  return {stream, this};
}

void* Call::allocate(std::size_t bytes, Device device, void* stream) {
  void* memory = allocator_.allocate(allocator_.user, bytes, to_c(device), stream);
  if (memory == nullptr)
    fail(ErrorKind::memory, operation_, "the allocator has no ", bytes, " bytes on ", device);
  if (reinterpret_cast<std::uintptr_t>(memory) % 64 != 0) {
    deallocate(memory, bytes, device, stream);
    refuse("the allocator returned ", memory, ", which is not aligned to 64 bytes");
  }
  return memory;
}

void Call::deallocate(void* memory, std::size_t bytes, Device device, void* stream) noexcept {
  allocator_.deallocate(allocator_.user, memory, bytes, to_c(device), stream);
}

void Call::describe(const Layout& layout, tilewave_tensor* tensor, const char* name) const {
  required(tensor, name) = {nullptr, static_cast<tilewave_dtype>(layout.dtype), to_c(layout.device),
                            layout.rank()};
  std::ranges::copy(layout.shape, tensor->shape);
  std::ranges::copy(layout.byte_strides, tensor->byte_strides);
}

void Call::hand_over(std::string description, Run run, tilewave_plan** plan) {
  required(plan, "plan");
  *plan = new tilewave_plan{operation_, std::move(description), std::move(inputs_), std::move(outputs_),
                            std::move(run)};
}

}  // namespace tilewave::c
