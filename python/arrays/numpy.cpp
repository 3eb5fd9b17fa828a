#include "arrays/numpy.hpp"

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#include <numpy/arrayobject.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <new>
#include <optional>
#include <span>

#include "core/lasting.hpp"
#include "core/retaining_allocator.hpp"

namespace tilewave::python {
namespace {

PyArrayObject* as_array(nb::handle array) { return reinterpret_cast<PyArrayObject*>(array.ptr()); }
PyArray_Descr* as_descriptor(nb::handle dtype) { return reinterpret_cast<PyArray_Descr*>(dtype.ptr()); }

/// Ignores the module in "torch.float32" or "ml_dtypes.bfloat16".
std::optional<DType> dtype_named(std::string_view name) {
  name.remove_prefix(name.rfind('.') + 1);
  static constexpr auto names = [] {
    std::array<std::string_view, dtype_count> all;
    for (int code = 0; code < dtype_count; ++code) all[code] = name_of(static_cast<DType>(code));
    return all;
  }();
  const auto* found = std::ranges::find(names, name);
  return found == names.end() ? std::nullopt : std::optional(static_cast<DType>(found - names.begin()));
}

/// Of the types that ml_dtypes adds, which NumPy numbers as they are registered. The GIL guards the list.
std::optional<DType> added_dtype_behind(const PyArray_Descr* descriptor) {
  static std::array<std::optional<DType>, 64> known;
  const auto number = static_cast<std::size_t>(descriptor->type_num - NPY_USERDEF);
  if (number >= known.size()) return dtype_named(descriptor->typeobj->tp_name);
  if (!known[number]) known[number] = dtype_named(descriptor->typeobj->tp_name);
  return known[number];
}

std::optional<DType> dtype_behind(const PyArray_Descr* descriptor) {
  // clang-format off
  switch (descriptor->type_num) {
    case NPY_BOOL:      return DType::boolean;
    case NPY_BYTE:      return DType::int8;
    case NPY_SHORT:     return DType::int16;
    case NPY_INT:       return DType::int32;
    case NPY_LONG:      return dtype_of<npy_long>();
    case NPY_LONGLONG:  return DType::int64;
    case NPY_UBYTE:     return DType::uint8;
    case NPY_USHORT:    return DType::uint16;
    case NPY_UINT:      return DType::uint32;
    case NPY_ULONG:     return dtype_of<npy_ulong>();
    case NPY_ULONGLONG: return DType::uint64;
    case NPY_HALF:      return DType::float16;
    case NPY_FLOAT:     return DType::float32;
    case NPY_DOUBLE:    return DType::float64;
    case NPY_CFLOAT:    return DType::complex64;
    case NPY_CDOUBLE:   return DType::complex128;
    default:            return added_dtype_behind(descriptor);
  }
  // clang-format on
}

/// With null `data`, the array allocates its own.
nb::object new_array(const Layout& layout, void* data) {
  PyArray_Descr* descriptor = as_descriptor(numpy_dtype_of(layout.dtype).inc_ref());
  return checked(PyArray_NewFromDescr(&PyArray_Type, descriptor, layout.rank(), layout.shape.begin(),
                                      layout.byte_strides.begin(), data,
                                      data == nullptr ? 0 : NPY_ARRAY_WRITEABLE, nullptr));
}

/// Below this, malloc reuses freed memory by itself.
constexpr std::int64_t least_retained_bytes = 8 << 20;

/// NumPy's way to take an array's memory from elsewhere. The array still owns it, and can be resized.
nb::handle retaining_handler() {
  static PyDataMem_Handler handler{
      "tilewave",
      1,
      {.ctx = &lasting([] { return RetainingAllocator(0.5); }),
       .malloc = [](void* allocator, std::size_t bytes) -> void* {
         try {
           return static_cast<RetainingAllocator*>(allocator)->allocate(bytes, {}, nullptr);
         } catch (const std::bad_alloc&) {
           return nullptr;
         }
       },
       .calloc = [](void*, std::size_t count, std::size_t size) { return std::calloc(count, size); },
       .realloc = [](void*, void* memory, std::size_t bytes) { return std::realloc(memory, bytes); },
       .free =
           [](void* allocator, void* memory, std::size_t bytes) {
             static_cast<RetainingAllocator*>(allocator)->deallocate(memory, bytes, {}, nullptr);
           }}};
  static const nb::handle capsule = checked(PyCapsule_New(&handler, "mem_handler", nullptr)).release();
  return capsule;
}

/// While one lives, this thread's new arrays come from the retaining handler instead of the default one.
struct RetainingScope {
  RetainingScope() { checked(PyDataMem_SetHandler(retaining_handler().ptr())); }
  RetainingScope(const RetainingScope&) = delete;
  RetainingScope& operator=(const RetainingScope&) = delete;
  ~RetainingScope() { Py_XDECREF(PyDataMem_SetHandler(PyDataMem_DefaultHandler)); }
};

/// In the memory of the last large result that was freed, unless the program has chosen its own allocator.
nb::object new_result(const Layout& layout) {
  if (layout.element_count() < least_retained_bytes / size_of(layout.dtype) ||
      !checked(PyDataMem_GetHandler()).is(nb::handle(PyDataMem_DefaultHandler)))
    return new_array(layout, nullptr);
  const RetainingScope retaining;
  return new_array(layout, nullptr);
}

/// An array, for a subclass of ndarray or for something that is no array yet.
nb::object converted(nb::handle object, const Parameter& parameter) {
  refuse_gradients(object, parameter);
  if (is_numpy_array(object) &&
      nb::isinstance(object, nb::module_::import_("numpy.ma").attr("MaskedArray"))) {
    parameter.refuse(ErrorKind::type, "is a masked array, whose mask would be lost; use its filled()");
  }
  try {
    return checked(PyArray_FromAny(object.ptr(), nullptr, 0, 0, 0, nullptr));
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_ValueError)) throw;
    parameter.refuse(ErrorKind::value, "is not an array: ", str_of(error.value()));
  }
}

