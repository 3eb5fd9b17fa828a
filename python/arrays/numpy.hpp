// NumPy's arrays and dtypes. CuPy and JAX use the same dtypes.
#pragma once

#include "arrays/framework.hpp"

namespace tilewave::python {

/// Comes before every other function here.
void load_numpy();

const Framework& numpy_framework();
bool is_numpy_array(nb::handle object);
bool is_numpy_scalar(nb::handle object);

bool is_torch_dtype(nb::handle object);
/// Whether it is a dtype of NumPy or PyTorch, or a class of numbers that serves as one.
bool is_dtype(nb::handle object);

/// bfloat16 and float8 need the package ml_dtypes.
nb::handle numpy_dtype_of(DType type);

/// The type of an array whose dtype is the numpy.dtype `dtype`.
DType element_type_of(nb::handle dtype, const Parameter& parameter);

/// The type that a name, a torch.dtype, or anything that numpy.dtype accepts stands for.
DType dtype_from(nb::handle object, const Parameter& parameter);

/// A NumPy array over host memory, which keeps `owner` alive.
nb::object numpy_view_of(const View& view, nb::handle owner);

}  // namespace tilewave::python
