#include "api/attention_problem.hpp"

#include <algorithm>
#include <cmath>

#include "api/attention_checks.hpp"

namespace tilewave::attention_plan {
namespace {

/// The order of a batch axis's strides.
enum BatchRole : std::uint8_t { in_out, in_lse, in_q, in_k, in_v, in_mask, in_lengths };

std::int64_t stride_at(const Layout& layout, int from_end) {
  return extent_at(layout, from_end) > 1 ? layout.byte_strides[layout.rank() - from_end] : 0;
}

Strides strides_of(const Layout& layout, Form form) {
  return {stride_at(layout, 4), stride_at(layout, head_axis(form)), stride_at(layout, row_axis(form)),
          stride_at(layout, 1)};
}

std::optional<Table> by_batch(const std::optional<ConstView>& array) {
  if (!array) return std::nullopt;
  return Table{array->dtype, {.batch = stride_at(*array, 1)}};
}

void set_options(Problem& problem, const AttentionOptions& options) {
  problem.scale = static_cast<float>(options.scale ? *options.scale : 1 / std::sqrt(problem.key_dim));
  problem.has_softcap = options.softcap.has_value();
  problem.softcap = static_cast<float>(options.softcap.value_or(0));
  problem.before = std::min(options.window_left.value_or(unlimited), unlimited);
  problem.after =
      options.causal == Causal::none ? std::min(options.window_right.value_or(unlimited), unlimited) : 0;
  problem.top_left = options.causal == Causal::top_left;
}

void merge_batch_axes(Problem& problem, const AttentionInputs& inputs, const AttentionOutputs& outputs,
                      BatchAxes& outer) {
  BatchAxes axes;
  for (int from_end = inputs.q.rank(); from_end > 3; --from_end) {
    axes.push_back(
        {extent_at(inputs.q, from_end),
         {stride_at(outputs.out, from_end), outputs.lse ? stride_at(*outputs.lse, from_end - 1) : 0,
          stride_at(inputs.q, from_end), stride_at(inputs.k, from_end), stride_at(inputs.v, from_end),
          inputs.mask ? stride_at(*inputs.mask, from_end) : 0,
          inputs.kv_lengths ? stride_at(*inputs.kv_lengths, from_end - 3) : 0}});
  }
  merge_axes(axes);
  if (axes.empty()) return;
  const Axis<7>& longest = *std::ranges::max_element(axes, {}, &Axis<7>::extent);
  for (const Axis<7>& axis : axes) {
    if (&axis != &longest) outer.push_back(axis);
  }
  problem.batch = longest.extent;
  problem.out.batch = longest.strides[in_out];
  problem.q.batch = longest.strides[in_q];
  problem.k.batch = longest.strides[in_k];
  problem.v.batch = longest.strides[in_v];
  problem.mask.batch = longest.strides[in_mask];
  if (problem.lse) problem.lse->batch = longest.strides[in_lse];
  if (problem.kv_lengths) problem.kv_lengths->strides.batch = longest.strides[in_lengths];
}

}  // namespace

Problem problem_of(const AttentionInputs& inputs, const AttentionOutputs& outputs,
                   const AttentionOptions& options, BatchAxes& outer) {
  const Form form = form_of(inputs);
  Problem problem;
  problem.device = inputs.q.device;
  problem.type = inputs.q.dtype;
  problem.form = form;
  problem.key_dim = static_cast<int>(extent_at(inputs.k, 1));
  problem.value_dim = static_cast<int>(extent_at(inputs.v, 1));
  problem.batch = inputs.q_offsets ? inputs.q_offsets->shape[0] - 1 : extent_at(inputs.q, 4);
  problem.heads = extent_at(inputs.q, head_axis(form));
  problem.kv_heads = extent_at(inputs.k, head_axis(form));
  problem.queries = extent_at(inputs.q, row_axis(form));
  problem.keys = extent_at(inputs.k, row_axis(form));
  problem.q = strides_of(inputs.q, form);
  problem.k = strides_of(inputs.k, form);
  problem.v = strides_of(inputs.v, form);
  problem.out = strides_of(outputs.out, form);
  if (const auto& lse = outputs.lse)
    problem.lse = {stride_at(*lse, 3), stride_at(*lse, head_axis(form) - 1),
                   stride_at(*lse, row_axis(form) - 1)};
  if (inputs.mask) {
    problem.mask_type = inputs.mask->dtype;
    problem.mask = strides_of(*inputs.mask, form);
  }
  if (inputs.sinks) problem.sinks = {inputs.sinks->dtype, {.head = stride_at(*inputs.sinks, 1)}};
  problem.kv_lengths = by_batch(inputs.kv_lengths);
  problem.q_offsets = by_batch(inputs.q_offsets);
  problem.kv_offsets = by_batch(inputs.kv_offsets);
  if (const auto& table = inputs.page_table) {
    problem.page_table = {table->dtype, {.batch = stride_at(*table, 2), .column = stride_at(*table, 1)}};
    problem.pages = inputs.k.shape[0];
    problem.page_size = std::max<std::int64_t>(problem.keys, 1);
    problem.keys *= problem.pages == 0 ? 0 : table->shape[1];
  }
  set_options(problem, options);
  if (inputs.q.rank() > 4) merge_batch_axes(problem, inputs, outputs, outer);
  return problem;
}

AttentionAddresses advanced(AttentionAddresses addresses, const BatchAxes& outer, std::int64_t index) {
  for (const Axis<7>& axis : outer) {
    const auto advance = [&]<class Void>(Void*& address, BatchRole role) {
      using Byte = std::conditional_t<std::is_const_v<Void>, const std::byte, std::byte>;
      address = static_cast<Byte*>(address) + index % axis.extent * axis.strides[role];
    };
    advance(addresses.out, in_out);
    advance(addresses.lse, in_lse);
    advance(addresses.q, in_q);
    advance(addresses.k, in_k);
    advance(addresses.v, in_v);
    advance(addresses.mask, in_mask);
    advance(addresses.kv_lengths, in_lengths);
    index /= axis.extent;
  }
  return addresses;
}

}  // namespace tilewave::attention_plan
