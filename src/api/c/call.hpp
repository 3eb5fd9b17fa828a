// The border between C and C++: arguments are checked on the way in, and exceptions become statuses on the
// way out.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/text.hpp"
#include "tilewave/tilewave.h"
#include "tilewave/view.hpp"

namespace tilewave::c {

/// What a call does with its tensors. Only to run does it need their data.
enum class Purpose : std::uint8_t { describe, plan, run };

/// The data of a plan's tensors, in the order in which the call that made it read them.
using Run = std::function<void(std::span<const void* const> inputs, std::span<void* const> outputs,
                               const Context& context)>;

/// A tensor that each run of a plan is given.
struct Slot {
  const char* name;
  bool has_elements;
};

/// Reads the arguments of one call, and refuses what C++'s types would have ruled out.
class Call final : private Allocator {
 public:
  Call(const char* operation, Purpose purpose) : operation_(operation), purpose_(purpose) {}

  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    fail(ErrorKind::value, operation_, parts...);
  }

  template <class T>
  T& required(T* pointer, const char* name) const {
    if (pointer == nullptr) refuse(name, " is null");
    return *pointer;
  }

  /// One of an enumeration's values from the first to `last`.
  template <class Enum>
  Enum choice(std::int32_t code, Enum last, const char* name) const {
    if (code < 0 || code > static_cast<std::int32_t>(last))
      refuse(name, " is ", code, ", which is not from 0 to ", static_cast<int>(last));
    return static_cast<Enum>(code);
  }

  template <class T>
  std::span<T> list(T* items, std::int32_t count, const char* name) const {
    if (count < 0) refuse(name, " cannot have ", count, " items");
    if (count > 0) required(items, name);
    return {items, static_cast<std::size_t>(count)};
  }

  Dims dims(const std::int64_t* values, std::int32_t count, const char* name) const;
  std::optional<Dims> optional_axes(const std::int64_t* axes, std::int32_t count) const;
  DType dtype(tilewave_dtype code, const char* name) const;
  Device device(tilewave_device device, const char* name) const;

  ConstView input(const tilewave_tensor* tensor, const char* name) { return read(tensor, name, inputs_); }
  View output(const tilewave_tensor* tensor, const char* name) { return read(tensor, name, outputs_); }
  std::optional<ConstView> optional_input(const tilewave_tensor* tensor, const char* name);

  /// It must not outlive this call.
  Context context(const tilewave_context* context);

  /// Tells the caller a layout, as a tensor without data.
  void describe(const Layout& layout, tilewave_tensor* tensor, const char* name) const;

  /// Gives the caller a plan for the tensors that have been read.
  void hand_over(std::string description, Run run, tilewave_plan** plan);

 private:
  View read(const tilewave_tensor* tensor, const char* name, std::vector<Slot>& slots) const;

  void* allocate(std::size_t bytes, Device device, void* stream) override;
  void deallocate(void* memory, std::size_t bytes, Device device, void* stream) noexcept override;

  const char* operation_;
  Purpose purpose_;
  tilewave_allocator allocator_{};
  std::vector<Slot> inputs_;
  std::vector<Slot> outputs_;
};

/// Keeps the message of the exception that is being handled for `tilewave_last_error`.
tilewave_status status_of_current_exception(const char* operation) noexcept;

/// The whole body of a C function: `body(call)`, with no exception getting past.
template <class Body>
tilewave_status guarded(const char* operation, Purpose purpose, const Body& body) noexcept {
  try {
    Call call(operation, purpose);
    body(call);
    return TILEWAVE_OK;
  } catch (...) {
    return status_of_current_exception(operation);
  }
}

template <class T>
std::optional<T> optional_of(const T* pointer) {
  return pointer == nullptr ? std::nullopt : std::optional(*pointer);
}

/// Null options are zeroed ones.
template <class Options>
Options or_zeroed(const Options* options) {
  return options == nullptr ? Options{} : *options;
}

}  // namespace tilewave::c

struct tilewave_plan {  // NOLINT(readability-identifier-naming)
  const char* operation;
  std::string description;
  std::vector<tilewave::c::Slot> inputs;
  std::vector<tilewave::c::Slot> outputs;
  tilewave::c::Run run;
};
