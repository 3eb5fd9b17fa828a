// Arguments that elementwise operations share with the steps of graphs.
#pragma once

#include "api/c/call.hpp"
#include "tilewave/elementwise.hpp"

namespace tilewave::c {

Operation operation_of(const Call& call, tilewave_operation code);
elementwise::Scalar number_of(const Call& call, const tilewave_operand& operand);

}  // namespace tilewave::c
