// The parts of tilewave.fuse, which python/tilewave/_fuse.py puts together.
#include "bindings/families.hpp"
#include "bindings/function.hpp"
#include "tracing/tracer.hpp"

namespace tilewave::python {
namespace {

int traverse_tracer(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  return nb::inst_ready(self) ? nb::inst_ptr<Tracer>(self)->traverse(visit, arg) : 0;
}

int clear_tracer(PyObject* self) {
  if (nb::inst_ready(self)) nb::inst_ptr<Tracer>(self)->clear();
  return 0;
}

const PyType_Slot tracer_slots[] = {{Py_tp_traverse, reinterpret_cast<void*>(traverse_tracer)},
                                    {Py_tp_clear, reinterpret_cast<void*>(clear_tracer)},
                                    {0, nullptr}};

enum : std::uint8_t { function, tracer, args, kwargs };

Invocation invocation_of(const Arguments& arguments) {
  return {arguments[function], nb::cast<nb::tuple>(arguments[args]), nb::cast<nb::dict>(arguments[kwargs])};
}

nb::object call(const Arguments& arguments) {
  return nb::cast<Tracer&>(arguments[tracer]).call(invocation_of(arguments));
}

nb::object explain(const Arguments& arguments) {
  return nb::str(nb::cast<Tracer&>(arguments[tracer]).explain(invocation_of(arguments)).c_str());
}

}  // namespace

void bind_fuse(nb::module_& module) {
  nb::class_<Tracer>(module, "Tracer", "The traces of one function.", nb::type_slots(tracer_slots))
      .def(nb::init<nb::object>());
  define<call>(module, "call_fused(function, tracer, args, kwargs, /)", "function(*args, **kwargs), fused.");
  define<explain>(module, "explain_fused(function, tracer, args, kwargs, /)",
                  "What call_fused would run, as text.");
  module.def("is_constant", is_constant, nb::arg().none(),
             "Whether it is None, a number, a string, a slice or a dtype, or a small container of those.");
}

}  // namespace tilewave::python
