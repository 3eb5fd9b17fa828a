// Running a graph: its schedule, the executors of the stages, and the cache of both.
#include <algorithm>
#include <future>
#include <list>

#include "api/attention_arrays.hpp"
#include "api/default_allocator.hpp"
#include "api/fused_executors.hpp"
#include "api/overlap.hpp"
#include "core/cache.hpp"
#include "core/lasting.hpp"
#include "core/text.hpp"
#include "plan/fusion/schedule.hpp"

namespace tilewave {
namespace fusion {
namespace {

constexpr const char* operation = "fuse";

class AttentionExecutor final : public Executor {
 public:
  explicit AttentionExecutor(const AttentionProblem& problem)
      : problem_(problem), plan_(inputs_at({}), outputs_at({}), problem.call.options) {}

  void run(std::span<const std::byte* const> operands, std::span<std::byte* const> results,
           const Context& context) const override {
    plan_(addresses_of(inputs_at(operands), outputs_at(results)), context);
  }

  std::string describe() const override { return plan_.describe(); }

 private:
  AttentionInputs inputs_at(std::span<const std::byte* const> data) const {
    std::array<ConstView, attention_array_count> arrays;
    for (std::size_t i = 0; i < problem_.operands.size(); ++i)
      arrays[i] = {problem_.operands[i], data.empty() ? nullptr : data[i]};
    return attention_inputs(problem_.call.is_present, arrays);
  }

  AttentionOutputs outputs_at(std::span<std::byte* const> data) const {
    const auto view = [&](int i) { return View{problem_.results[i], data.empty() ? nullptr : data[i]}; };
    return {view(0), problem_.results.size() > 1 ? std::optional(view(1)) : std::nullopt};
  }

  AttentionProblem problem_;
  AttentionPlan plan_;
};

std::unique_ptr<const Executor> make_executor(const AttentionProblem& problem, Device /*device*/) {
  return std::make_unique<AttentionExecutor>(problem);
}

/// All that a plan depends on.
struct Request {
  std::vector<Node> nodes;
  std::vector<int> results;
  std::vector<Layout> layouts;

  bool operator==(const Request&) const = default;
};

struct RequestHash {
  std::size_t operator()(const Request& request) const {
    std::size_t hash = request.results.size();
    for (const Node& node : request.nodes)
      hash = hash_combine(hash_combine(hash, node.what.index()), hash_of(node.layout));
    return hash;
  }
};

std::string indented(std::string lines) {
  for (std::size_t at = 0; (at = lines.find('\n', at)) != std::string::npos;) lines.insert(++at, "  ");
  return lines;
}

}  // namespace

class Prepared {
 public:
  Prepared(const Nodes& nodes, const Request& request)
      : device_(nodes.device),
        layouts_(request.layouts),
        schedule_(schedule_of(nodes, request.results, request.layouts)),
        node_count_(nodes.list.size()) {
    for (const int input : nodes.inputs) {
      const Layout& layout = nodes.list[input].layout;
      input_spans_.push_back(layout.device == device_ ? span_of(layout) : ByteSpan{});
    }
    for (const Layout& layout : layouts_) result_spans_.push_back(span_of(layout));
    make_executors();
    if (logging()) log_line(text("fused graph on ", device_, ": ", describe()));
  }

  const std::vector<Layout>& layouts() const { return layouts_; }

  void run(elementwise::List<const void*> inputs, elementwise::List<void*> results,
           std::span<const elementwise::detail::Number> numbers, const Context& context) const {
    if (inputs.size() != input_spans_.size() || results.size() != result_spans_.size()) {
      fail(ErrorKind::value, operation, "the plan has ", input_spans_.size(), " inputs and ",
           result_spans_.size(), " results, but is given ", inputs.size(), " and ", results.size());
    }
    for (std::size_t i = 1; i < results.size(); ++i) {
      if (is_overwritten(results[i], result_spans_[i], results.first(i)))
        fail(ErrorKind::value, operation, "result ", i, " overlaps an earlier result");
    }
    std::list<InputCopy> copies;
    std::vector<const void*> intact;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (!is_overwritten(inputs[i], input_spans_[i], results)) continue;
      if (intact.empty()) intact.assign(inputs.begin(), inputs.end());
      intact[i] = copies.emplace_back(inputs[i], input_spans_[i], device_, context).data();
    }
    const Workspace workspace(schedule_.workspace_bytes, device_, context,
                              large_workspace_allocator(device_));
    run_stages({intact.empty() ? inputs : intact, results, numbers, workspace.data()}, context);
  }

  std::string describe() const {
    std::string lines;
    int kernels = 0;
    std::int64_t total = 0;
    for (std::size_t i = 0; i < executors_.size(); ++i) {
      const Stage& stage = schedule_.stages[i];
      const Executor& executor = *executors_[i];
      std::int64_t bytes = executor.inner_bytes();
      for (const Location& operand : stage.operands) bytes += operand.bytes;
      for (const Location& result : stage.results) bytes += result.bytes;
      const int count = executor.kernel_count();
      const std::string name =
          count > 1 ? text("kernels ", kernels + 1, " to ", kernels + count) : text("kernel ", kernels + 1);
      lines += '\n' + indented(text(name, " (", bytes, " bytes): ", fusion::describe(stage), "\nby ",
                                    executor.describe()));
      kernels += count;
      total += bytes;
    }
    return text(kernels, kernels == 1 ? " kernel, " : " kernels, ", total, " bytes moved", lines);
  }

