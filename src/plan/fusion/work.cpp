#include "plan/fusion/work.hpp"

#include <algorithm>
#include <map>

namespace tilewave::fusion {
namespace {

using Role = Use::Role;

Placed constant(Location::Kind kind, DType type, bool is_padded = false) {
  return {{kind}, {type}, true, is_padded};
}

/// The uses of a region, with arguments first.
void list_uses(const Partition& partition, int use, std::vector<int>& listed) {
  if (std::ranges::find(listed, use) != listed.end()) return;
  for (const int argument : partition.uses[use].arguments) list_uses(partition, argument, listed);
  listed.push_back(use);
}

}  // namespace

Work work_of(const Region& region, DType type, const Nodes& nodes, const Partition& partition,
             Placement& placement) {
  if (region.root < 0) return {{{type}, {}}, {constant(Location::Kind::zero, type)}};
  std::vector<int> listed;
  list_uses(partition, region.root, listed);
  const auto core = std::ranges::find(listed, Role::core, [&](int use) { return partition.uses[use].role; });
  if (core != listed.end()) std::rotate(listed.begin(), core, core + 1);

  Work work;
  elementwise::Expression& expression = work.expression;
  std::map<int, int> values;
  const auto add_operand = [&](const Placed& operand) {
    work.operands.push_back(operand);
    expression.inputs.push_back(operand.layout.dtype);
  };
  int mask = 0;
  for (const int index : listed) {
    const Use& use = partition.uses[index];
    const DType own = nodes.list[use.node].layout.dtype;
    values[index] = expression.input_count();
    if (use.role == Role::core) expression.inputs.push_back(own);
    if (use.role == Role::leaf)
      add_operand(seen_through(placement.memory_of(use.node), use.map, region.shape, use.is_padded));
    if (use.role == Role::masked) {
      mask = expression.input_count();
      add_operand(constant(Location::Kind::truth, DType::boolean, true));
      add_operand(constant(Location::Kind::zero, own));
    }
  }
  for (const int index : listed) {
    const Use& use = partition.uses[index];
    elementwise::Step step{std::nullopt, nodes.list[use.node].layout.dtype, {}};
    for (const int argument : use.arguments) step.arguments.push_back(values[argument]);
    if (use.role == Role::unpadded) values[index] = step.arguments[0];
    if (use.role == Role::masked) step = {Operation::where, step.type, {mask, step.arguments[0], mask + 1}};
    if (const auto* apply = nodes.list[use.node].as<Apply>()) step.operation = apply->operation;
    if (use.role != Role::step && use.role != Role::masked) continue;
    values[index] = expression.value_count();
    expression.steps.push_back(std::move(step));
  }
  if (const int last = expression.value_count() - 1; expression.type_of(last) != type)
    expression.steps.push_back({std::nullopt, type, {last}});
  return work;
}

}  // namespace tilewave::fusion
