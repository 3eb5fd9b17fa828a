// Python's ways to ask for a view of a value.
#pragma once

#include "arrays/framework.hpp"
#include "tilewave/graph.hpp"

namespace tilewave::python {

/// x[index], by NumPy's basic indexing.
Value indexed(const Value& x, nb::handle index);

/// NumPy's x.transpose(*axes): integers, one sequence of them, or nothing, which reverses the axes.
Value permuted(const Value& x, const nb::tuple& axes);

}  // namespace tilewave::python
