// What can be told of a graph's nodes before any has a kernel.
#pragma once

#include <span>
#include <vector>

#include "plan/fusion/nodes.hpp"

namespace tilewave::fusion {

class GraphFacts {
 public:
  GraphFacts(const Nodes& nodes, std::span<const int> results);

  /// The cheap steps that one element of a node would cost again if its region were copied.
  int work_behind(int node) const { return work_[node]; }
  /// Whether only elementwise work and views lie between a node and a transform or a product.
  bool follows_a_core(int node) const;
  /// Whether a node is zero where its leaves are.
  bool is_cast_input(int node) const;

  /// Whether any work can be fused into a transform.
  bool takes_sides(int transform) const;
  /// Whether a space of `shape` sees each of some rows of a transform once, and a run of their points in
  /// order.
  bool runs_along_transform(int transform, const IndexMap& map, const Dims& shape) const;
  bool make_a_round_trip(int first, int second) const;
  /// Whether an overlap-add only lays the rows of a transform end to end, which its kernel can do itself.
  bool joins_transformed_frames(int node) const;
  /// Whether a node divides an overlap-add by the overlap-add of its weights, as an inverse STFT does.
  bool is_weighted_mean(int node) const;

 private:
  const Node& at(int node) const { return nodes_.list[node]; }
  int work_of(const Node& node) const;

  const Nodes& nodes_;
  std::vector<int> readers_;
  std::vector<int> work_;
};

}  // namespace tilewave::fusion
