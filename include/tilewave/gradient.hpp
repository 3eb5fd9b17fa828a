// Reverse-mode differentiation of graphs.
//
//   const Value y = abs(fft::ifft(fft::fft(x) * h));
//   const Value dy = graph.input(result_layout(y));
//   const FusedPlan backward(gradients({y}, {dy}, {x, h}));
#pragma once

#include <vector>

#include "tilewave/graph.hpp"

namespace tilewave {

/// For each of `wanted`, the gradient of a real loss whose gradients at `results` are `cotangents`. It has
/// that value's type and shape, and is one more value of the graph, so it fuses and has gradients of its own.
///
/// The gradient at a complex z = a + bi is dL/da + i dL/db, as in PyTorch. None passes through integers and
/// bools. Throws if one would have to pass through attention.
TILEWAVE_EXPORT std::vector<Value> gradients(elementwise::List<Value> results,
                                             elementwise::List<Value> cotangents,
                                             elementwise::List<Value> wanted);

}  // namespace tilewave
