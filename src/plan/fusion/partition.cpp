// One pass from the results back. When it reaches a node, all of its uses are known, and it either becomes
// part of their regions or gets a kernel of its own.
#include "plan/fusion/partition.hpp"

#include <algorithm>

#include "math/padding.hpp"
#include "plan/fft/sweeps.hpp"
#include "plan/fusion/graph_facts.hpp"
#include "plan/fusion/problems.hpp"

namespace tilewave::fusion {
namespace {

using Kind = Region::Kind;
using Role = Use::Role;

/// Work, in cheap steps, that costs less to repeat than to store and read back.
constexpr int light_work = 12;

double element_count(const Dims& shape) {
  return static_cast<double>(Layout{.shape = shape}.element_count());
}

class Partitioner {
 public:
  Partitioner(const Nodes& nodes, std::span<const int> results)
      : nodes_(nodes),
        facts_(nodes, results),
        uses_of_(nodes.list.size()),
        wanted_sums_(nodes.list.size(), -1),
        results_(results) {
    out_.result_of.assign(nodes.list.size(), -1);
  }

  Partition run() {
    for (int result = 0; result < std::ssize(results_); ++result) {
      const int node = results_[result];
      const bool is_written = !at(node).arguments.empty() && at(node).as<Reindex>() == nullptr;
      if (is_written && out_.result_of[node] < 0) {
        out_.result_of[node] = result;
      } else if (at(node).layout.element_count() > 0) {
        add_whole_kernel(node);
        out_.kernels.back().copied_to = result;
      }
    }
    for (int node = count() - 1; node >= 0; --node) {
      if (!uses_of_[node].empty() || out_.result_of[node] >= 0 || wanted_sums_[node] >= 0) visit(node);
    }
    std::ranges::reverse(out_.kernels);
    for (Region& region : out_.regions)
      region.kernel = static_cast<int>(out_.kernels.size()) - 1 - region.kernel;
    return std::move(out_);
  }

 private:
  int count() const { return static_cast<int>(nodes_.list.size()); }
  const Node& at(int node) const { return nodes_.list[node]; }
  Region& region_of(int use) { return out_.regions[out_.uses[use].region]; }

  void follow_views(int& node, IndexMap& map) const {
    for (; at(node).as<Reindex>() != nullptr; node = at(node).arguments[0])
      map = composed(map, at(node).as<Reindex>()->map);
  }

  int add_use(int region, int node, IndexMap map, bool is_padded = false) {
    follow_views(node, map);
    map = still_along_unit_axes(map, out_.regions[region].shape);
    for (const int known : uses_of_[node]) {
      const Use& use = out_.uses[known];
      if (use.region == region && use.map == map && use.is_padded == is_padded) return known;
    }
    ++out_.regions[region].leaves;
    out_.uses.push_back({region, node, map, is_padded});
    return uses_of_[node].emplace_back(static_cast<int>(out_.uses.size()) - 1);
  }

  /// With a negative `node` it gives zeros.
  void add_region(int kernel, Kind kind, const Dims& shape, int node, const IndexMap& map) {
    const auto region = static_cast<int>(out_.regions.size());
    out_.regions.push_back({kind, kernel, shape});
    out_.kernels[kernel].regions.push_back(region);
    if (node >= 0) out_.regions[region].root = add_use(region, node, map);
  }

  int add_kernel(int node, const IndexMap& place) {
    out_.kernels.push_back({node, place});
    return static_cast<int>(out_.kernels.size()) - 1;
  }

  /// A kernel that evaluates all of a node. Returns its use of the node.
  int add_whole_kernel(int node) {
    const IndexMap all = identity_map(at(node).layout.rank());
    add_region(add_kernel(node, all), Kind::open, at(node).layout.shape, node, all);
    return out_.regions.back().root;
  }

  void add_operand(int kernel, int node) {
    const Layout& layout = at(node).layout;
    add_region(kernel, Kind::operand, layout.shape, node, identity_map(layout.rank()));
  }

  void add_operands(int kernel, int node) {
    for (const int argument : at(node).arguments) add_operand(kernel, argument);
  }

