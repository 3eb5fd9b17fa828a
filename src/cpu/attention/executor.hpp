#pragma once

#include <memory>

#include "cpu/matmul/sliced_product.hpp"
#include "plan/attention/problem.hpp"

namespace tilewave::cpu {

std::unique_ptr<attention_plan::Executor> make_attention_executor(
    const attention_plan::Signature& signature, matmul::SlicedKernel sliced = matmul::find_amx_kernel());

}  // namespace tilewave::cpu