  /// What it counts for in the cache.
  std::size_t weight() const {
    std::size_t bytes = (std::size_t{1} << 18) + 2 * node_count_ * sizeof(Node);
    for (const auto& executor : executors_) bytes += executor->table_bytes() + (std::size_t{1} << 16);
    return bytes;
  }

 private:
  struct Memory {
    std::span<const void* const> inputs;
    std::span<void* const> results;
    std::span<const elementwise::detail::Number> numbers;
    std::byte* workspace;
  };

  /// On a GPU each may compile, so several are made side by side.
  void make_executors() {
    constexpr std::size_t most_at_once = 8;
    const std::vector<Stage>& stages = schedule_.stages;
    const auto policy = device_.is_cpu() || stages.size() == 1 ? std::launch::deferred : std::launch::async;
    const auto make = [this](const auto& problem) { return make_executor(problem, device_); };
    std::vector<std::future<std::unique_ptr<const Executor>>> making;
    while (executors_.size() < stages.size()) {
      while (making.size() < std::min(stages.size(), executors_.size() + most_at_once))
        making.push_back(std::async(
            policy, [&make, stage = &stages[making.size()]] { return std::visit(make, stage->problem); }));
      executors_.push_back(making[executors_.size()].get());
    }
  }

  bool is_overwritten(const void* data, ByteSpan span, std::span<void* const> results) const {
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (span.size() > 0 && result_spans_[i].size() > 0 && overlap(data, span, results[i], result_spans_[i]))
        return true;
    }
    return false;
  }

  std::byte* writable(const Location& location, const Memory& memory) const {
    return location.offset + (location.kind == Location::Kind::result
                                  ? static_cast<std::byte*>(memory.results[location.index])
                                  : memory.workspace + schedule_.temporary_offsets[location.index]);
  }

  const std::byte* readable(const Location& location, const Memory& memory) const {
    static constexpr elementwise::detail::Number zero{};
    static constexpr elementwise::detail::Number truth{std::byte{1}};
    switch (location.kind) {
      case Location::Kind::input:
        return static_cast<const std::byte*>(memory.inputs[location.index]) + location.offset;
      case Location::Kind::number:
        return memory.numbers[location.index].data();
      case Location::Kind::zero:
        return zero.data();
      case Location::Kind::truth:
        return truth.data();
      default:
        return writable(location, memory);
    }
  }

  void run_stages(const Memory& memory, const Context& context) const {
    for (std::size_t i = 0; i < executors_.size(); ++i) {
      const Stage& stage = schedule_.stages[i];
      std::array<const std::byte*, std::max(elementwise::most_inputs, 3 * most_side_operands)> operands;
      std::array<std::byte*, 2> results;
      std::ranges::transform(stage.operands, operands.begin(),
                             [&](const Location& at) { return readable(at, memory); });
      std::ranges::transform(stage.results, results.begin(),
                             [&](const Location& at) { return writable(at, memory); });
      executors_[i]->run({operands.data(), stage.operands.size()}, {results.data(), stage.results.size()},
                         context);
    }
  }

  Device device_;
  std::vector<Layout> layouts_;
  Schedule schedule_;
  std::size_t node_count_;
  std::vector<ByteSpan> input_spans_;  // Empty for a number in host memory.
  std::vector<ByteSpan> result_spans_;
  std::vector<std::unique_ptr<const Executor>> executors_;
};

}  // namespace fusion

static std::vector<Layout> default_layouts(elementwise::List<Value> results) {
  std::vector<Layout> layouts(results.size());
  std::ranges::transform(results, layouts.begin(), result_layout);
  return layouts;
}

FusedPlan::FusedPlan(elementwise::List<Value> results) : FusedPlan(results, default_layouts(results)) {}

FusedPlan::FusedPlan(elementwise::List<Value> results, elementwise::List<Layout> layouts) {
  using fusion::operation;
  if (results.empty() || results.size() != layouts.size()) {
    fail(ErrorKind::value, operation, "a plan needs at least one result and a layout for each, but has ",
         results.size(), " and ", layouts.size());
  }
  const fusion::Nodes& nodes = *results[0].nodes();
  fusion::Request request{{nodes.list.begin(), nodes.list.end()}, {}, {layouts.begin(), layouts.end()}};
  for (const Value& result : results) {
    if (result.nodes().get() != &nodes)
      fail(ErrorKind::value, operation, "the results belong to different graphs");
    request.results.push_back(result.index());
  }
  auto& cache = lasting([] {
    return Cache<fusion::Request, fusion::Prepared, fusion::RequestHash>(
        std::size_t{1} << 30, [](const fusion::Prepared& plan) { return plan.weight(); });
  });
  prepared_ = cache.get(request, [&] {
    for (std::size_t i = 0; i < results.size(); ++i)
      check_out(operation, layouts[i], result_layout(results[i]));
    return std::make_shared<fusion::Prepared>(nodes, request);
  });
  numbers_ = nodes.numbers;
}

const std::vector<Layout>& FusedPlan::result_layouts() const { return prepared_->layouts(); }

void FusedPlan::operator()(elementwise::List<const void*> inputs, elementwise::List<void*> results,
                           const Context& context) const {
  prepared_->run(inputs, results, numbers_, context);
}

std::string FusedPlan::describe() const { return prepared_->describe(); }

}  // namespace tilewave
