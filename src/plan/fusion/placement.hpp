// Where the nodes of a partitioned graph are in memory.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "plan/fusion/partition.hpp"
#include "plan/fusion/schedule.hpp"

namespace tilewave::fusion {

/// An array as a region sees it.
struct Placed {
  Location location;
  /// Over the region's space, and then its position if it is padded. A number has no strides.
  Layout layout;
  bool is_number = false;
  bool is_padded = false;
};

/// The part of `memory` that a space of `shape` reaches through `map`.
Placed seen_through(Placed memory, const IndexMap& map, const Dims& shape, bool is_padded = false);

/// It keeps references to its arguments. `results` are the layouts of the graph's results.
class Placement {
 public:
  Placement(const Nodes& nodes, const Partition& partition, std::span<const Layout> results)
      : nodes_(nodes), partition_(partition), results_(results) {}

  /// Where all of a node is. One that is neither an input nor a result becomes a temporary.
  Placed memory_of(int node);
  Placed result_memory(int result) const { return {{Location::Kind::result, result}, results_[result]}; }
  /// In bytes, for those so far.
  std::span<const std::int64_t> temporary_sizes() const { return temporary_sizes_; }

 private:
  bool is_factor(int node) const;

  const Nodes& nodes_;
  const Partition& partition_;
  std::span<const Layout> results_;
  std::map<int, int> temporaries_;  // By node.
  std::vector<std::int64_t> temporary_sizes_;
};

}  // namespace tilewave::fusion
