#include "tracing/indexing.hpp"

#include <optional>

#include "arrays/numpy.hpp"

namespace tilewave::python {
namespace {

/// A bool or an array with one element could pass for an integer, but indexes in another way.
bool is_integer_object(nb::handle object) {
  if (PyLong_Check(object.ptr())) return !PyBool_Check(object.ptr());
  return is_numpy_scalar(object) && PyIndex_Check(object.ptr()) != 0;
}

/// Clamped to 64 bits.
std::int64_t integer_of(nb::handle object) {
  const Py_ssize_t value = PyNumber_AsSsize_t(object.ptr(), nullptr);
  if (value == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return value;
}

std::optional<std::int64_t> bound_of(nb::handle object) {
  return object.is_none() ? std::nullopt : std::optional(integer_of(object));
}

Value sliced(const Value& x, int axis, nb::handle object) {
  const auto& parts = *reinterpret_cast<PySliceObject*>(object.ptr());
  const Slice range{bound_of(parts.start), bound_of(parts.stop), bound_of(parts.step).value_or(1)};
  return range.start || range.stop || range.step != 1 ? slice(x, axis, range) : x;
}

/// How many axes the ellipsis stands for.
int unnamed_axes(const Value& x, const nb::tuple& items) {
  int named = 0;
  int ellipses = 0;
  for (const nb::handle item : items) {
    if (item.ptr() == Py_Ellipsis) {
      ++ellipses;
    } else if (PySlice_Check(item.ptr()) || is_integer_object(item)) {
      ++named;
    } else if (!item.is_none()) {
      fail(ErrorKind::type, "fuse",
           "a traced value is indexed by integers, slices, None and ..., but not by a ", type_name_of(item),
           ". Apply a mask with tilewave.where, or index outside the fused function");
    }
  }
  if (ellipses > 1) fail(ErrorKind::axis, "fuse", "an index can have only one ...");
  if (named > x.rank())
    fail(ErrorKind::axis, "fuse", "there are ", named, " indices for the shape ", x.shape());
  return x.rank() - named;
}

}  // namespace

Value indexed(const Value& x, nb::handle index) {
  const nb::tuple items = PyTuple_Check(index.ptr()) ? nb::borrow<nb::tuple>(index) : nb::make_tuple(index);
  const int skipped = unnamed_axes(x, items);
  Value result = x;
  int axis = 0;
  for (const nb::handle item : items) {
    if (item.ptr() == Py_Ellipsis) {
      axis += skipped;
    } else if (item.is_none()) {
      result = expand_dims(result, axis++);
    } else if (PySlice_Check(item.ptr())) {
      result = sliced(result, axis++, item);
    } else {
      result = select(result, axis, integer_of(item));
    }
  }
  return result;
}

Value permuted(const Value& x, const nb::tuple& axes) {
  Dims order;
  if (axes.empty() || (axes.size() == 1 && axes[0].is_none())) {
    for (int axis = x.rank() - 1; axis >= 0; --axis) order.push_back(axis);
  } else {
    const nb::handle listed = axes.size() == 1 && !is_integer_object(axes[0]) ? axes[0] : nb::handle(axes);
    for (const nb::handle axis : listed) order.push_back(integer_of(axis));
  }
  return transpose(x, order);
}

}  // namespace tilewave::python
