// Graphs, their inputs and numbers, and elementwise operations on values.
#include "tilewave/graph.hpp"

#include <algorithm>

#include "api/elementwise_numbers.hpp"
#include "api/graph_nodes.hpp"
#include "core/layout.hpp"
#include "core/text.hpp"
#include "plan/elementwise/broadcast.hpp"
#include "plan/elementwise/expression.hpp"

namespace tilewave {
namespace {

using elementwise::Operand;
using elementwise::Order;
using elementwise::Scalar;
using fusion::Nodes;

Value append(const std::shared_ptr<Nodes>& nodes, fusion::Node node) {
  if (nodes->list.size() == max_graph_nodes) {
    fail(ErrorKind::value, "fuse", "the graph has more than ", max_graph_nodes,
         " nodes; fuse the body of a loop rather than the whole loop");
  }
  nodes->list.push_back(std::move(node));
  return {nodes, static_cast<int>(nodes->list.size()) - 1};
}

Value add_number(const std::shared_ptr<Nodes>& nodes, const elementwise::detail::Number& number, DType type) {
  const Value value = append(nodes, {fusion::Number{static_cast<int>(nodes->numbers.size())}, {}, {type}});
  nodes->numbers.push_back(number);
  return value;
}

/// Whether `pow` of these is a square, which it computes as a product anyway.
bool is_square(elementwise::List<Term> operands, const elementwise::Signature& signature) {
  const Term& exponent = operands[1];
  return operands[0].value && !exponent.value && exponent.scalar.kind() != Scalar::Kind::complex &&
         elementwise::approximate(exponent.scalar) == 2 && !is_complex(signature.result);
}

}  // namespace

Value fusion::add_node(std::string_view operation, const decltype(Node::what)& what,
                       elementwise::List<Value> arguments, const Layout& layout) {
  Node node{what, {}, layout};
  for (const Value& argument : arguments) {
    if (argument.nodes() != arguments[0].nodes())
      fail(ErrorKind::value, operation, "its operands belong to different graphs");
    node.arguments.push_back(argument.index());
  }
  // What is asked for twice is computed once.
  const std::shared_ptr<Nodes>& nodes = arguments[0].nodes();
  for (int known = std::ranges::max(node.arguments) + 1; known < std::ssize(nodes->list); ++known) {
    if (nodes->list[known] == node) return {nodes, known};
  }
  return append(nodes, std::move(node));
}

int fusion::checked_axis(std::string_view operation, std::int64_t axis, int rank) {
  if (axis < -rank || axis >= rank)
    fail(ErrorKind::axis, operation, "axis ", axis, " is out of bounds for ", rank, " axes");
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

const Layout& Value::layout() const { return nodes_->list[index_].layout; }

Graph::Graph() : nodes_(std::make_shared<Nodes>()) {}

Value Graph::input(const Layout& layout) {
  const auto index = static_cast<int>(nodes_->inputs.size());
  check_layout("fuse", "an input", layout);
  const auto fixes_device = [](const Layout& array) { return !elementwise::is_host_value(Operand(array)); };
  if (fixes_device(layout) && layout.device != nodes_->device) {
    if (std::ranges::any_of(nodes_->inputs,
                            [&](int node) { return fixes_device(nodes_->list[node].layout); })) {
      fail(ErrorKind::value, "fuse", "input ", index, " is on ", layout.device, ", but an earlier one is on ",
           nodes_->device);
    }
    nodes_->device = layout.device;
  }
  const Value value = append(nodes_, {fusion::Input{index}, {}, layout});
  nodes_->inputs.push_back(value.index());
  return value;
}

Value Graph::full(const Dims& shape, const Scalar& number, DType dtype) {
  const Layout layout = Layout::contiguous(dtype, shape, nodes_->device);
  return fusion::add_node("full", fusion::Cast{},
                          {add_number(nodes_, elementwise::number_as(number, dtype), dtype)}, layout);
}

Value apply(Operation operation, elementwise::List<Term> operands) {
  const elementwise::Traits& traits = elementwise::traits_of(operation);
  std::vector<Operand> layouts;
  std::shared_ptr<Nodes> nodes;
  for (const Term& term : operands) {
    layouts.push_back(term.value ? Operand(term.value->layout()) : Operand(term.scalar));
    if (term.value) nodes = term.value->nodes();
  }
  const elementwise::Signature signature = elementwise::signature_of(operation, layouts);
  const Layout result = elementwise::broadcast_layout(traits, layouts, signature.result, Order::keep);
  if (!nodes) fail(ErrorKind::type, traits.name, "in a graph, at least one operand must be a value");
  if (operation == Operation::pow && is_square(operands, signature)) {
    const Value base = astype(operands[0].value.value(), signature.result);
    return base * base;
  }

  std::vector<Value> values;
  std::vector<DType> types;
  for (int i = 0; i < traits.arity; ++i) {
    const Term& term = operands[i];
    values.push_back(term.value ? *term.value
                                : add_number(nodes, elementwise::number_in(signature, i, term.scalar),
                                             signature.operands[i]));
    types.push_back(values.back().dtype());
  }
  for (const elementwise::Step& step : elementwise::operation_expression(operation, signature, types).steps) {
    std::vector<Value> arguments;
    arguments.reserve(step.arguments.size());
    for (const int argument : step.arguments) arguments.push_back(values[argument]);
    values.push_back(step.operation ? fusion::add_node(traits.name, fusion::Apply{operation}, arguments,
                                                       elementwise::cast_layout(result, step.type))
                                    : astype(arguments[0], step.type));
  }
  return values.back();
}

Value astype(const Value& x, DType dtype, Order order) {
  if (dtype == x.dtype() && order == Order::keep) return x;
  return fusion::add_node("astype", fusion::Cast{}, {x}, elementwise::cast_layout(x.layout(), dtype, order));
}

Layout result_layout(const Value& value) {
  Layout layout = elementwise::cast_layout(value.layout(), value.dtype());
  layout.device = value.nodes()->device;
  return layout;
}

}  // namespace tilewave
