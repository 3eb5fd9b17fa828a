// What a graph is made of. Every node has been validated, and its arguments come before it.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <variant>
#include <vector>

#include "plan/fusion/index_map.hpp"
#include "tilewave/graph.hpp"

namespace tilewave::fusion {

struct Input {
  int index;  ///< Among the graph's inputs.
  bool operator==(const Input&) const = default;
};

/// One element in host memory. Its value is kept apart, so that no plan depends on it.
struct Number {
  int index;  ///< In Nodes::numbers.
  bool operator==(const Number&) const = default;
};

/// One step of an elementwise expression. Promotion has been spelled out as casts, but the arguments still
/// broadcast.
struct Apply {
  Operation operation;
  bool operator==(const Apply&) const = default;
};

/// To the node's type. The argument broadcasts to the node's shape.
struct Cast {
  bool operator==(const Cast&) const = default;
};

/// The argument's elements under other indices. Each node does one thing: it is a slice of one axis, a
/// selection, a new axis, a transposition, a broadcast, or frames.
struct Reindex {
  IndexMap map;  ///< From the node's indices to the argument's.
  bool operator==(const Reindex&) const = default;
};

/// Index i along `axis` is the argument's i - before, brought inside by `mode`.
struct Pad {
  int axis;
  std::int64_t before;
  Padding mode;
  bool operator==(const Pad&) const = default;
};

/// As tilewave::overlap_add.
struct OverlapAdd {
  int axis;
  std::int64_t hop;
  std::int64_t start;
  bool operator==(const OverlapAdd&) const = default;
};

/// Along one axis. A transform over several is a chain of these.
struct Transform {
  fft::Kind kind;
  int axis;
  std::int64_t length;
  fft::Norm norm;
  int type;
  bool orthogonalize;
  bool operator==(const Transform&) const = default;
};

/// A matmul, rounded to the node's type.
struct Product {
  bool operator==(const Product&) const = default;
};

/// The arguments are those of AttentionInputs' members that are present, in their order.
struct Attend {
  std::array<bool, 9> is_present;
  AttentionOptions options;
  bool operator==(const Attend&) const = default;
};

/// The second result of its argument, which is an Attend.
struct LogSumExp {
  bool operator==(const LogSumExp&) const = default;
};

struct Node {
  std::variant<Input, Number, Apply, Cast, Reindex, Pad, OverlapAdd, Transform, Product, Attend, LogSumExp>
      what;
  std::vector<int> arguments;
  Layout layout;

  template <class What>
  const What* as() const {
    return std::get_if<What>(&what);
  }
  bool is_elementwise() const { return as<Apply>() != nullptr || as<Cast>() != nullptr; }
  bool operator==(const Node&) const = default;
};

struct Nodes {
  std::deque<Node> list;  ///< References to its nodes stay valid as it grows.
  std::vector<int> inputs;
  std::vector<elementwise::detail::Number> numbers;
  Device device;
};

}  // namespace tilewave::fusion
