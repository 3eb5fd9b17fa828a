#include "plan/fusion/schedule.hpp"

#include <algorithm>
#include <limits>
#include <map>

#include "core/layout.hpp"
#include "core/text.hpp"
#include "math/integers.hpp"
#include "plan/elementwise/broadcast.hpp"
#include "plan/fusion/partition.hpp"
#include "plan/fusion/spectral.hpp"

namespace tilewave::fusion {
namespace {

using elementwise::Expression;
using Role = Use::Role;

/// An array as a region sees it.
struct Placed {
  Location location;
  /// Over the region's space, and then its position if it is padded. A number has no strides.
  Layout layout;
  bool is_number = false;
  bool is_padded = false;
};

/// A region as an expression, whose inputs are its core, if it has one, and then `operands`.
struct Work {
  Expression expression;
  std::vector<Placed> operands;
};

/// `axes` of a layout, moved to its end.
Layout with_last(const Layout& layout, int first_axis, int count) {
  Layout moved = layout;
  for (Dims* dims : {&moved.shape, &moved.byte_strides})
    std::rotate(dims->begin() + first_axis, dims->begin() + first_axis + count, dims->end());
  return moved;
}

/// A dense layout with long rows padded to 16 bytes, without which a GPU would copy it before multiplying it.
Layout with_aligned_rows(Layout layout) {
  const std::int64_t size = size_of(layout.dtype);
  std::int64_t row = size;
  for (int axis = 0; axis < layout.rank(); ++axis) {
    if (layout.byte_strides[axis] == size) row = std::max(row, size * layout.shape[axis]);
  }
  if (row < 256) return layout;
  for (std::int64_t& stride : layout.byte_strides) {
    if (stride >= row) stride = stride / row * round_up<std::int64_t>(row, 16);
  }
  return layout;
}

class Scheduler {
 public:
  Scheduler(const Nodes& nodes, std::span<const int> results, std::span<const Layout> layouts)
      : nodes_(nodes), layouts_(layouts), partition_(partition(nodes, results)) {}

  Schedule run() {
    if (std::ssize(partition_.kernels) > max_graph_kernels) {
      fail(ErrorKind::value, "fuse", "the graph needs ", partition_.kernels.size(), " kernels, but at most ",
           max_graph_kernels, " are compiled for one; fuse the body of a loop rather than the whole loop");
    }
    Schedule schedule;
    for (const Kernel& kernel : partition_.kernels) {
      stage_ = {};
      build(kernel);
      schedule.stages.push_back(std::move(stage_));
    }
    place_temporaries(schedule, temporary_sizes_);
    return schedule;
  }

 private:
  const Node& at(int node) const { return nodes_.list[node]; }
  const Region& region_of(const Kernel& kernel, int index) const {
    return partition_.regions[kernel.regions[index]];
  }

  bool is_factor(int node) const {
    return std::ranges::any_of(partition_.kernels, [&](const Kernel& kernel) {
      const auto reads = [&](int factor) {
        return partition_.uses[region_of(kernel, factor).root].node == node;
      };
      return kernel.point_axis < 0 && !kernel.cores.empty() && (reads(1) || reads(2));
    });
  }

  /// Where all of a node is.
  Placed memory_of(int node) {
    const Layout& own = at(node).layout;
    if (const auto* number = at(node).as<Number>())
      return {{Location::Kind::number, number->index}, own, true};
    if (const auto* input = at(node).as<Input>())
      return {
          {Location::Kind::input, input->index}, own, elementwise::is_host_value(elementwise::Operand(own))};
    if (const int result = partition_.result_of[node]; result >= 0) return result_memory(result);
    Layout dense = elementwise::cast_layout(own, own.dtype);
    dense.device = nodes_.device;
    if (!nodes_.device.is_cpu() && is_factor(node)) dense = with_aligned_rows(dense);
    const auto [entry, is_new] = temporaries_.try_emplace(node, static_cast<int>(temporary_sizes_.size()));
    if (is_new) temporary_sizes_.push_back(span_of(dense).size());
    return {{Location::Kind::temporary, entry->second}, dense};
  }

