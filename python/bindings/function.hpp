// Python functions that cost a few nanoseconds to enter, for operations whose small calls matter.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "arrays/framework.hpp"

namespace tilewave::python {

class Function;

/// The arguments of one call, in the order of the signature's parameters.
class Arguments {
 public:
  static constexpr int max_count = 12;

  Arguments(const Function& function, PyObject* const* values, Py_ssize_t positional, PyObject* keywords);

  /// Invalid if the argument was left out.
  nb::handle operator[](int index) const { return values_[index]; }
  /// Whether the argument was passed and is not None.
  bool has(int index) const { return values_[index] != nullptr && values_[index] != Py_None; }
  /// An argument that is an integer, clamped to 64 bits.
  std::int64_t integer(int index) const;
  /// An argument that is a real number.
  double number(int index) const;
  /// An argument that is None, an integer, or an iterable of integers.
  std::optional<Dims> integers(int index) const;
  /// What Python's bool makes of an argument.
  bool truth(int index) const;
  /// The position in `names` of an argument that is a string.
  int choice(int index, std::initializer_list<const char*> names) const;

  /// Whether any is a traced value, so that the operation is to be added to a graph.
  bool are_traced() const {
    return std::ranges::any_of(values_, [](PyObject* value) { return value != nullptr && is_traced(value); });
  }

  /// The name in errors, such as "fft.rfft".
  std::string_view operation() const;
  Parameter parameter(int index) const;

 private:
  const Function& function_;
  std::array<PyObject*, max_count> values_{};
};

/// A function's name and parameters, read from its signature as Python writes it.
class Function {
 public:
  using Entry = PyObject* (*)(PyObject*, PyObject* const*, Py_ssize_t, PyObject*);

  Function(nb::module_& module, std::string_view signature, std::string_view doc, Entry entry);

  /// Handles what a call threw: repeats it through tilewave.torch if that is asked for, or else raises.
  PyObject* recover(PyObject* const* values, Py_ssize_t positional, PyObject* keywords) const;

 private:
  friend class Arguments;
  int index_of(PyObject* keyword) const;

  std::string operation_;
  std::string name_;
  std::string doc_;
  PyMethodDef definition_{};
  std::vector<std::string> parameters_;
  std::vector<nb::object> keywords_;
  int positional_only_ = 0;
  int positional_ = -1;
  int required_ = 0;
};

/// Sets the Python exception that the C++ exception being handled stands for.
void set_python_error();

/// Adds a function to `module`. `signature` reads "fft.rfft(x, n=None, /, *, out=None)": the path below
/// `tilewave` at which the package exports it, then parameters whose defaults hold no comma outside a tuple.
template <nb::object (*Body)(const Arguments&)>
void define(nb::module_& module, std::string_view signature, std::string_view doc) {
  static const Function* function = nullptr;
  const auto entry = [](PyObject* /*module*/, PyObject* const* values, Py_ssize_t positional,
                        PyObject* keywords) -> PyObject* {
    try {
      return Body(Arguments(*function, values, positional, keywords)).release().ptr();
    } catch (const std::exception&) {
      return function->recover(values, positional, keywords);
    }
  };
  function = new Function(module, signature, doc, entry);
}

inline std::string_view Arguments::operation() const { return function_.operation_; }
inline Parameter Arguments::parameter(int index) const { return {operation(), function_.parameters_[index]}; }

}  // namespace tilewave::python
