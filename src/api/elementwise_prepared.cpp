#include "api/elementwise_prepared.hpp"

#include <algorithm>

#include "api/overlap.hpp"
#include "core/text.hpp"
#include "cpu/elementwise/executor.hpp"
#include "cuda/launch/elementwise/executor.hpp"
#include "plan/elementwise/broadcast.hpp"

namespace tilewave::elementwise::detail {
namespace {

Expression expression_of(const Request& request) {
  std::vector<DType> inputs;
  for (const Operand& operand : request.operands) {
    inputs.push_back(operand.array != nullptr ? operand.array->dtype
                                              : request.signature.operands[inputs.size()]);
  }
  if (!request.operation) return cast_expression(inputs[0], request.signature.result);
  return operation_expression(*request.operation, request.signature, inputs);
}

const Traits& traits_of(const Request& request) {
  return request.operation ? elementwise::traits_of(*request.operation) : cast_traits;
}

Layout checked_out(const Request& request) {
  Layout expected =
      broadcast_layout(traits_of(request), request.operands, request.signature.result, Order::keep);
  if (request.out == nullptr) return expected;
  if (std::ranges::all_of(request.operands, is_host_value)) expected.device = request.out->device;
  check_out(traits_of(request).name, *request.out, expected);
  return *request.out;
}

}  // namespace

Prepared::Prepared(const Request& request)
    : out_(checked_out(request)),
      input_count_(static_cast<int>(request.operands.size())),
      expression_(expression_of(request)) {
  if (out_.element_count() == 0) return;

  const Problem problem = make_problem(expression_, request.operands, out_);
  for (int operand = 0; operand <= input_count_; ++operand) {
    starts_[operand] = problem.starts[operand];
    spans_[operand] = problem.span_of(operand);
    is_like_out_[operand] = problem.size_of(operand) == problem.size_of(0) &&
                            std::ranges::all_of(problem.axes, [&](const auto& axis) {
                              return axis.extent == 1 || axis.strides[operand] == axis.strides[0];
                            });
  }
  executor_ = out_.device.is_cpu() ? cpu::make_elementwise_executor(problem)
                                   : cuda::make_elementwise_executor(problem, out_.device.index);
  if (logging())
    log_line(
        text(traits_of(request).name, " of ", out_.dtype, out_.shape, " on ", out_.device, ": ", describe()));
}

bool Prepared::needs_copy(const PerArray<std::byte*>& data, int operand) const {
  const bool is_out = is_like_out_[operand] && data[operand] == data[0];
  return !is_out && overlap(data[operand], spans_[operand], data[0], spans_[0]);
}

void Prepared::run(const Inputs& inputs, void* out, const Context& context) const {
  if (!executor_) return;
  PerArray<std::byte*> data;
  data[0] = static_cast<std::byte*>(out) + starts_[0];
  bool copies = false;
  for (int operand = 1; operand <= input_count_; ++operand) {
    data[operand] = static_cast<std::byte*>(const_cast<void*>(inputs[operand - 1])) + starts_[operand];
    copies |= needs_copy(data, operand);
  }
  if (copies) return run_on_copies(data, 1, context);
  executor_->run(std::span(data).first(input_count_ + 1), context.stream);
}

/// Copies those inputs from `operand` on that writing the result would spoil. Each copy lives in one level of
/// the recursion.
void Prepared::run_on_copies(PerArray<std::byte*>& data, int operand, const Context& context) const {
  while (operand <= input_count_ && !needs_copy(data, operand)) ++operand;
  if (operand > input_count_) return executor_->run(std::span(data).first(input_count_ + 1), context.stream);
  const InputCopy copy(data[operand], spans_[operand], out_.device, context);
  data[operand] = const_cast<std::byte*>(copy.data());
  run_on_copies(data, operand + 1, context);
}

std::string Prepared::describe() const {
  return executor_ ? text(expression_, " in ", executor_->describe()) : "nothing to do: the result is empty";
}

}  // namespace tilewave::elementwise::detail