  void visit(int node) {
    const Node& what = at(node);
    if (what.arguments.empty() || what.layout.element_count() == 0) return;
    const std::vector<int> uses = uses_of_[node];
    const bool is_free =
        out_.result_of[node] < 0 &&
        std::ranges::none_of(uses, [&](int use) { return region_of(use).kind == Kind::operand; });
    const int only_use = is_free && uses.size() == 1 ? uses[0] : -1;
    if (!is_free && facts_.is_weighted_mean(node)) {
      const int kernel = add_kernel(node, identity_map(what.layout.rank()));
      add_operands(kernel, what.arguments[0]);
      add_operand(kernel, what.arguments[1]);
    } else if (what.is_elementwise()) {
      if (!is_free || !joins(node, uses)) return make_step(add_whole_kernel(node));
      for (const int use : uses) make_step(use);
    } else if (what.as<Transform>() != nullptr) {
      if (only_use >= 0 && closes_round_trip(only_use)) return make_transform(only_use);
      make_transform(only_use >= 0 && ends_in_transform(only_use) ? only_use : add_whole_kernel(node));
    } else if (what.as<Product>() != nullptr) {
      add_operands(make_core(only_use >= 0 && ends_in_product(only_use) ? only_use : add_whole_kernel(node)),
                   node);
    } else if (what.as<Pad>() != nullptr) {
      only_use >= 0 && can_be_boundary(only_use) ? make_boundary(only_use) : add_pieces(node);
    } else if (what.as<OverlapAdd>() != nullptr && facts_.joins_transformed_frames(node)) {
      add_join(node);
    } else if (what.as<LogSumExp>() != nullptr) {
      wanted_sums_[what.arguments[0]] = node;
    } else {
      add_operands(add_kernel(node, identity_map(what.layout.rank())), node);
      out_.kernels.back().second_node = wanted_sums_[node];
    }
  }

  // Elementwise nodes.

  bool has_room(const Region& region, int leaves, int steps) const {
    const int most_leaves = region.kind == Kind::open     ? elementwise::most_inputs
                            : region.kind == Kind::before ? most_side_operands
                                                          : most_side_operands + 1;
    // A side may need a last cast.
    return region.leaves + leaves <= most_leaves && region.steps + steps < most_steps;
  }

  /// Whether a node should be computed wherever it is used.
  bool joins(int node, const std::vector<int>& uses) {
    const auto growth = static_cast<int>(uses.size() * (at(node).arguments.size() - 1));
    // Operations leave some room for the casts of their inputs, which are not worth a kernel.
    const int steps =
        static_cast<int>(uses.size()) + (at(node).as<Apply>() != nullptr ? most_side_operands : 0);
    double evaluations = 0;
    for (const int use : uses) {
      if (!has_room(region_of(use), growth, steps)) return false;
      evaluations += element_count(region_of(use).shape);
    }
    if (facts_.work_behind(node) <= light_work) return true;
    if (uses.size() > 1) return false;
    // A kernel of elementwise work alone waits for memory, so it can repeat a broadcast operand's work too.
    const Region& region = region_of(uses[0]);
    const bool is_alone = region.kind == Kind::open && !facts_.follows_a_core(out_.uses[region.root].node);
    return is_alone || evaluations <= element_count(at(node).layout.shape);
  }

  void make_step(int use) {
    const Use own = out_.uses[use];
    --region_of(use).leaves;
    ++region_of(use).steps;
    std::vector<int> arguments;
    for (const int argument : at(own.node).arguments) {
      const IndexMap map = broadcast_map(at(own.node).layout.shape, at(argument).layout.shape);
      arguments.push_back(add_use(own.region, argument, composed(own.map, map), own.is_padded));
    }
    out_.uses[use].role = Role::step;
    out_.uses[use].arguments = std::move(arguments);
  }

  // Transforms and products.

  bool can_take_core(int use) {
    return region_of(use).kind == Kind::open && region_of(use).leaves <= most_side_operands + 1;
  }

  bool ends_in_transform(int use) {
    return can_take_core(use) &&
           facts_.runs_along_transform(out_.uses[use].node, out_.uses[use].map, region_of(use).shape);
  }

  bool ends_in_product(int use) {
    const Use& own = out_.uses[use];
    const Dims& shape = region_of(use).shape;
    return can_take_core(use) && is_one_to_one(own.map, shape) &&
           element_count(shape) == element_count(at(own.node).layout.shape) &&
           std::ranges::all_of(own.map.moves, [](const IndexMap::Move& move) { return move.step >= 0; });
  }

  /// Whether a transform is used whole in the input of its own inverse.
  bool closes_round_trip(int use) {
    const Use& own = out_.uses[use];
    const Region& region = region_of(use);
    const Kernel& kernel = out_.kernels[region.kernel];
    if (region.kind != Kind::before || kernel.cores.size() > 1 || region.boundary >= 0) return false;
    const int axis = at(own.node).as<Transform>()->axis;
    return facts_.make_a_round_trip(own.node, out_.uses[kernel.cores[0]].node) &&
           facts_.runs_along_transform(own.node, own.map, region.shape) &&
           own.map.moves[kernel.point_axis].axis == axis &&
           region.shape[kernel.point_axis] == at(own.node).layout.shape[axis];
  }