  Placed result_memory(int result) const { return {{Location::Kind::result, result}, layouts_[result]}; }

  static Placed seen_through(Placed memory, const IndexMap& map, const Dims& shape, bool is_padded = false) {
    memory.is_padded = is_padded;
    if (memory.is_number) return memory;
    const Dims strides = strides_through(map, memory.layout);
    // Frames overlap, but their samples are moved once.
    double elements = is_padded ? std::numeric_limits<double>::infinity() : 1;
    for (int axis = 0; axis < shape.size(); ++axis)
      elements *= strides[axis] == 0 ? 1 : static_cast<double>(shape[axis]);
    const std::int64_t all =
        std::min(memory.layout.element_count() * size_of(memory.layout.dtype), span_of(memory.layout).size());
    memory.location.bytes = static_cast<std::int64_t>(
        std::min(elements * size_of(memory.layout.dtype), static_cast<double>(all)));
    memory.location.offset = offset_through(map, memory.layout);
    memory.layout.shape = shape;
    memory.layout.byte_strides = strides;
    return memory;
  }

  static Placed constant(Location::Kind kind, DType type, bool is_padded = false) {
    return {{kind}, {type}, true, is_padded};
  }

  /// The uses of a region, with arguments first.
  void list_uses(int use, std::vector<int>& listed) const {
    if (std::ranges::find(listed, use) != listed.end()) return;
    for (const int argument : partition_.uses[use].arguments) list_uses(argument, listed);
    listed.push_back(use);
  }

  /// The expression ends with a cast if it does not give `type`.
  Work work_of(const Region& region, DType type) {
    if (region.root < 0) return {{{type}, {}}, {constant(Location::Kind::zero, type)}};
    std::vector<int> listed;
    list_uses(region.root, listed);
    const auto core =
        std::ranges::find(listed, Role::core, [&](int use) { return partition_.uses[use].role; });
    if (core != listed.end()) std::rotate(listed.begin(), core, core + 1);

    Work work;
    Expression& expression = work.expression;
    std::map<int, int> values;
    const auto add_operand = [&](const Placed& operand) {
      work.operands.push_back(operand);
      expression.inputs.push_back(operand.layout.dtype);
    };
    int mask = 0;
    for (const int index : listed) {
      const Use& use = partition_.uses[index];
      const DType own = at(use.node).layout.dtype;
      values[index] = expression.input_count();
      if (use.role == Role::core) expression.inputs.push_back(own);
      if (use.role == Role::leaf)
        add_operand(seen_through(memory_of(use.node), use.map, region.shape, use.is_padded));
      if (use.role == Role::masked) {
        mask = expression.input_count();
        add_operand(constant(Location::Kind::truth, DType::boolean, true));
        add_operand(constant(Location::Kind::zero, own));
      }
    }
    for (const int index : listed) {
      const Use& use = partition_.uses[index];
      elementwise::Step step{std::nullopt, at(use.node).layout.dtype, {}};
      for (const int argument : use.arguments) step.arguments.push_back(values[argument]);
      if (use.role == Role::unpadded) values[index] = step.arguments[0];
      if (use.role == Role::masked) step = {Operation::where, step.type, {mask, step.arguments[0], mask + 1}};
      if (const auto* apply = at(use.node).as<Apply>()) step.operation = apply->operation;
      if (use.role != Role::step && use.role != Role::masked) continue;
      values[index] = expression.value_count();
      expression.steps.push_back(std::move(step));
    }
    if (const int last = expression.value_count() - 1; expression.type_of(last) != type)
      expression.steps.push_back({std::nullopt, type, {last}});
    return work;
  }

  /// Makes an array the stage's next operand.
  Layout read(const Placed& operand) {
    stage_.operands.push_back(operand.location);
    return operand.layout;
  }

  Layout write(const Placed& result) {
    stage_.results.push_back(result.location);
    return result.layout;
  }

