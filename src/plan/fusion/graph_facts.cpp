#include "plan/fusion/graph_facts.hpp"

#include <algorithm>

#include "math/integers.hpp"
#include "plan/elementwise/traits.hpp"
#include "plan/fft/sweeps.hpp"

namespace tilewave::fusion {
namespace {

constexpr int costly_step = 16;
constexpr int behind_a_core = 1 << 20;
/// Every operand beside a transform has its strides among the kernel's arguments, whose size is limited.
constexpr int most_side_axes = 7;

}  // namespace

GraphFacts::GraphFacts(const Nodes& nodes, std::span<const int> results)
    : nodes_(nodes), readers_(nodes.list.size()) {
  for (const Node& node : nodes.list) work_.push_back(work_of(node));
  for (const int node : results) ++readers_[node];
  for (auto node = static_cast<int>(nodes.list.size()) - 1; node >= 0; --node) {
    for (const int argument : at(node).arguments) readers_[argument] += int{readers_[node] > 0};
  }
}

int GraphFacts::work_of(const Node& node) const {
  if (node.as<Transform>() != nullptr || node.as<Product>() != nullptr) return behind_a_core;
  if (!node.is_elementwise() && node.as<Reindex>() == nullptr) return 0;
  const Apply* apply = node.as<Apply>();
  const bool is_costly =
      apply != nullptr && elementwise::traits_of(apply->operation).cost == elementwise::Cost::costly;
  int work = is_costly ? costly_step : int{node.is_elementwise()};
  bool has_core = false;
  for (const int argument : node.arguments) {
    work += work_[argument];
    has_core |= work_[argument] == behind_a_core;
  }
  return has_core ? behind_a_core : std::min(work, behind_a_core - 1);
}

bool GraphFacts::follows_a_core(int node) const { return work_[node] == behind_a_core; }

bool GraphFacts::is_cast_input(int node) const {
  while (at(node).as<Cast>() != nullptr || at(node).as<Reindex>() != nullptr) node = at(node).arguments[0];
  return at(node).as<Input>() != nullptr;
}

bool GraphFacts::takes_sides(int transform) const {
  const Layout& layout = at(transform).layout;
  // The parts of a complex cosine or sine transform are rows of their own, so no region sees both.
  return layout.rank() <= most_side_axes &&
         !(is_trig(at(transform).as<Transform>()->kind) && is_complex(layout.dtype));
}

bool GraphFacts::runs_along_transform(int transform, const IndexMap& map, const Dims& shape) const {
  if (!takes_sides(transform) || shape.size() > most_side_axes || !is_one_to_one(map, shape)) return false;
  const int axis = axis_leading_to(map, at(transform).as<Transform>()->axis);
  return axis >= 0 && map.moves[axis].step == 1;
}

bool GraphFacts::make_a_round_trip(int first, int second) const {
  const Transform& forward = *at(first).as<Transform>();
  const Transform& inverse = *at(second).as<Transform>();
  const bool is_pair = (forward.kind == fft::Kind::fft && inverse.kind == fft::Kind::ifft) ||
                       (forward.kind == fft::Kind::rfft && inverse.kind == fft::Kind::irfft);
  // A GPU runs a larger prime factor as a convolution of its own, whose spectrum is not the signal's.
  const bool is_direct =
      nodes_.device.is_cpu() || (forward.length >= 4 && largest_prime_factor(forward.length) <= 13);
  return is_pair && is_direct && forward.length == inverse.length &&
         at(first).layout.dtype == complex_of(at(second).layout.dtype);
}

bool GraphFacts::joins_transformed_frames(int node) const {
  const auto& [axis, hop, start] = *at(node).as<OverlapAdd>();
  int source = at(node).arguments[0];
  const Dims& shape = at(source).layout.shape;
  if (shape[axis + 1] != hop || start > 0 || start + shape[axis] * hop < at(node).layout.shape[axis])
    return false;
  IndexMap map = identity_map(shape.size());
  for (; readers_[source] == 1 && at(source).as<Reindex>() != nullptr; source = at(source).arguments[0])
    map = composed(map, at(source).as<Reindex>()->map);
  return readers_[source] == 1 && at(source).as<Transform>() != nullptr &&
         runs_along_transform(source, still_along_unit_axes(map, shape), shape);
}

bool GraphFacts::is_weighted_mean(int node) const {
  const Apply* apply = at(node).as<Apply>();
  const Layout& mean = at(node).layout;
  if (apply == nullptr || apply->operation != Operation::divide || is_complex(mean.dtype)) return false;
  const auto is_own_sum = [&](int argument, const Dims& shape) {
    const auto* sum = at(argument).as<OverlapAdd>();
    return sum != nullptr && readers_[argument] == 1 && at(argument).layout.shape == shape &&
           sum->axis == shape.size() - 1;
  };
  const auto& arguments = at(node).arguments;
  return is_own_sum(arguments[0], mean.shape) && is_own_sum(arguments[1], {mean.shape.end()[-1]}) &&
         !joins_transformed_frames(arguments[0]);
}

}  // namespace tilewave::fusion