  /// Returns the kernel.
  int make_core(int use) {
    Region& region = region_of(use);
    region.kind = region.kind == Kind::open ? Kind::after : Kind::middle;
    out_.uses[use].role = Role::core;
    out_.kernels[region.kernel].cores.push_back(use);
    return region.kernel;
  }

  void make_transform(int use) {
    const int kernel = make_core(use);
    const int node = out_.uses[use].node;
    const Transform& transform = *at(node).as<Transform>();
    const int argument = at(node).arguments[0];
    IndexMap map = out_.uses[use].map;
    // Only a transform's own kernel can have a single point, and there the spaces are the same.
    const int found = axis_leading_to(map, transform.axis);
    const int axis = out_.kernels[kernel].point_axis = found < 0 ? transform.axis : found;
    map.moves[axis] = {transform.axis, 1};
    map.starts[transform.axis] = 0;
    Dims shape = region_of(use).shape;
    shape[axis] = std::min(at(argument).layout.shape[transform.axis],
                           takes_half_spectrum(transform.kind) ? transform.length / 2 + 1 : transform.length);
    add_region(kernel, facts_.takes_sides(node) ? Kind::before : Kind::operand, shape, argument, map);
  }

  void add_join(int node) {
    const auto& [axis, hop, start] = *at(node).as<OverlapAdd>();
    const int source = at(node).arguments[0];
    const Layout& frames = at(source).layout;
    IndexMap place{.starts = identity_map(frames.rank() - 1).starts};
    for (int along = 0; along < frames.rank(); ++along)
      place.moves.push_back({along - int{along > axis}, along == axis ? hop : 1});
    place.starts[axis] = start;
    add_region(add_kernel(node, place), Kind::open, frames.shape, source, identity_map(frames.rank()));
  }

  // Padding.

  /// A side has one boundary, which is kept for the signal rather than for a broadcast window.
  bool can_be_boundary(int use) {
    const Region& region = region_of(use);
    for (int axis = 0; axis < region.shape.size(); ++axis) {
      if (region.shape[axis] > 1 && out_.uses[use].map.moves[axis].axis < 0) return false;
    }
    return region.kind == Kind::before && region.boundary < 0 && has_room(region, 2, 1);
  }

  void make_boundary(int use) {
    const Use own = out_.uses[use];
    const Pad& pad = *at(own.node).as<Pad>();
    const int argument = at(own.node).arguments[0];
    const bool needs_mask = pad.mode == Padding::zeros && !facts_.is_cast_input(argument);
    region_of(use).boundary = use;
    region_of(use).leaves += needs_mask ? 1 : -1;
    region_of(use).steps += int{needs_mask};
    const int inner = add_use(own.region, argument, with_position(own.map, pad.axis), true);
    out_.uses[use].role = needs_mask ? Role::masked : Role::unpadded;
    out_.uses[use].arguments = {inner};
  }

  /// Padding on its own is a copy of the inside, and one for each end.
  void add_pieces(int node) {
    const auto& [axis, before, mode] = *at(node).as<Pad>();
    const int argument = at(node).arguments[0];
    const std::int64_t extent = at(argument).layout.shape[axis];
    const std::int64_t length = at(node).layout.shape[axis];
    const std::int64_t edges[] = {0, std::clamp<std::int64_t>(before, 0, length),
                                  std::clamp<std::int64_t>(before + extent, 0, length), length};
    for (int piece = 0; piece < 3; ++piece) {
      Dims shape = at(node).layout.shape;
      shape[axis] = edges[piece + 1] - edges[piece];
      if (shape[axis] == 0) continue;
      IndexMap place = identity_map(shape.size());
      IndexMap source = place;
      place.starts[axis] = edges[piece];
      const bool is_inside = piece == 1;
      source.starts[axis] = brought_inside(mode, edges[piece] - before, extent);
      if (!is_inside && mode == Padding::reflect) source.moves[axis].step = -1;
      if (!is_inside && mode == Padding::edge) source.moves[axis] = {};
      add_region(add_kernel(node, place), Kind::open, shape,
                 is_inside || mode != Padding::zeros ? argument : -1, source);
    }
  }

  const Nodes& nodes_;
  GraphFacts facts_;
  std::vector<std::vector<int>> uses_of_;
  std::vector<int> wanted_sums_;  // For an Attend, its LogSumExp.
  std::span<const int> results_;
  Partition out_;
};

}  // namespace

Partition partition(const Nodes& nodes, std::span<const int> results) {
  return Partitioner(nodes, results).run();
}

}  // namespace tilewave::fusion
