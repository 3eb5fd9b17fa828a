// What the functions that add to a graph share.
#pragma once

#include <string_view>

#include "plan/fusion/nodes.hpp"

namespace tilewave::fusion {

/// Adds a node to the graph of its arguments. Throws if they are of several graphs, or the graph is full.
Value add_node(std::string_view operation, const decltype(Node::what)& what,
               elementwise::List<Value> arguments, const Layout& layout);

/// Zeros in `like`'s graph.
inline Value zeros(const Value& like, const Layout& layout) {
  return Graph(like).full(layout.shape, elementwise::Scalar(0), layout.dtype);
}

/// Counted from the front. Throws unless it is from -rank to below rank.
int checked_axis(std::string_view operation, std::int64_t axis, int rank);

}  // namespace tilewave::fusion
