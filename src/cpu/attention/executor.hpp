#pragma once

#include <memory>

#include "cpu/matmul/amx.hpp"
#include "plan/attention/problem.hpp"

namespace tilewave::cpu {

std::unique_ptr<attention_plan::Executor> make_attention_executor(
    const attention_plan::Signature& signature, matmul::SlicedKernel sliced = matmul::find_sliced_kernel());

}  // namespace tilewave::cpu
