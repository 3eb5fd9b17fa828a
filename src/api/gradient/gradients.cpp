#include <algorithm>

#include "api/gradient/rules.hpp"
#include "core/text.hpp"
#include "tilewave/gradient.hpp"

namespace tilewave {
namespace gradient {
namespace {

constexpr std::string_view operation = "gradients";

bool is_continuous(DType type) { return is_float(type) || is_complex(type); }

/// A cast's own work is undone by the change of type that follows every rule.
Value pull_back(const fusion::Cast& /*cast*/, const Step& step) { return step.cotangent; }

std::optional<Value> pull_back_through(const fusion::Node& node, const Step& step) {
  const auto rule = [&](const auto& what) -> std::optional<Value> {
    if constexpr (requires { pull_back(what, step); }) {
      return pull_back(what, step);
    } else {
      // Inputs and numbers have no arguments, which leaves attention and its second result.
      fail(ErrorKind::value, "attention",
           "there is no backward pass yet, so no gradient can pass through it; detach its inputs");
    }
  };
  return std::visit(rule, node.what);
}

/// The gradients found so far, at the values that depend on a wanted one.
class Totals {
 public:
  Totals(const fusion::Nodes& nodes, elementwise::List<Value> wanted)
      : is_needed_(nodes.list.size()), totals_(nodes.list.size()) {
    for (const Value& value : wanted) is_needed_[value.index()] = true;
    for (std::size_t index = 0; index < nodes.list.size(); ++index) {
      const fusion::Node& node = nodes.list[index];
      const bool depends = std::ranges::any_of(node.arguments, [&](int from) { return is_needed_[from]; });
      is_needed_[index] = (is_needed_[index] || depends) && is_continuous(node.layout.dtype) &&
                          node.layout.element_count() > 0;
    }
  }

  int size() const { return static_cast<int>(totals_.size()); }
  bool needs(const Value& value) const { return is_needed_[value.index()]; }
  const std::optional<Value>& at(int index) const { return totals_[index]; }

  void add(const Value& value, const Value& part) {
    const bool drops_imaginary = is_complex(part.dtype()) && !is_complex(value.dtype());
    // float8 has no arithmetic, and too few digits to carry a gradient.
    const DType type = is_float8(value.dtype()) ? DType::float32 : value.dtype();
    const Value term = as_type(sum_to(drops_imaginary ? real(part) : part, value.shape()), type);
    std::optional<Value>& total = totals_[value.index()];
    total = total ? *total + term : term;
  }

 private:
  std::vector<bool> is_needed_;
  std::vector<std::optional<Value>> totals_;
};

void check(elementwise::List<Value> results, elementwise::List<Value> cotangents,
           elementwise::List<Value> wanted) {
  if (results.size() != cotangents.size()) {
    fail(ErrorKind::value, operation, "there are ", results.size(), " results, but ", cotangents.size(),
         " cotangents");
  }
  for (const auto& values : {results, cotangents, wanted}) {
    if (std::ranges::any_of(values, [&](const Value& value) { return value.nodes() != wanted[0].nodes(); }))
      fail(ErrorKind::value, operation, "the values belong to different graphs");
  }
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (cotangents[i].shape() != results[i].shape()) {
      fail(ErrorKind::value, operation, "result ", i, " is ", results[i].shape(), ", but its cotangent is ",
           cotangents[i].shape());
    }
  }
  for (const Value& value : wanted) {
    if (!is_continuous(value.dtype()))
      fail(ErrorKind::type, operation, "a value of ", value.dtype(), " has no gradient");
  }
}

}  // namespace
}  // namespace gradient

std::vector<Value> gradients(elementwise::List<Value> results, elementwise::List<Value> cotangents,
                             elementwise::List<Value> wanted) {
  if (wanted.empty()) return {};
  gradient::check(results, cotangents, wanted);
  const std::shared_ptr<fusion::Nodes>& nodes = wanted[0].nodes();
  gradient::Totals totals(*nodes, wanted);
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (totals.needs(results[i])) totals.add(results[i], cotangents[i]);
  }
  for (int index = totals.size() - 1; index >= 0; --index) {
    const std::optional<Value>& total = totals.at(index);
    if (!total) continue;
    const fusion::Node& node = nodes->list[index];
    gradient::Step step{*total, Value(nodes, index), {}, 0};
    for (const int argument : node.arguments) step.arguments.emplace_back(nodes, argument);
    for (; step.which < std::ssize(step.arguments); ++step.which) {
      if (!totals.needs(step.argument())) continue;
      if (const auto part = gradient::pull_back_through(node, step)) totals.add(step.argument(), *part);
    }
  }

  std::vector<Value> found;
  for (const Value& value : wanted) {
    const std::optional<Value>& total = totals.at(value.index());
    found.push_back(total ? gradient::as_type(*total, value.dtype())
                          : Graph(value).full(value.shape(), elementwise::Scalar(0), value.dtype()));
  }
  return found;
}

}  // namespace tilewave
