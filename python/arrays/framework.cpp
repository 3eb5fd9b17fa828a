#include "arrays/framework.hpp"

#include "arrays/dlpack.hpp"
#include "arrays/numpy.hpp"

namespace tilewave::python {
namespace {

/// A framework whose arrays are the instances of one class.
struct Known {
  const char* module;
  const char* class_name;
  const Framework* (*make)();
  PyTypeObject* type = nullptr;  ///< Set with `framework`.
  const Framework* framework = nullptr;

  /// Sets the framework up if `object` is the first of its arrays.
  bool adopt(nb::handle object) {
    PyObject* imported = PyDict_GetItemString(PyImport_GetModuleDict(), module);
    if (imported == nullptr) return false;
    nb::object found = nb::getattr(imported, class_name, nb::none());
    auto* found_type = reinterpret_cast<PyTypeObject*>(found.ptr());
    if (!found.is_type() || !PyObject_TypeCheck(object.ptr(), found_type)) return false;
    framework = make();
    type = found_type;
    found.release();
    return true;
  }
};

Known known_frameworks[] = {{"torch", "Tensor", make_torch_framework},
                            {"cupy", "ndarray", make_cupy_framework},
                            {"tilewave._core", "Array", make_array_framework},
                            {"jax", "Array", make_jax_framework}};

}  // namespace

nb::object Framework::dtype_object(DType type) const { return nb::borrow(numpy_dtype_of(type)); }

const Framework& framework_of(nb::handle object) {
  // Exact types come first, since ruling a subclass out takes a walk through the bases.
  for (const Known& known : known_frameworks) {
    if (Py_TYPE(object.ptr()) == known.type) return *known.framework;
  }
  if (is_numpy_array(object)) return numpy_framework();
  for (const Known& known : known_frameworks) {
    if (known.type != nullptr && PyObject_TypeCheck(object.ptr(), known.type)) return *known.framework;
  }
  if (is_numpy_scalar(object)) return numpy_framework();  // Recent ones have __dlpack__ too.
  for (Known& known : known_frameworks) {
    if (known.type == nullptr && known.adopt(object)) return *known.framework;
  }
  return !object.is_type() && nb::hasattr(object, "__dlpack__") ? dlpack_framework() : numpy_framework();
}

nb::handle needs_custom_op() {
  static PyObject* const type = PyErr_NewException("tilewave._core.NeedsCustomOp", PyExc_ValueError, nullptr);
  return type;
}

void refuse_gradients(nb::handle object, const Parameter& parameter, int depth) {
  PyObject* pointer = object.ptr();
  if (PyFloat_Check(pointer) || PyLong_Check(pointer) || PyComplex_Check(pointer) || depth > max_rank) return;
  if (PyList_Check(pointer) || PyTuple_Check(pointer)) {
    for (const nb::handle item : object) refuse_gradients(item, parameter, depth + 1);
  } else if (framework_of(object).has_gradient(object)) {
    parameter.refuse(ErrorKind::value, depth > 0 ? "holds" : "is",
                     " a tensor that requires grad or has a tangent, which would be lost here; detach() it");
  }
}

std::string str_of(nb::handle object) {
  const nb::object string = checked(PyObject_Str(object.ptr()));
  const nb::object bytes = checked(PyUnicode_AsEncodedString(string.ptr(), "utf-8", "backslashreplace"));
  return {PyBytes_AS_STRING(bytes.ptr()), static_cast<std::size_t>(PyBytes_GET_SIZE(bytes.ptr()))};
}

std::string repr_of(nb::handle object) { return str_of(nb::repr(object)); }

nb::object tuple_of(const Dims& dims, int unit) {
  nb::object tuple = checked(PyTuple_New(dims.size()));
  for (int axis = 0; axis < dims.size(); ++axis) {
    PyTuple_SET_ITEM(tuple.ptr(), axis, checked(PyLong_FromLongLong(dims[axis] / unit)).release().ptr());
  }
  return tuple;
}

}  // namespace tilewave::python
