#include "tracing/program.hpp"

#include <utility>

#include "arrays/call.hpp"

namespace tilewave::python {
namespace {

std::string described(const Layout& layout) {
  return text(layout.dtype, " ", layout.shape, " with byte strides ", layout.byte_strides, " on ",
              layout.device);
}

}  // namespace

Program::Program(std::string operation, std::vector<Value> inputs, std::vector<Value> results)
    : operation_(std::move(operation)), inputs_(std::move(inputs)), results_(std::move(results)) {
  result_layouts_.reserve(results_.size());
  for (const Value& result : results_) result_layouts_.push_back(result_layout(result));
}

nb::object Program::run(std::span<const nb::object> arrays) {
  if (arrays.size() != inputs_.size())
    fail(ErrorKind::type, operation_, "it was traced for ", inputs_.size(), " arrays, but is given ",
         arrays.size());
  if (results_.empty()) return nb::tuple();

  Call call(operation_);
  std::vector<const void*> sources(arrays.size());
  for (std::size_t index = 0; index < arrays.size(); ++index) {
    const View& view = call.input(arrays[index], "an array");
    if (const Layout& traced = inputs_[index].layout(); traced != view)
      fail(ErrorKind::value, operation_, "an array was traced as ", described(traced), ", but is now ",
           described(view));
    sources[index] = view.data;
  }

  std::vector<void*> targets(results_.size());
  std::vector<Layout> layouts(results_.size());
  for (std::size_t index = 0; index < results_.size(); ++index) {
    const View& view = call.allocate(result_layouts_[index]);
    targets[index] = view.data;
    layouts[index] = static_cast<const Layout&>(view);
  }

  std::shared_ptr<const FusedPlan> plan = plan_ && plan_->result_layouts() == layouts ? plan_ : nullptr;
  nb::object returned = call.run([&](const Context& context) {
    if (!plan) plan = std::make_shared<FusedPlan>(results_, layouts);  // Here, since it may compile.
    (*plan)(sources, targets, context);
  });
  plan_ = std::move(plan);
  return results_.size() == 1 ? nb::make_tuple(returned) : returned;
}

std::string Program::describe() const {
  if (results_.empty()) return "no kernels: no result depends on an array argument";
  const WithoutGil released;
  return FusedPlan(results_).describe();
}

}  // namespace tilewave::python
