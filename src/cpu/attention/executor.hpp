#pragma once

#include <memory>

#include "plan/attention/problem.hpp"

namespace tilewave::cpu {

std::unique_ptr<attention_plan::Executor> make_attention_executor(const attention_plan::Signature& signature);

}  // namespace tilewave::cpu