  /// For a kernel that can only read memory.
  Layout read(const Region& region) {
    const Use& use = partition_.uses[region.root];
    Placed memory = memory_of(use.node);
    if (memory.layout.device != nodes_.device)
      fail(ErrorKind::value, "fuse", "an operand is on ", memory.layout.device, ", but the graph runs on ",
           nodes_.device);
    memory.is_number = false;
    return read(seen_through(memory, use.map, region.shape));
  }

  Placed target_of(const Kernel& kernel) {
    return kernel.copied_to >= 0 ? result_memory(kernel.copied_to) : memory_of(kernel.node);
  }

  Placed whole(int node) {
    const Layout& layout = at(node).layout;
    return seen_through(memory_of(node), identity_map(layout.rank()), layout.shape);
  }

  void build(const Kernel& kernel) {
    const Node& node = at(kernel.node);
    if (kernel.point_axis >= 0) {
      stage_.problem = spectral_problem(kernel);
    } else if (!kernel.cores.empty()) {
      stage_.problem = product_problem(kernel);
    } else if (region_of(kernel, 0).kind == Region::Kind::open) {
      MapProblem problem = map_problem(kernel);
      if (problem.expression.steps.empty())
        problem.expression = elementwise::cast_expression(node.layout.dtype, node.layout.dtype);
      stage_.problem = std::move(problem);
    } else if (node.as<Attend>() == nullptr) {
      stage_.problem = overlap_add_problem(kernel);
    } else {
      AttentionProblem problem{*node.as<Attend>(), {}, {write(whole(kernel.node))}};
      if (kernel.second_node >= 0) problem.results.push_back(write(whole(kernel.second_node)));
      for (const int region : kernel.regions) problem.operands.push_back(read(partition_.regions[region]));
      stage_.problem = std::move(problem);
    }
  }

  MapProblem map_problem(const Kernel& kernel) {
    const Region& region = region_of(kernel, 0);
    Work work = work_of(region, at(kernel.node).layout.dtype);
    MapProblem problem{
        std::move(work.expression), {}, write(seen_through(target_of(kernel), kernel.place, region.shape))};
    for (const Placed& operand : work.operands) problem.operands.push_back(read(operand));
    return problem;
  }

  /// The kernel's node is the overlap-add, or else a weighted mean.
  OverlapAddProblem overlap_add_problem(const Kernel& kernel) {
    const bool divides = kernel.regions.size() > 1;
    const auto& [axis, hop, start] =
        *at(divides ? at(kernel.node).arguments[0] : kernel.node).as<OverlapAdd>();
    const Layout frames = read(region_of(kernel, 0));
    if (divides) read(region_of(kernel, 1));
    return {with_last(frames, axis, 2), with_last(write(whole(kernel.node)), axis, 1), hop, start, divides};
  }

  ProductProblem product_problem(const Kernel& kernel) {
    ProductProblem problem{read(region_of(kernel, 1)), read(region_of(kernel, 2)), map_problem(kernel)};
    // The region may see the product transposed, so its arrays are given the product's axes.
    const Use& core = partition_.uses[kernel.cores[0]];
    const auto turn = [&](Layout& layout) {
      Layout turned = at(core.node).layout;
      turned.dtype = layout.dtype;
      std::ranges::fill(turned.byte_strides, 0);
      for (int axis = 0; axis < layout.rank(); ++axis) {
        if (const int own = core.map.moves[axis].axis; own >= 0)
          turned.byte_strides[own] = layout.byte_strides[axis];
      }
      layout = turned;
    };
    turn(problem.epilogue.result);
    for (Layout& operand : problem.epilogue.operands) {
      if (operand.rank() > 0) turn(operand);
    }
    return problem;
  }

  /// The axes of a space but `point_axis` are its rows.
  static Dims rows_of(const Dims& dims, int rank, int point_axis) {
    Dims rows;
    for (int axis = 0; axis < rank; ++axis) {
      if (axis != point_axis) rows.push_back(dims.empty() ? 0 : dims[axis]);
    }
    return rows;
  }

