#pragma once

#include <optional>

#include "arrays/framework.hpp"
#include "tilewave/elementwise.hpp"

namespace tilewave::python {

inline elementwise::Scalar integer_scalar_of(nb::handle object, const Parameter& parameter) {
  using elementwise::Scalar;
  int overflow = 0;
  const long long value = PyLong_AsLongLongAndOverflow(object.ptr(), &overflow);
  if (overflow == 0) return Scalar(value);
  const unsigned long long large = PyLong_AsUnsignedLongLong(object.ptr());
  if (PyErr_Occurred() == nullptr) return Scalar(large);
  PyErr_Clear();
  const double nearest = PyLong_AsDouble(object.ptr());
  if (PyErr_Occurred() == nullptr) return Scalar::huge_integer(nearest);
  PyErr_Clear();
  parameter.refuse(ErrorKind::value, "is an integer beyond the range of every type");
}

/// One of Python's numbers. NumPy's have types of their own, although two derive from Python's, so they go as
/// arrays.
inline std::optional<elementwise::Scalar> number_of(nb::handle object, const Parameter& parameter) {
  using elementwise::Scalar;
  PyObject* pointer = object.ptr();
  if (PyBool_Check(pointer)) return Scalar(pointer == Py_True);
  if (PyLong_Check(pointer)) return integer_scalar_of(object, parameter);
  if (PyFloat_CheckExact(pointer)) return Scalar(PyFloat_AS_DOUBLE(pointer));
  if (PyComplex_CheckExact(pointer))
    return Scalar(std::complex<double>(PyComplex_RealAsDouble(pointer), PyComplex_ImagAsDouble(pointer)));
  return std::nullopt;
}

}  // namespace tilewave::python
