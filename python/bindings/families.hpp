// The parts of the extension module.
#pragma once

#include "arrays/framework.hpp"

namespace tilewave::python {

void bind_system(nb::module_& module);
void bind_plans(nb::module_& module);
void bind_array(nb::module_& module);
void bind_elementwise(nb::module_& module);
void bind_fft(nb::module_& module);
void bind_matmul(nb::module_& module);
void bind_attention(nb::module_& module);
void bind_signal(nb::module_& module);
void bind_traced(nb::module_& module);
void bind_fuse(nb::module_& module);
void bind_custom_ops(nb::module_& module);

}  // namespace tilewave::python
