#include "cuda/launch/elementwise/source.hpp"

#include <string>

#include "core/text.hpp"
#include "cuda/launch/expression_source.hpp"
#include "plan/elementwise/gpu_plan.hpp"

namespace tilewave::cuda {
namespace {

using cuda::spelled;
using elementwise::Expression;
using elementwise::Walk;

const char* spelled(bool flag) { return flag ? "true" : "false"; }

std::string spelled(const Walk& walk) {
  std::string operands;
  for (const elementwise::OperandWalk& operand : std::span(walk.operands, walk.inputs + 1)) {
    operands +=
        text("\n    {.type = ", spelled(operand.type), ", .access = Access::", access_name(operand.access),
             ", .alignment = ", operand.alignment, ", .wraps = ", spelled(operand.wraps),
             ", .repeats = ", spelled(operand.repeats), "},");
  }
  return text("{.run = ", walk.run, ", .runs = ", walk.runs, ", .runs_go_down = ", spelled(walk.runs_go_down),
              ", .realigns = ", spelled(walk.realigns), ", .spaces_rows = ", spelled(walk.spaces_rows),
              ", .wide = ", spelled(walk.wide), ", .row_rank = ", walk.row_rank, ", .rank = ", walk.rank,
              ", .inputs = ", walk.inputs, ", .operands = {", operands, "}}");
}

}  // namespace

KernelSource elementwise_source(const Walk& walk, const Expression& expression) {
  std::string source = text(R"(#include "cuda/device/elementwise/kernel.hpp"
using namespace tilewave;
using namespace tilewave::elementwise;
constexpr Walk config)",
                            spelled(walk), ";\n");
  source += text("using Formula = ", spelled(expression), ";\n");
  std::string inputs;
  for (int operand = 1; operand <= walk.inputs; ++operand) inputs += text(", ", operand);
  source += text(R"(extern "C" __global__ void __launch_bounds__(most_walk_threads)
    elementwise_kernel(const __grid_constant__ Arguments<config> arguments) {
  walk<config, Formula)",
                 inputs, ">(arguments);\n}\n");
  return {"elementwise_kernel", source};
}

}  // namespace tilewave::cuda
