#include "arrays/call.hpp"

#include <algorithm>

#include "arrays/numpy.hpp"
#include "tilewave/buffer.hpp"

namespace tilewave::python {

const View& Call::input(nb::handle object, std::string_view name) {
  Operand& operand = inputs_.add();
  const Framework& framework = framework_of(object);
  framework.describe(object, {operation_, name}, operand);
  // Beside an array on a GPU, one on the host can only be a number.
  const bool outranks = leading_device_.is_cpu() && !operand.view.device.is_cpu();
  if (leader_ == nullptr || leader_ == &numpy_framework() || outranks) {
    leader_ = &framework;
    leading_input_ = object;
    leading_device_ = operand.view.device;
  }
  admit(framework, operand.view.device);
  return operand.view;
}

const View& Call::allocate(const Layout& layout) {
  if (leader_ == nullptr) leader_ = &numpy_framework();
  if (layout.device != leading_device_) {
    fail(ErrorKind::value, operation_, "the inputs are on both ", leading_device_, " and ", layout.device);
  }
  Result& result = results_.add();
  leader_->allocate(layout, leading_input_, result);
  return result.view;
}

const View& Call::write_to(nb::handle out) {
  const Parameter parameter{operation_, "out"};
  const Framework& framework = framework_of(out);
  if (&framework == &numpy_framework() && !is_numpy_array(out)) {
    parameter.refuse(ErrorKind::type, "must be an array, but is a ", type_name_of(out));
  }
  Result& result = results_.add();
  result.out = out;
  result.out_framework = &framework;
  framework.describe(out, parameter, result);
  if (result.read_only) parameter.refuse(ErrorKind::value, "is a read-only ", type_name_of(out));
  if (leader_ == nullptr || leader_ == &numpy_framework()) {
    leader_ = &framework;
    leading_input_ = out;
  }
  admit(framework, result.view.device);
  return result.view;
}

void Call::admit(const Framework& framework, Device device) {
  if (device.is_cpu() || std::ranges::count(guests_, &framework, &Guest::framework) > 0) return;
  if (guests_.empty()) gpu_ = device;
  if (device != gpu_) return;
  guests_.push_back({&framework, framework.stream(device)});
  must_wait_ |= !framework.is_stream_ordered();
}

bool Call::is_brief() const {
  const auto are_small = [](const auto& operands) {
    for (int index = 0; index < operands.size(); ++index) {
      if (operands[index].view.element_count() > most_elements_under_gil) return false;
    }
    return true;
  };
  return are_small(results_) && are_small(inputs_);
}

Context Call::join_streams() {
  if (guests_.empty()) return {};
  const Guest& first = guests_[0];
  for (const Guest& guest : guests_) {
    if (guest.stream != first.stream) order_streams(gpu_, guest.stream, first.stream);
  }
  return {first.stream, first.framework == leader_ ? this : nullptr};
}

void Call::leave_streams(void* stream) const {
  if (must_wait_) {
    synchronize(gpu_, stream);
    return;
  }
  // This also keeps a guest's allocator from reusing an input that is dropped before the work has run.
  for (const Guest& guest : guests_) {
    if (guest.stream != stream) order_streams(gpu_, stream, guest.stream);
  }
}

nb::object Call::deliver(Result& result) const {
  if (result.out_framework == nullptr) return leader_->deliver(result, leading_input_);
  result.out_framework->finish_writing(result.out, result);
  return nb::borrow(result.out);
}

nb::object Call::finish() {
  if (results_.size() == 1) return deliver(results_[0]);
  nb::object tuple = checked(PyTuple_New(results_.size()));
  for (int index = 0; index < results_.size(); ++index)
    PyTuple_SET_ITEM(tuple.ptr(), index, deliver(results_[index]).release().ptr());
  return tuple;
}

void* Call::allocate(std::size_t bytes, Device device, void* /*stream*/) {
  const WithGil held;
  Operand& workspace = workspaces_.emplace_back();
  const Layout layout = Layout::contiguous(DType::uint8, {static_cast<std::int64_t>(bytes)}, device);
  leader_->allocate(layout, leading_input_, workspace);
  return workspace.view.data;
}

void Call::deallocate(void* memory, std::size_t /*bytes*/, Device /*device*/, void* /*stream*/) noexcept {
  // A framework that knows nothing of the stream could reuse the memory at once, so it is held past the wait.
  if (must_wait_) return;
  const WithGil held;
  std::erase_if(workspaces_, [&](const Operand& workspace) { return workspace.view.data == memory; });
}

}  // namespace tilewave::python