class NumPy final : public Framework {
 public:
  void describe(nb::handle object, const Parameter& parameter, Operand& operand) const override {
    operand.owner = PyArray_CheckExact(object.ptr()) ? nb::borrow(object) : converted(object, parameter);
    PyArrayObject* array = as_array(operand.owner);
    if (PyArray_TYPE(array) == NPY_OBJECT && !is_numpy_array(object)) {
      parameter.refuse(ErrorKind::type, "is a ", type_name_of(object),
                       ", which converts to an array of Python objects, not of numbers");
    }
    View& view = operand.view;
    const std::optional<DType> type = dtype_behind(PyArray_DESCR(array));
    view.dtype = type ? *type : element_type_of(reinterpret_cast<PyObject*>(PyArray_DESCR(array)), parameter);
    const int rank = PyArray_NDIM(array);
    parameter.check_rank(rank);
    operand.read_only = !PyArray_ISWRITEABLE(array);
    if (PyArray_ISBYTESWAPPED(array)) {
      operand.owner = operand.owner.attr("astype")(numpy_dtype_of(view.dtype));
      operand.is_copy = true;
      array = as_array(operand.owner);
    }
    for (const npy_intp extent : std::span(PyArray_DIMS(array), rank)) view.shape.push_back(extent);
    for (const npy_intp stride : std::span(PyArray_STRIDES(array), rank)) view.byte_strides.push_back(stride);
    view.data = PyArray_DATA(array);
  }

  void allocate(const Layout& layout, nb::handle /*like*/, Operand& result) const override {
    result.owner = new_result(layout);
    static_cast<Layout&>(result.view) = layout;
    result.view.data = PyArray_DATA(as_array(result.owner));
  }

  void finish_writing(nb::handle out, const Operand& operand) const override {
    if (operand.is_copy && PyArray_CopyInto(as_array(out), as_array(operand.owner)) != 0) {
      throw nb::python_error();
    }
  }
};

}  // namespace

void load_numpy() {
  if (PyArray_ImportNumPyAPI() != 0) throw nb::python_error();
}

const Framework& numpy_framework() {
  static const NumPy framework;
  return framework;
}

bool is_numpy_array(nb::handle object) { return PyArray_Check(object.ptr()); }

bool is_numpy_scalar(nb::handle object) { return PyArray_IsScalar(object.ptr(), Generic); }

bool is_torch_dtype(nb::handle object) { return std::string_view(type_name_of(object)) == "torch.dtype"; }

bool is_dtype(nb::handle object) {
  if (!object.is_type()) return PyArray_DescrCheck(object.ptr()) || is_torch_dtype(object);
  auto* type = reinterpret_cast<PyTypeObject*>(object.ptr());
  return type == &PyBool_Type || type == &PyLong_Type || type == &PyFloat_Type || type == &PyComplex_Type ||
         PyType_IsSubtype(type, &PyGenericArrType_Type) != 0;
}

nb::handle numpy_dtype_of(DType type) {
  static nb::handle dtypes[dtype_count];
  nb::handle& dtype = dtypes[static_cast<int>(type)];
  if (!dtype.is_valid()) {
    if (type == DType::bfloat16 || is_float8(type)) nb::module_::import_("ml_dtypes");
    dtype = nb::module_::import_("numpy").attr("dtype")(name_of(type)).release();
  }
  return dtype;
}

DType element_type_of(nb::handle dtype, const Parameter& parameter) {
  if (PyArray_DescrCheck(dtype.ptr())) {
    if (const std::optional<DType> type = dtype_behind(as_descriptor(dtype))) return *type;
  }
  parameter.refuse(ErrorKind::type, "has the unsupported dtype ", str_of(dtype));
}

DType dtype_from(nb::handle object, const Parameter& parameter) {
  std::optional<DType> type;
  if (PyUnicode_Check(object.ptr()) && PyUnicode_IS_COMPACT_ASCII(object.ptr())) {
    type = dtype_named({static_cast<const char*>(PyUnicode_DATA(object.ptr())),
                        static_cast<std::size_t>(PyUnicode_GET_LENGTH(object.ptr()))});
  } else if (PyUnicode_Check(object.ptr()) || is_torch_dtype(object)) {
    type = dtype_named(str_of(object));
  }
  if (PyArray_Descr* descriptor = nullptr; !type && !object.is_none()) {
    if (PyArray_DescrConverter(object.ptr(), &descriptor) == NPY_SUCCEED) {
      if (PyArray_ISNBO(descriptor->byteorder)) type = dtype_behind(descriptor);
      Py_DECREF(descriptor);
    } else {
      PyErr_Clear();
    }
  }
  if (!type) parameter.refuse(ErrorKind::type, "is ", repr_of(object), ", which is no supported type");
  return *type;
}

nb::object numpy_view_of(const View& view, nb::handle owner) {
  nb::object array = new_array(view, view.data);
  if (PyArray_SetBaseObject(as_array(array), owner.inc_ref().ptr()) != 0) throw nb::python_error();
  return array;
}

}  // namespace tilewave::python
