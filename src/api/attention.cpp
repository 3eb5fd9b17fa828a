#include "tilewave/attention.hpp"

#include <algorithm>
#include <array>
#include <list>

#include "api/attention_arrays.hpp"
#include "api/attention_checks.hpp"
#include "api/attention_problem.hpp"
#include "api/overlap.hpp"
#include "core/cache.hpp"
#include "core/lasting.hpp"
#include "core/layout.hpp"
#include "core/text.hpp"
#include "cpu/attention/executor.hpp"
#include "cuda/launch/attention/executor.hpp"

namespace tilewave {
namespace {

using attention_plan::Executor;
using attention_plan::Problem;
using attention_plan::Signature;

/// In the order of `listed_arrays`.
constexpr std::array input_addresses{
    &AttentionAddresses::q,         &AttentionAddresses::k,          &AttentionAddresses::v,
    &AttentionAddresses::mask,      &AttentionAddresses::sinks,      &AttentionAddresses::kv_lengths,
    &AttentionAddresses::q_offsets, &AttentionAddresses::kv_offsets, &AttentionAddresses::page_table};

struct SignatureHash {
  std::size_t operator()(const Signature& signature) const {
    return hash_combine(hash_combine(signature.key_dim, signature.value_dim),
                        static_cast<int>(signature.type));
  }
};

std::unique_ptr<Executor> make_executor(const Signature& signature) {
  return signature.device.is_cpu() ? cpu::make_attention_executor(signature)
                                   : cuda::make_attention_executor(signature);
}

std::shared_ptr<const Executor> executor_for(const Problem& problem) {
  auto& cache = lasting([] { return Cache<Signature, Executor, SignatureHash>(1024); });
  return cache.get(problem, [&] {
    std::shared_ptr<const Executor> executor = make_executor(problem);
    if (logging()) {
      log_line(text(operation_of(problem.form), " of ", problem.type, " heads of ", problem.key_dim, " on ",
                    problem.device, ": ", executor->describe(problem)));
    }
    return executor;
  });
}

/// A dense layout whose last axis is the finest, and whose others are ordered as those of `model`. A result
/// for a [batch, length, heads, dim] view of q is then such a view too.
Layout ordered_like(const Layout& model, const Dims& shape) {
  Layout layout = Layout::contiguous(model.dtype, shape, model.device);
  // An axis that is broadcast or has one element says nothing about the order, so it keeps its place.
  const auto tells_order = [&](int axis) { return shape[axis] > 1 && model.byte_strides[axis] != 0; };
  PerAxis<std::pair<std::int64_t, int>> finest_first;
  for (int axis = 0; axis < shape.size() - 1; ++axis) {
    if (tells_order(axis)) finest_first.push_back({std::abs(model.byte_strides[axis]), -axis});
  }
  std::ranges::sort(finest_first);
  const auto* next = finest_first.begin();
  std::int64_t stride = size_of(model.dtype) * shape[shape.size() - 1];
  for (int place = shape.size() - 2; place >= 0; --place) {
    const int axis = tells_order(place) ? -(next++)->second : place;
    layout.byte_strides[axis] = stride;
    stride *= std::max<std::int64_t>(shape[axis], 1);
  }
  return layout;
}

}  // namespace

/// A validated call with its back end's executor. Making one costs less than looking its layouts up would.
class detail::PreparedAttention {
 public:
  PreparedAttention(const AttentionInputs& inputs, const AttentionOutputs& outputs,
                    const AttentionOptions& options) {
    attention_plan::check_inputs(inputs, options);
    attention_plan::check_outputs(inputs, outputs);
    if (outputs.out.element_count() == 0) return;
    problem_ = attention_plan::problem_of(inputs, outputs, options, outer_);
    executor_ = executor_for(problem_);
    std::ranges::transform(listed_arrays(inputs), input_spans_.begin(),
                           [](const ConstView* input) { return input ? span_of(*input) : ByteSpan{}; });
    out_span_ = span_of(outputs.out);
    if (outputs.lse) lse_span_ = span_of(*outputs.lse);
  }

  void run(AttentionAddresses addresses, const Context& context) const {
    if (!executor_) return;
    std::list<InputCopy> copies;
    for (std::size_t input = 0; input < input_addresses.size(); ++input) {
      const void*& address = addresses.*input_addresses[input];
      const ByteSpan span = input_spans_[input];
      if (span.size() == 0) continue;
      if (overlap(address, span, addresses.out, out_span_) ||
          (problem_.lse && overlap(address, span, addresses.lse, lse_span_))) {
        address = copies.emplace_back(address, span, problem_.device, context).data();
      }
    }
    std::int64_t runs = 1;
    for (const auto& axis : outer_) runs *= axis.extent;
    for (std::int64_t index = 0; index < runs; ++index)
      executor_->run(problem_, attention_plan::advanced(addresses, outer_, index), context);
  }

  std::string describe() const {
    return executor_ ? executor_->describe(problem_) : "nothing to do: the result is empty";
  }

 private:
  Problem problem_;
  attention_plan::BatchAxes outer_;
  std::shared_ptr<const Executor> executor_;
  std::array<ByteSpan, input_addresses.size()> input_spans_;
  ByteSpan out_span_;
  ByteSpan lse_span_;
};

AttentionLayouts attention_layouts(const AttentionInputs& inputs, const AttentionOptions& options) {
  attention_plan::check_inputs(inputs, options);
  Dims rows = inputs.q.shape;
  rows.truncate(rows.size() - 1);
  Dims shape = rows;
  shape.push_back(attention_plan::extent_at(inputs.v, 1));
  return {ordered_like(inputs.q, shape), Layout::contiguous(DType::float32, rows, inputs.q.device)};
}

AttentionAddresses addresses_of(const AttentionInputs& inputs, const AttentionOutputs& outputs) {
  AttentionAddresses addresses{.out = outputs.out.data, .lse = outputs.lse ? outputs.lse->data : nullptr};
  const auto arrays = listed_arrays(inputs);
  for (std::size_t input = 0; input < arrays.size(); ++input) {
    if (arrays[input] != nullptr) addresses.*input_addresses[input] = arrays[input]->data;
  }
  return addresses;
}

void attention(const AttentionInputs& inputs, const AttentionOutputs& outputs,
               const AttentionOptions& options, const Context& context) {
  detail::PreparedAttention(inputs, outputs, options).run(addresses_of(inputs, outputs), context);
}

AttentionPlan::AttentionPlan(const AttentionInputs& inputs, const AttentionOutputs& outputs,
                             const AttentionOptions& options)
    : prepared_(std::make_shared<detail::PreparedAttention>(inputs, outputs, options)) {}

void AttentionPlan::operator()(const AttentionAddresses& addresses, const Context& context) const {
  prepared_->run(addresses, context);
}

std::string AttentionPlan::describe() const { return prepared_->describe(); }

}  // namespace tilewave
