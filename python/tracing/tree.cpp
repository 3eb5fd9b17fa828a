#include "tracing/tree.hpp"

#include <bit>
#include <cstring>

#include "arrays/numpy.hpp"
#include "tracing/trace.hpp"

namespace tilewave::python {
namespace {

constexpr int most_depth = 64;
/// Beyond this, comparing a fingerprint costs about as much as tracing does.
constexpr std::size_t most_words = 4096;

/// Only what collections.namedtuple and typing.NamedTuple make: a subclass can have state of its own.
bool is_named_tuple(nb::handle object) {
  return PyTuple_Check(object.ptr()) && Py_TYPE(object.ptr())->tp_base == &PyTuple_Type &&
         nb::hasattr(object, "_make");
}

bool is_plain_container(PyObject* object) {
  return PyTuple_CheckExact(object) || PyList_CheckExact(object) || PyDict_CheckExact(object);
}

nb::object mapped(nb::handle tree, const std::function<nb::object(nb::handle)>& replace, int depth) {
  if (!is_plain_container(tree.ptr()) && !is_named_tuple(tree)) return replace(tree);
  if (depth == most_depth)
    fail(ErrorKind::value, "fuse", "tuples, lists and dicts are nested more than ", most_depth, " deep");
  if (PyDict_CheckExact(tree.ptr())) {
    nb::dict copy;
    for (const auto [key, item] : nb::borrow<nb::dict>(tree)) copy[key] = mapped(item, replace, depth + 1);
    return copy;
  }
  nb::list items;
  for (const nb::handle item : tree) items.append(mapped(item, replace, depth + 1));
  if (PyList_CheckExact(tree.ptr())) return items;
  return PyTuple_CheckExact(tree.ptr()) ? checked(PyList_AsTuple(items.ptr())) : tree.attr("_make")(items);
}

}  // namespace

nb::object map_leaves(nb::handle tree, const std::function<nb::object(nb::handle)>& replace) {
  return mapped(tree, replace, 0);
}

bool Fingerprint::add(nb::handle tree, std::vector<nb::object>* arrays, int depth) {
  if (depth > most_depth || words_.size() > most_words) return false;
  // A named tuple is left out: its class may have methods and attributes, which could read anything.
  if (is_plain_container(tree.ptr())) return add_children(tree, arrays, depth + 1);
  if (PySlice_Check(tree.ptr())) {
    const auto& slice = *reinterpret_cast<PySliceObject*>(tree.ptr());
    add_address(&PySlice_Type);
    return add(slice.start, nullptr, depth + 1) && add(slice.stop, nullptr, depth + 1) &&
           add(slice.step, nullptr, depth + 1);
  }
  if (add_constant(tree)) return true;
  if (arrays == nullptr || !is_array(tree)) return false;
  add_array(tree);
  arrays->push_back(nb::borrow(tree));
  return true;
}

bool Fingerprint::add_children(nb::handle container, std::vector<nb::object>* arrays, int depth) {
  PyObject* object = container.ptr();
  add_address(Py_TYPE(object));
  add(PyObject_Length(object));
  if (PyDict_CheckExact(object)) {
    for (const auto [key, item] : nb::borrow<nb::dict>(container)) {
      if (!add(key, nullptr, depth) || !add(nb::borrow(item), arrays, depth)) return false;
    }
    return true;
  }
  for (Py_ssize_t index = 0; index < PySequence_Fast_GET_SIZE(object); ++index) {
    if (!add(nb::borrow(PySequence_Fast_GET_ITEM(object, index)), arrays, depth)) return false;
  }
  return true;
}

// Numbers count by their types and bits, since 1, 1.0 and True are equal to Python, as are 0.0 and -0.0.
bool Fingerprint::add_constant(nb::handle object) {
  PyObject* pointer = object.ptr();
  if (pointer == Py_None || pointer == Py_Ellipsis || PyBool_Check(pointer)) {
    add_address(pointer);
  } else if (PyFloat_CheckExact(pointer) || PyComplex_CheckExact(pointer)) {
    add_address(Py_TYPE(pointer));
    add(std::bit_cast<std::int64_t>(PyComplex_RealAsDouble(pointer)));
    add(std::bit_cast<std::int64_t>(PyComplex_ImagAsDouble(pointer)));
  } else if (PyLong_CheckExact(pointer)) {
    int overflow = 0;
    add_address(&PyLong_Type);
    add(PyLong_AsLongLongAndOverflow(pointer, &overflow));
    return overflow == 0;
  } else if (PyUnicode_CheckExact(pointer)) {
    add_address(&PyUnicode_Type);
    add(PyUnicode_KIND(pointer));
    return add_bytes(static_cast<const char*>(PyUnicode_DATA(pointer)),
                     PyUnicode_GET_LENGTH(pointer) * PyUnicode_KIND(pointer));
  } else if (is_numpy_scalar(object)) {
    const nb::object bytes = object.attr("tobytes")();
    add_address(&PyBytes_Type);
    pin(object.attr("dtype"));
    return add_bytes(PyBytes_AS_STRING(bytes.ptr()), PyBytes_GET_SIZE(bytes.ptr()));
  } else if (is_dtype(object)) {
    add_address(&PyType_Type);
    pin(object);
  } else {
    return false;
  }
  return true;
}

bool Fingerprint::add_bytes(const char* bytes, Py_ssize_t size) {
  const std::size_t word_count = (size + sizeof(std::int64_t) - 1) / sizeof(std::int64_t);
  if (word_count > most_words) return false;
  add(size);
  words_.resize(words_.size() + word_count);
  std::memcpy(words_.data() + words_.size() - word_count, bytes, size);
  return true;
}

void Fingerprint::add_array(nb::handle array) {
  const Framework& framework = framework_of(array);
  Operand operand;
  framework.describe(array, {"fuse", "an argument"}, operand);
  const Layout& layout = operand.view;
  add_address(&framework);
  words_.insert(words_.end(), {static_cast<int>(layout.dtype), static_cast<int>(layout.device.kind),
                               layout.device.index, layout.rank()});
  words_.insert(words_.end(), layout.shape.begin(), layout.shape.end());
  words_.insert(words_.end(), layout.byte_strides.begin(), layout.byte_strides.end());
}

void Fingerprint::pin(nb::handle object) {
  add_address(object.ptr());
  pinned_.push_back(nb::borrow(object));
}

}  // namespace tilewave::python
