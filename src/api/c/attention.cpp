#include "api/c/options.hpp"

using namespace tilewave;
using namespace tilewave::c;

AttentionOptions c::options_of(const Call& call, const tilewave_attention_options* options) {
  const tilewave_attention_options given = or_zeroed(options);
  return {.causal = call.choice(given.causal, Causal::top_left, "causal"),
          .window_left = optional_of(given.window_left),
          .window_right = optional_of(given.window_right),
          .scale = optional_of(given.scale),
          .softcap = optional_of(given.softcap)};
}

namespace {

AttentionInputs inputs_of(Call& call, const tilewave_attention_inputs* inputs) {
  const tilewave_attention_inputs& given = call.required(inputs, "inputs");
  return {.q = call.input(given.q, "q"),
          .k = call.input(given.k, "k"),
          .v = call.input(given.v, "v"),
          .mask = call.optional_input(given.mask, "mask"),
          .sinks = call.optional_input(given.sinks, "sinks"),
          .kv_lengths = call.optional_input(given.kv_lengths, "kv_lengths"),
          .q_offsets = call.optional_input(given.q_offsets, "q_offsets"),
          .kv_offsets = call.optional_input(given.kv_offsets, "kv_offsets"),
          .page_table = call.optional_input(given.page_table, "page_table")};
}

AttentionOutputs outputs_of(Call& call, const tilewave_tensor* out, const tilewave_tensor* lse) {
  return {call.output(out, "out"), lse == nullptr ? std::nullopt : std::optional(call.output(lse, "lse"))};
}

using Field = const void* AttentionAddresses::*;

/// Where each of a run's inputs belongs.
std::vector<Field> fields_of(const AttentionInputs& inputs) {
  std::vector<Field> fields{&AttentionAddresses::q, &AttentionAddresses::k, &AttentionAddresses::v};
  if (inputs.mask) fields.push_back(&AttentionAddresses::mask);
  if (inputs.sinks) fields.push_back(&AttentionAddresses::sinks);
  if (inputs.kv_lengths) fields.push_back(&AttentionAddresses::kv_lengths);
  if (inputs.q_offsets) fields.push_back(&AttentionAddresses::q_offsets);
  if (inputs.kv_offsets) fields.push_back(&AttentionAddresses::kv_offsets);
  if (inputs.page_table) fields.push_back(&AttentionAddresses::page_table);
  return fields;
}

}  // namespace

tilewave_status tilewave_attention_layout(const tilewave_attention_inputs* inputs,
                                          const tilewave_attention_options* options, tilewave_tensor* out,
                                          tilewave_tensor* lse) {
  return guarded("attention", Purpose::describe, [&](Call& call) {
    const AttentionLayouts layouts = attention_layouts(inputs_of(call, inputs), options_of(call, options));
    call.describe(layouts.out, out, "out");
    if (lse != nullptr) call.describe(layouts.lse, lse, "lse");
  });
}

tilewave_status tilewave_attention(const tilewave_attention_inputs* inputs,
                                   const tilewave_attention_options* options, const tilewave_tensor* out,
                                   const tilewave_tensor* lse, const tilewave_context* context) {
  return guarded("attention", Purpose::run, [&](Call& call) {
    attention(inputs_of(call, inputs), outputs_of(call, out, lse), options_of(call, options),
              call.context(context));
  });
}

tilewave_status tilewave_attention_plan(const tilewave_attention_inputs* inputs,
                                        const tilewave_attention_options* options, const tilewave_tensor* out,
                                        const tilewave_tensor* lse, tilewave_plan** plan) {
  return guarded("attention", Purpose::plan, [&](Call& call) {
    const AttentionInputs views = inputs_of(call, inputs);
    const AttentionPlan made(views, outputs_of(call, out, lse), options_of(call, options));
    const auto run = [made, fields = fields_of(views)](auto data, auto outputs, const Context& context) {
      AttentionAddresses addresses{.out = outputs[0], .lse = outputs.size() > 1 ? outputs[1] : nullptr};
      for (std::size_t index = 0; index < fields.size(); ++index) addresses.*fields[index] = data[index];
      made(addresses, context);
    };
    call.hand_over(made.describe(), run, plan);
  });
}
