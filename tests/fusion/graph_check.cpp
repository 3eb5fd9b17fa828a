#include "fusion/graph_check.hpp"

#include <stdexcept>

#include "fft/expected.hpp"
#include "plan/fusion/schedule.hpp"

namespace tilewave::test {
namespace {

using fusion::Node;

Dims index_at(std::int64_t flat, const Dims& shape) {
  Dims index = shape;
  for (int axis = shape.size() - 1; axis >= 0; flat /= shape[axis--]) index[axis] = flat % shape[axis];
  return index;
}

/// The last axes of `index` are the array's, which broadcasts.
std::size_t flat_at(const Dims& index, const Dims& shape) {
  std::int64_t flat = 0;
  for (int axis = 0; axis < shape.size(); ++axis)
    flat = flat * shape[axis] + (shape[axis] == 1 ? 0 : index[index.size() - shape.size() + axis]);
  return flat;
}

Exact applied(Operation operation, const ExactSignal& x) {
  switch (operation) {
    case Operation::add:
      return x[0] + x[1];
    case Operation::subtract:
      return x[0] - x[1];
    case Operation::multiply:
      return x[0] * x[1];
    case Operation::divide:
      return x[0] / x[1];
    case Operation::abs:
      return std::abs(x[0]);
    case Operation::conj:
      return std::conj(x[0]);
    case Operation::real:
      return x[0].real();
    case Operation::exp:
      return std::exp(x[0]);
    default:
      throw std::logic_error("the reference lacks an operation");
  }
}

class Evaluator {
 public:
  Evaluator(const fusion::Nodes& nodes, const std::vector<ExactSignal>& inputs)
      : nodes_(nodes), inputs_(inputs) {}

  ExactSignal up_to(int last) {
    for (int index = 0; index <= last; ++index) values_.push_back(whole(nodes_.list[index]));
    return values_.back();
  }

 private:
  const Dims& shape_of(const Node& node, int argument = 0) const {
    return nodes_.list[node.arguments[argument]].layout.shape;
  }
  Exact read(const Node& node, const Dims& index, int argument = 0) const {
    return values_[node.arguments[argument]].at(flat_at(index, shape_of(node, argument)));
  }

  ExactSignal whole(const Node& node) const {
    if (const auto* input = node.as<fusion::Input>()) return inputs_[input->index];
    if (const auto* number = node.as<fusion::Number>()) {
      std::complex<double> value;
      astype({node.layout, nodes_.numbers[number->index].data()}, view(&value, {}));
      return {value};
    }
    if (const auto* transform = node.as<fusion::Transform>()) {
      const auto& [kind, axis, length, norm, type, orthogonalize] = *transform;
      return expected_values(kind, shape_of(node), values_[node.arguments[0]],
                             {length, axis, norm, type, orthogonalize});
    }
    ExactSignal values(node.layout.element_count());
    if (const auto* sum = node.as<fusion::OverlapAdd>()) {
      for (std::int64_t flat = 0; flat < std::ssize(values_[node.arguments[0]]); ++flat) {
        Dims index = index_at(flat, shape_of(node));
        const std::int64_t time = index[sum->axis + 1] += sum->start + index[sum->axis] * sum->hop;
        std::shift_left(index.begin() + sum->axis, index.end(), 1);
        index.truncate(node.layout.rank());
        if (time >= 0 && time < node.layout.shape[sum->axis])
          values[flat_at(index, node.layout.shape)] += values_[node.arguments[0]][flat];
      }
      return values;
    }
    for (std::int64_t flat = 0; flat < std::ssize(values); ++flat)
      values[flat] = element(node, index_at(flat, node.layout.shape));
    return values;
  }

  Exact element(const Node& node, Dims index) const {
    if (const auto* apply = node.as<fusion::Apply>()) {
      ExactSignal arguments;
      while (arguments.size() < node.arguments.size())
        arguments.push_back(read(node, index, static_cast<int>(arguments.size())));
      return applied(apply->operation, arguments);
    }
    if (const auto* view = node.as<fusion::Reindex>()) {
      Dims source = view->map.starts;
      for (int axis = 0; axis < index.size(); ++axis) {
        if (const auto& [to, step] = view->map.moves[axis]; to >= 0) source[to] += step * index[axis];
      }
      return read(node, source);
    }
    if (const auto* pad = node.as<fusion::Pad>()) {
      const std::int64_t count = shape_of(node)[pad->axis];
      std::int64_t& at = index[pad->axis] -= pad->before;
      if (pad->mode == Padding::reflect) at = count - 1 - std::abs(count - 1 - std::abs(at));
      if (pad->mode == Padding::edge) at = std::clamp<std::int64_t>(at, 0, count - 1);
      if (pad->mode == Padding::wrap) at = (at + count) % count;
      return at < 0 || at >= count ? 0 : read(node, index);
    }
    if (node.as<fusion::Product>() == nullptr) return read(node, index);
    Exact sum;
    Dims other = index;
    for (std::int64_t k = 0; k < shape_of(node).end()[-1]; ++k) {
      index.end()[-1] = other.end()[-2] = k;
      sum += read(node, index) * read(node, other, 1);
    }
    return sum;
  }

  const fusion::Nodes& nodes_;
  const std::vector<ExactSignal>& inputs_;
  std::vector<ExactSignal> values_;
};

double tolerance_of(DType type) {
  return type == DType::bfloat16           ? 4e-3
         : type == DType::float16          ? 5e-4
         : real_of(type) == DType::float32 ? 1.2e-6
                                           : 4e-15;
}

}  // namespace

ExactSignal exact_values(const Value& value, const std::vector<ExactSignal>& inputs) {
  return Evaluator(*value.nodes(), inputs).up_to(value.index());
}

testing::AssertionResult computes_its_graph(const GraphCase& given, Device device) {
  Graph graph;
  std::vector<TestArray> inputs;
  std::vector<ExactSignal> contents;
  std::vector<const void*> sources;
  Values values;
  for (const auto& [type, shape, arrangement] : given.inputs) {
    TestArray& input = inputs.emplace_back(type, shape, device, arrangement);
    input.randomise(inputs.size());
    contents.push_back(input.values());
    sources.push_back(input.view().data);
    values.push_back(graph.input(input.view()));
  }
  const Values results = given.build(values);
  std::vector<TestArray> outputs;
  std::vector<Layout> layouts;
  std::vector<void*> targets;
  std::vector<int> nodes;
  for (const Value& result : results) {
    const View out = outputs.emplace_back(result.dtype(), result.shape(), device, given.results).view();
    layouts.push_back(out);
    targets.push_back(out.data);
    nodes.push_back(result.index());
  }
  const FusedPlan plan(results, layouts);
  plan(sources, targets);

  const auto stages = std::ssize(fusion::schedule_of(*results[0].nodes(), nodes, layouts).stages);
  if (given.stages >= 0 && stages != given.stages)
    return testing::AssertionFailure() << stages << " stages: " << plan.describe();
  for (std::size_t i = 0; i < results.size(); ++i) {
    const double error = relative_error(outputs[i].values(), exact_values(results[i], contents));
    if (!(error <= tolerance_of(results[i].dtype())) || !outputs[i].has_clean_gaps())
      return testing::AssertionFailure()
             << "result " << i << " has an error of " << error << " or dirty gaps: " << plan.describe();
  }
  return testing::AssertionSuccess();
}

}  // namespace tilewave::test
