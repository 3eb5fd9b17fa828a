#include "bindings/function.hpp"

#include <algorithm>
#include <new>

namespace tilewave::python {

Function::Function(nb::module_& module, std::string_view signature, std::string_view doc, Entry entry)
    : operation_(signature.substr(0, signature.find('('))),
      name_(operation_.substr(operation_.rfind('.') + 1)) {
  const std::string_view list = signature.substr(operation_.size());
  for (std::size_t begin = 1; begin < list.size();) {
    std::size_t end = std::min(list.find(", ", begin), list.size() - 1);
    if (list.find('(', begin) < end) end = list.find(')', begin) + 1;
    const std::string_view item = list.substr(begin, end - begin);
    const int count = static_cast<int>(parameters_.size());
    if (item == "/") {
      positional_only_ = count;
    } else if (item == "*") {
      positional_ = count;
    } else {
      parameters_.emplace_back(item.substr(0, item.find('=')));
      keywords_.push_back(checked(PyUnicode_InternFromString(parameters_.back().c_str())));
      if (item == parameters_.back()) ++required_;
    }
    begin += item.size() + 2;
  }
  if (positional_ < 0) positional_ = static_cast<int>(parameters_.size());

  doc_ = text(name_, list, "\n--\n\n", doc);  // The form in which inspect.signature finds a signature.
  definition_ = {name_.c_str(), reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(entry)),
                 METH_FASTCALL | METH_KEYWORDS, doc_.c_str()};
  const std::string path = "tilewave." + operation_;
  const nb::str public_module(path.data(), path.rfind('.'));
  module.attr(name_.c_str()) = checked(PyCFunction_NewEx(&definition_, module.ptr(), public_module.ptr()));
}

PyObject* Function::recover(PyObject* const* values, Py_ssize_t positional, PyObject* keywords) const {
  set_python_error();
  if (PyErr_ExceptionMatches(needs_custom_op().ptr()) == 0) return nullptr;
  nb::python_error reason;
  try {
    const nb::object calls = nb::module_::import_("tilewave.torch._calls").attr("THROUGH_OPS");
    if (PyObject* call = PyDict_GetItemString(calls.ptr(), name_.c_str()))
      return PyObject_Vectorcall(call, values, positional, keywords);
    reason.restore();
  } catch (nb::python_error& error) {
    error.restore();
  }
  return nullptr;
}

int Function::index_of(PyObject* keyword) const {
  const int count = static_cast<int>(keywords_.size());
  // Keywords written in source are interned, so nearly every one is found by its address.
  for (int index = positional_only_; index < count; ++index) {
    if (keywords_[index].ptr() == keyword) return index;
  }
  for (int index = positional_only_; index < count; ++index) {
    if (PyUnicode_Compare(keywords_[index].ptr(), keyword) == 0) return index;
  }
  fail(ErrorKind::type, operation_, "there is no keyword argument ", repr_of(keyword));
}

Arguments::Arguments(const Function& function, PyObject* const* values, Py_ssize_t positional,
                     PyObject* keywords)
    : function_(function) {
  if (positional > function.positional_) {
    fail(ErrorKind::type, operation(), "takes at most ", function.positional_,
         " positional arguments, but got ", positional);
  }
  std::copy_n(values, positional, values_.begin());
  for (Py_ssize_t item = 0; keywords != nullptr && item < PyTuple_GET_SIZE(keywords); ++item) {
    const int index = function.index_of(PyTuple_GET_ITEM(keywords, item));
    if (values_[index] != nullptr) parameter(index).refuse(ErrorKind::type, "is given twice");
    values_[index] = values[positional + item];
  }
  for (int index = 0; index < function.required_; ++index) {
    if (values_[index] == nullptr) parameter(index).refuse(ErrorKind::type, "is missing");
  }
}

std::int64_t Arguments::integer(int index) const {
  const Py_ssize_t value = PyNumber_AsSsize_t(values_[index], nullptr);
  if (value == -1 && PyErr_Occurred() != nullptr) {
    PyErr_Clear();
    parameter(index).refuse(ErrorKind::type, "must be an integer, but is ", repr_of(values_[index]));
  }
  return value;
}

double Arguments::number(int index) const {
  refuse_gradients(values_[index], parameter(index));
  const double value = PyFloat_AsDouble(values_[index]);
  if (value == -1 && PyErr_Occurred() != nullptr) {
    PyErr_Clear();
    parameter(index).refuse(ErrorKind::type, "must be a real number, but is ", repr_of(values_[index]));
  }
  return value;
}

std::optional<Dims> Arguments::integers(int index) const {
  if (!has(index)) return std::nullopt;
  const nb::object iterator = nb::steal(PyObject_GetIter((*this)[index].ptr()));
  if (!iterator.is_valid()) {
    PyErr_Clear();
    return Dims{integer(index)};
  }
  Dims values;
  for (const nb::handle item : iterator) {
    if (values.size() == max_rank)
      parameter(index).refuse(ErrorKind::value, "has more than ", max_rank, " entries");
    if (PyIndex_Check(item.ptr()) == 0) {
      parameter(index).refuse(ErrorKind::type, "must hold integers, but is ", repr_of((*this)[index]));
    }
    values.push_back(PyNumber_AsSsize_t(item.ptr(), nullptr));
    if (PyErr_Occurred() != nullptr) throw nb::python_error();
  }
  return values;
}

bool Arguments::truth(int index) const {
  const int answer = PyObject_IsTrue(values_[index]);
  if (answer < 0) throw nb::python_error();
  return answer != 0;
}

int Arguments::choice(int index, std::initializer_list<const char*> names) const {
  PyObject* value = values_[index];
  const auto* found = std::ranges::find_if(names, [&](const char* name) {
    return PyUnicode_Check(value) && PyUnicode_CompareWithASCIIString(value, name) == 0;
  });
  if (found == names.end()) {
    parameter(index).refuse(ErrorKind::value, "must be one of '", join(names, "', '"), "', but is ",
                            repr_of(value));
  }
  return static_cast<int>(found - names.begin());
}

namespace {

nb::object exception_type_of(ErrorKind kind) {
  // clang-format off
  switch (kind) {
    case ErrorKind::value:  return nb::borrow(PyExc_ValueError);
    case ErrorKind::type:   return nb::borrow(PyExc_TypeError);
    case ErrorKind::axis:   return nb::module_::import_("numpy.exceptions").attr("AxisError");
    case ErrorKind::memory: return nb::borrow(PyExc_MemoryError);
    default:                return nb::borrow(PyExc_RuntimeError);
  }
  // clang-format on
}

}  // namespace

void set_python_error() {
  try {
    throw;
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const Error& error) {
    PyErr_Format(exception_type_of(error.kind()).ptr(), "%s", error.what());
  } catch (const std::bad_alloc&) {
    PyErr_SetString(PyExc_MemoryError, "tilewave: the host is out of memory");
  } catch (const std::exception& error) {
    PyErr_Format(PyExc_RuntimeError, "%s", error.what());
  }
}

}  // namespace tilewave::python
