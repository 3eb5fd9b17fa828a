#include "plan/fusion/schedule.hpp"

#include <algorithm>

#include "core/layout.hpp"
#include "core/text.hpp"
#include "plan/elementwise/broadcast.hpp"
#include "plan/fusion/spectral.hpp"
#include "plan/fusion/work.hpp"

namespace tilewave::fusion {
namespace {

/// `axes` of a layout, moved to its end.
Layout with_last(const Layout& layout, int first_axis, int count) {
  Layout moved = layout;
  for (Dims* dims : {&moved.shape, &moved.byte_strides})
    std::rotate(dims->begin() + first_axis, dims->begin() + first_axis + count, dims->end());
  return moved;
}

class Scheduler {
 public:
  Scheduler(const Nodes& nodes, std::span<const int> results, std::span<const Layout> layouts)
      : nodes_(nodes), partition_(partition(nodes, results)), placement_(nodes, partition_, layouts) {}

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
    place_temporaries(schedule, placement_.temporary_sizes());
    return schedule;
  }

 private:
  const Node& at(int node) const { return nodes_.list[node]; }
  const Region& region_of(const Kernel& kernel, int index) const {
    return partition_.regions[kernel.regions[index]];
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
    Placed memory = placement_.memory_of(use.node);
    if (memory.layout.device != nodes_.device)
      fail(ErrorKind::value, "fuse", "an operand is on ", memory.layout.device, ", but the graph runs on ",
           nodes_.device);
    memory.is_number = false;
    return read(seen_through(memory, use.map, region.shape));
  }

  Placed target_of(const Kernel& kernel) {
    return kernel.copied_to >= 0 ? placement_.result_memory(kernel.copied_to)
                                 : placement_.memory_of(kernel.node);
  }

  Placed whole(int node) {
    const Layout& layout = at(node).layout;
    return seen_through(placement_.memory_of(node), identity_map(layout.rank()), layout.shape);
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
    Work work = work_of(region, at(kernel.node).layout.dtype, nodes_, partition_, placement_);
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
    Work work = work_of(region, type, nodes_, partition_, placement_);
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
  Partition partition_;
  Placement placement_;
  Stage stage_;
};

}  // namespace

Schedule schedule_of(const Nodes& nodes, std::span<const int> results, std::span<const Layout> layouts) {
  return Scheduler(nodes, results, layouts).run();
}

}  // namespace tilewave::fusion