  static RowOperand row_operand(const Placed& array, int rank, int point_axis) {
    const Dims& strides = array.layout.byte_strides;
    return {.type = array.layout.dtype,
            .is_number = array.is_number,
            .is_padded = array.is_padded,
            .point_stride = array.is_number ? 0 : strides[point_axis],
            .position_stride = array.is_padded && !array.is_number ? strides[rank] : 0,
            .row_strides = rows_of(strides, rank, point_axis)};
  }

  /// For positions that move as `map` does along `axis`.
  static Boundary boundary_of(const IndexMap& map, int axis, int point_axis, Padding mode, std::int64_t count,
                              std::int64_t before) {
    const auto step_of = [&](const IndexMap::Move& move) { return move.axis == axis ? move.step : 0; };
    Dims steps;
    for (const IndexMap::Move& move : map.moves) steps.push_back(step_of(move));
    return {mode, count, map.starts[axis] - before, step_of(map.moves[point_axis]),
            rows_of(steps, steps.size(), point_axis)};
  }

  Side side_of(const Region& region, int point_axis, DType type) {
    Work work = work_of(region, type);
    const bool has_core = region.kind == Region::Kind::after || region.kind == Region::Kind::middle;
    Side side{has_core ? without_roots(work.expression) : work.expression};
    for (const Placed& operand : work.operands) {
      read(operand);
      side.operands.push_back(row_operand(operand, region.shape.size(), point_axis));
    }
    if (region.boundary >= 0) {
      const Use& use = partition_.uses[region.boundary];
      const auto& [axis, before, mode] = *at(use.node).as<Pad>();
      side.boundary = boundary_of(use.map, axis, point_axis, mode,
                                  at(at(use.node).arguments[0]).layout.shape[axis], before);
    }
    return side;
  }

  FftProblem transform_of(int core, const Region& input, int point_axis) const {
    const Node& node = at(partition_.uses[core].node);
    return row_transform(*node.as<Transform>(), at(node.arguments[0]).layout.dtype, input.shape[point_axis]);
  }

  SpectralProblem spectral_problem(const Kernel& kernel) {
    const int axis = kernel.point_axis;
    const Region& after = region_of(kernel, 0);
    const Region& before = partition_.regions[kernel.regions.back()];
    const int rank = after.shape.size();
    SpectralProblem problem{.rows = rows_of(after.shape, rank, axis),
                            .transform = transform_of(kernel.cores.back(), before, axis)};
    problem.before = side_of(before, axis, problem.transform.input_type);
    if (kernel.cores.size() > 1) {
      const Region& middle = region_of(kernel, 1);
      problem.round_trip = {side_of(middle, axis, problem.transform.output_type()),
                            transform_of(kernel.cores[0], middle, axis)};
      problem.round_trip->inverse.input_type = problem.transform.output_type();
    }
    const Use& last = partition_.uses[kernel.cores[0]];
    problem.first_kept = last.map.starts[at(last.node).as<Transform>()->axis];
    problem.kept = after.shape[axis];
    problem.after = side_of(after, axis, at(kernel.node).layout.dtype);

    IndexMap place = kernel.place;
    const OverlapAdd* join = kernel.copied_to < 0 ? at(kernel.node).as<OverlapAdd>() : nullptr;
    if (join != nullptr) {
      problem.after.boundary =
          boundary_of(place, join->axis, axis, Padding::zeros, at(kernel.node).layout.shape[join->axis], 0);
      place = with_position(place, join->axis);
    }
    const Placed result = seen_through(target_of(kernel), place, after.shape, join != nullptr);
    write(result);
    problem.result = row_operand(result, rank, axis);
    finish_rows(problem);
    return problem;
  }

  const Nodes& nodes_;
  std::span<const Layout> layouts_;
  Partition partition_;
  std::map<int, int> temporaries_;  // By node.
  std::vector<std::int64_t> temporary_sizes_;
  Stage stage_;
};

}  // namespace

Schedule schedule_of(const Nodes& nodes, std::span<const int> results, std::span<const Layout> layouts) {
  return Scheduler(nodes, results, layouts).run();
}

}  // namespace tilewave::fusion
