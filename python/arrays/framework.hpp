// What the bindings need from each library whose arrays they accept.
#pragma once

#include <nanobind/nanobind.h>

#include <optional>
#include <string>
#include <string_view>

#include "core/text.hpp"
#include "tilewave/view.hpp"

namespace tilewave::python {

namespace nb = nanobind;

/// Names an argument in errors.
struct Parameter {
  std::string_view operation;
  std::string_view name;

  template <class... Parts>
  [[noreturn]] void refuse(ErrorKind kind, const Parts&... parts) const {
    fail(kind, operation, name, " ", parts...);
  }
  void check_rank(int rank) const {
    if (rank > max_rank) refuse(ErrorKind::value, "has ", rank, " axes, but the most is ", max_rank);
  }
};

/// A Python array's memory.
struct Operand {
  View view;
  nb::object owner;  ///< Keeps `view` valid.
  bool read_only = false;
  /// Whether `owner` is a plain copy of an array that no View describes, such as a byte-swapped one.
  bool is_copy = false;
};

/// Instances live as long as the process, and are called with the GIL held.
class Framework {
 public:
  virtual ~Framework() = default;

  virtual void describe(nb::handle array, const Parameter& parameter, Operand& operand) const = 0;

  /// A new array of a dense `layout`, to be returned beside the input `like`. A framework without strides
  /// makes it row-major, so the view in `result` is the one to write through.
  virtual void allocate(const Layout& layout, nb::handle like, Operand& result) const = 0;

  /// What the caller gets for an array from `allocate`, once it has been written.
  virtual nb::object deliver(Operand& result, nb::handle /*like*/) const { return std::move(result.owner); }

  /// Follows a write to `operand`, which describes the caller's `out`.
  virtual void finish_writing(nb::handle /*out*/, const Operand& /*operand*/) const {}

  /// What its arrays give as their `dtype`. By default NumPy's.
  virtual nb::object dtype_object(DType type) const;

  /// A number that changes with every write to `array`, if the framework keeps one.
  virtual std::optional<std::uint64_t> write_count(nb::handle /*array*/) const { return std::nullopt; }

  /// Whether reading only the array's values would lose a gradient.
  virtual bool has_gradient(nb::handle /*array*/) const { return false; }

  /// The stream on which the framework's arrays on a GPU are ready.
  virtual void* stream(Device /*device*/) const { return nullptr; }

  /// Whether the framework reads and reuses GPU memory in the order of `stream`. If not, calls wait.
  virtual bool is_stream_ordered() const { return true; }
};

/// The framework of `object`. NumPy's takes whatever no other does, such as lists and scalars.
const Framework& framework_of(nb::handle object);

/// The Python exception for a tensor that is more than its memory, such as one that requires grad. Operations
/// catch it and call their custom op in tilewave.torch instead. It is a ValueError to those that have none.
nb::handle needs_custom_op();

/// The class of the values that tilewave.fuse traces, which belong to no framework.
inline PyTypeObject* traced_type = nullptr;
inline bool is_traced(nb::handle object) { return Py_TYPE(object.ptr()) == traced_type; }

/// For an object that is about to be read as plain numbers. Looks into lists and tuples too.
void refuse_gradients(nb::handle object, const Parameter& parameter, int depth = 0);

/// The result of a C API call that returns a new reference, or null with an exception set.
inline nb::object checked(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

/// `dims`, each divided by `unit`, as a tuple.
nb::object tuple_of(const Dims& dims, int unit = 1);

/// Python's str and repr, with whatever UTF-8 cannot hold escaped.
std::string str_of(nb::handle object);
std::string repr_of(nb::handle object);

inline const char* type_name_of(nb::handle object) { return Py_TYPE(object.ptr())->tp_name; }

// Each is called once, when the first array of its kind is seen, so no framework is ever imported first here.
const Framework* make_torch_framework();
const Framework* make_cupy_framework();
const Framework* make_jax_framework();
const Framework* make_array_framework();

}  // namespace tilewave::python
