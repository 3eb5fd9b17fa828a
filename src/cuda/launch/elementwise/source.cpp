#include "cuda/launch/elementwise/source.hpp"

#include <string>

#include "core/text.hpp"
#include "cuda/launch/expression_source.hpp"
#include "cuda/launch/literals.hpp"
#include "plan/elementwise/gpu_plan.hpp"

namespace tilewave::cuda {
namespace {

using cuda::literal;
using elementwise::Expression;
using elementwise::Walk;

std::string literal(const Walk& walk) {
  std::string operands;
  for (const elementwise::OperandWalk& operand : std::span(walk.operands, walk.inputs + 1)) {
    operands +=
        text("\n    {.type = ", literal(operand.type), ", .access = Access::", access_name(operand.access),
             ", .alignment = ", operand.alignment, ", .wraps = ", literal(operand.wraps),
             ", .repeats = ", literal(operand.repeats), "},");
  }
  return text("{.run = ", walk.run, ", .runs = ", walk.runs, ", .runs_go_down = ", literal(walk.runs_go_down),
              ", .realigns = ", literal(walk.realigns), ", .spaces_rows = ", literal(walk.spaces_rows),
              ", .starts_outside = ", literal(walk.starts_outside), ", .wide = ", literal(walk.wide),
              ", .row_rank = ", walk.row_rank, ", .rank = ", walk.rank, ", .inputs = ", walk.inputs,
              ", .operands = {", operands, "}}");
}

}  // namespace

KernelSource elementwise_source(const Walk& walk, const Expression& expression) {
  std::string source = text(R"(#include "cuda/device/elementwise/kernel.hpp"
using namespace tilewave;
using namespace tilewave::elementwise;
constexpr Walk config)",
                            literal(walk), ";\n");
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
