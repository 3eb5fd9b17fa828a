// Dividing a graph's nodes among kernels.
//
// A kernel evaluates *regions*: elementwise expressions over a space of indices. A plain kernel has one. A
// transform has one before and one after it, and a round trip one more between its two transforms. A region
// is a tree of *uses* of nodes, each under its own map from the region's space, so views leave no trace but
// in the strides of the leaves.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "plan/fusion/nodes.hpp"

namespace tilewave::fusion {

struct Use {
  enum class Role : std::uint8_t {
    leaf,      ///< Read from memory.
    step,      ///< Computed from `arguments`.
    core,      ///< Given by the kernel's transform or product.
    unpadded,  ///< The same as its one argument, which is under the region's boundary.
    masked,    ///< Its one argument inside the region's boundary, and zero outside.
  };

  int region;
  int node;  ///< Never a view.
  IndexMap map;
  bool is_padded = false;  ///< Whether the map has the position in the region's boundary as one more axis.
  Role role = Role::leaf;
  std::vector<int> arguments;
};

struct Region {
  enum class Kind : std::uint8_t {
    open,     ///< It gives a kernel's result, and could still take a transform or a product as its core.
    after,    ///< It has taken one.
    middle,   ///< It is between a transform and its inverse.
    before,   ///< It gives a transform's input.
    operand,  ///< It is a single leaf, for a kernel that can only read memory.
  };

  Kind kind;
  int kernel;
  Dims shape;
  int root = -1;      ///< A use; none for zeros.
  int boundary = -1;  ///< The use of a Pad, if any.
  int leaves = 0;     ///< The uses that are not known to be steps, and
  int steps = 0;      ///< those that are.
};

struct Kernel {
  int node;        ///< Which it writes, or a part of which.
  IndexMap place;  ///< From the space of its first region to that node.
  /// From the result back: after, middle and before. Or, without a core, the operands in their order.
  std::vector<int> regions;
  std::vector<int> cores;  ///< Uses, likewise from the result back.
  int point_axis = -1;     ///< The axis of the regions' spaces that is transformed.
  int second_node = -1;    ///< An attention's LogSumExp, if that is wanted.
  int copied_to = -1;      ///< The result that it writes instead, if the node is kept somewhere else.
};

struct Partition {
  std::vector<Use> uses;
  std::vector<Region> regions;
  std::vector<Kernel> kernels;  ///< In the order in which they run.
  /// For each node that a kernel writes, which result it is. -1 makes it a temporary.
  std::vector<int> result_of;
};

Partition partition(const Nodes& nodes, std::span<const int> results);

}  // namespace tilewave::fusion
