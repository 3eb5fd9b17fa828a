#include "api/c/options.hpp"
#include "tilewave/gradient.hpp"

using namespace tilewave;
using namespace tilewave::c;

struct tilewave_graph {  // NOLINT(readability-identifier-naming)
  Graph graph;
  std::vector<Value> values;  ///< A tilewave_value counts these from 1.
  std::vector<tilewave_tensor> inputs;

  tilewave_value keep(Value value) {
    values.push_back(std::move(value));
    return static_cast<tilewave_value>(values.size());
  }
};

namespace {

/// A call on a graph.
struct Step {
  Step(Call& call, const tilewave_graph* graph) : call(call), values(call.required(graph, "graph").values) {}

  const Value& value(tilewave_value handle, const char* name) const {
    if (handle < 1 || handle > std::ssize(values))
      call.refuse(handle, ", in ", name, ", is no value of this graph");
    return values[handle - 1];
  }

  std::optional<Value> optional(tilewave_value handle, const char* name) const {
    return handle == 0 ? std::nullopt : std::optional(value(handle, name));
  }

  std::vector<Value> list(const tilewave_value* handles, std::int32_t count, const char* name) const {
    std::vector<Value> found;
    for (const tilewave_value handle : call.list(handles, count, name)) found.push_back(value(handle, name));
    return found;
  }

  Call& call;
  const std::vector<Value>& values;
};

template <class Make>
tilewave_status add_step(const char* operation, tilewave_graph* graph, tilewave_value* result,
                         const Make& make) {
  return guarded(operation, Purpose::describe, [&](Call& call) {
    const Step step(call, graph);
    call.required(result, "result");
    *result = graph->keep(make(step));
  });
}

}  // namespace

tilewave_status tilewave_graph_create(tilewave_graph** graph) {
  return guarded("graph", Purpose::describe, [&](Call& call) {
    call.required(graph, "graph");
    *graph = new tilewave_graph;
  });
}

void tilewave_graph_destroy(tilewave_graph* graph) { delete graph; }

tilewave_status tilewave_graph_input(tilewave_graph* graph, const tilewave_tensor* layout,
                                     tilewave_value* result) {
  return add_step("input", graph, result, [&](const Step& step) {
    Value input = graph->graph.input(step.call.input(layout, "layout"));
    graph->inputs.push_back(*layout);
    return input;
  });
}

tilewave_status tilewave_graph_layout(const tilewave_graph* graph, tilewave_value value,
                                      tilewave_tensor* layout) {
  return guarded("graph", Purpose::describe, [&](Call& call) {
    call.describe(result_layout(Step(call, graph).value(value, "value")), layout, "layout");
  });
}

tilewave_status tilewave_graph_plan(const tilewave_graph* graph, const tilewave_value* results, int32_t count,
                                    const tilewave_tensor* layouts, tilewave_plan** plan) {
  return guarded("graph", Purpose::plan, [&](Call& call) {
    const Step step(call, graph);
    for (const tilewave_tensor& input : graph->inputs) call.input(&input, "an input");
    const std::vector<Value> values = step.list(results, count, "results");
    std::vector<Layout> chosen;
    for (const Value& value : values) {
      tilewave_tensor dense;
      call.describe(result_layout(value), &dense, "a result");
      chosen.push_back(call.output(layouts == nullptr ? &dense : &layouts[chosen.size()], "a result"));
    }
    const FusedPlan made(values, chosen);
    const auto run = [made](auto inputs, auto outputs, const Context& context) {
      made({inputs.data(), inputs.size()}, {outputs.data(), outputs.size()}, context);
    };
    call.hand_over(made.describe(), run, plan);
  });
}

tilewave_status tilewave_graph_gradients(tilewave_graph* graph, const tilewave_value* results,
                                         const tilewave_value* cotangents, int32_t result_count,
                                         const tilewave_value* wanted, int32_t wanted_count,
                                         tilewave_value* gradients) {
  return guarded("gradients", Purpose::describe, [&](Call& call) {
    const Step step(call, graph);
    const std::span handles = call.list(gradients, wanted_count, "gradients");
    const std::vector<Value> found = tilewave::gradients(step.list(results, result_count, "results"),
                                                         step.list(cotangents, result_count, "cotangents"),
                                                         step.list(wanted, wanted_count, "wanted"));
    for (std::size_t index = 0; index < handles.size(); ++index) handles[index] = graph->keep(found[index]);
  });
}

tilewave_status tilewave_graph_full(tilewave_graph* graph, const tilewave_operand* number,
                                    tilewave_dtype dtype, int32_t rank, const int64_t* shape,
                                    tilewave_value* result) {
  return add_step("full", graph, result, [&](const Step& step) {
    const Call& call = step.call;
    return graph->graph.full(call.dims(shape, rank, "shape"),
                             number_of(call, call.required(number, "number")), call.dtype(dtype, "result"));
  });
}

tilewave_status tilewave_graph_elementwise(tilewave_graph* graph, tilewave_operation operation,
                                           const tilewave_operand* operands, int32_t count,
                                           tilewave_value* result) {
  return add_step("elementwise", graph, result, [&](const Step& step) {
    std::vector<Term> terms;
    for (const tilewave_operand& operand : operands_of(step.call, operands, count)) {
      terms.push_back(operand.kind == TILEWAVE_ARRAY ? Term(step.value(operand.value, "an operand"))
                                                     : Term(number_of(step.call, operand)));
    }
    return tilewave::apply(operation_of(step.call, operation), terms);
  });
}

tilewave_status tilewave_graph_astype(tilewave_graph* graph, tilewave_value x, tilewave_dtype dtype,
                                      tilewave_value* result) {
  return add_step("astype", graph, result, [&](const Step& step) {
    return astype(step.value(x, "x"), step.call.dtype(dtype, "result"));
  });
}

tilewave_status tilewave_graph_fft(tilewave_graph* graph, tilewave_fft_kind kind, tilewave_value x,
                                   const tilewave_fft_options* options, tilewave_value* result) {
  return add_step("fft", graph, result, [&](const Step& step) {
    const Transform read(step.call, kind, options);
    return fft::transform_n(read.kind, step.value(x, "x"), read.options);
  });
}

tilewave_status tilewave_graph_fftshift(tilewave_graph* graph, tilewave_value x, const int64_t* axes,
                                        int32_t axis_count, tilewave_value* result) {
  return add_step("fftshift", graph, result, [&](const Step& step) {
    return fft::fftshift(step.value(x, "x"), step.call.optional_axes(axes, axis_count));
  });
}

tilewave_status tilewave_graph_ifftshift(tilewave_graph* graph, tilewave_value x, const int64_t* axes,
                                         int32_t axis_count, tilewave_value* result) {
  return add_step("ifftshift", graph, result, [&](const Step& step) {
    return fft::ifftshift(step.value(x, "x"), step.call.optional_axes(axes, axis_count));
  });
}

tilewave_status tilewave_graph_matmul(tilewave_graph* graph, tilewave_value a, tilewave_value b,
                                      const tilewave_dtype* dtype, tilewave_value* result) {
  return add_step("matmul", graph, result, [&](const Step& step) {
    MatmulOptions options;
    if (dtype != nullptr) options.out_dtype = step.call.dtype(*dtype, "result");
    return matmul(step.value(a, "a"), step.value(b, "b"), options);
  });
}

tilewave_status tilewave_graph_attention(tilewave_graph* graph, const tilewave_attention_values* inputs,
                                         const tilewave_attention_options* options, tilewave_value* result,
                                         tilewave_value* lse) {
  return add_step("attention", graph, result, [&](const Step& step) {
    const tilewave_attention_values& given = step.call.required(inputs, "inputs");
    const AttentionValues values{step.value(given.q, "q"),
                                 step.value(given.k, "k"),
                                 step.value(given.v, "v"),
                                 step.optional(given.mask, "mask"),
                                 step.optional(given.sinks, "sinks"),
                                 step.optional(given.kv_lengths, "kv_lengths"),
                                 step.optional(given.q_offsets, "q_offsets"),
                                 step.optional(given.kv_offsets, "kv_offsets"),
                                 step.optional(given.page_table, "page_table")};
    const AttentionResults results = attention(values, options_of(step.call, options));
    if (lse != nullptr) *lse = graph->keep(results.lse);
    return results.out;
  });
}

tilewave_status tilewave_graph_stft(tilewave_graph* graph, tilewave_value x, tilewave_value window,
                                    const tilewave_stft_options* options, tilewave_value* result) {
  return add_step("stft", graph, result, [&](const Step& step) {
    return signal::stft(step.value(x, "x"), step.optional(window, "window"), options_of(step.call, options));
  });
}

tilewave_status tilewave_graph_istft(tilewave_graph* graph, tilewave_value spectrum, tilewave_value window,
                                     const tilewave_istft_options* options, tilewave_value* result) {
  return add_step("istft", graph, result, [&](const Step& step) {
    return signal::istft(step.value(spectrum, "spectrum"), step.optional(window, "window"),
                         options_of(step.call, options));
  });
}

tilewave_status tilewave_graph_fftconvolve(tilewave_graph* graph, tilewave_value in1, tilewave_value in2,
                                           const tilewave_convolve_options* options, tilewave_value* result) {
  return add_step("fftconvolve", graph, result, [&](const Step& step) {
    return signal::fftconvolve(step.value(in1, "in1"), step.value(in2, "in2"),
                               options_of(step.call, options));
  });
}

tilewave_status tilewave_graph_overlap_add(tilewave_graph* graph, tilewave_value x, int64_t axis, int64_t hop,
                                           int64_t start, int64_t length, tilewave_value* result) {
  return add_step("overlap_add", graph, result, [&](const Step& step) {
    return overlap_add(step.value(x, "x"), axis, hop, start, length);
  });
}

tilewave_status tilewave_graph_slice(tilewave_graph* graph, tilewave_value x, int64_t axis,
                                     const int64_t* start, const int64_t* stop, int64_t step,
                                     tilewave_value* result) {
  const Slice range{optional_of(start), optional_of(stop), step};
  return add_step("slice", graph, result,
                  [&](const Step& on) { return slice(on.value(x, "x"), axis, range); });
}

tilewave_status tilewave_graph_select(tilewave_graph* graph, tilewave_value x, int64_t axis, int64_t index,
                                      tilewave_value* result) {
  return add_step("select", graph, result,
                  [&](const Step& step) { return select(step.value(x, "x"), axis, index); });
}

tilewave_status tilewave_graph_expand_dims(tilewave_graph* graph, tilewave_value x, int64_t axis,
                                           tilewave_value* result) {
  return add_step("expand_dims", graph, result,
                  [&](const Step& step) { return expand_dims(step.value(x, "x"), axis); });
}

tilewave_status tilewave_graph_transpose(tilewave_graph* graph, tilewave_value x, const int64_t* axes,
                                         int32_t axis_count, tilewave_value* result) {
  return add_step("transpose", graph, result, [&](const Step& step) {
    return transpose(step.value(x, "x"), step.call.dims(axes, axis_count, "axes"));
  });
}

tilewave_status tilewave_graph_broadcast_to(tilewave_graph* graph, tilewave_value x, int32_t rank,
                                            const int64_t* shape, tilewave_value* result) {
  return add_step("broadcast_to", graph, result, [&](const Step& step) {
    return broadcast_to(step.value(x, "x"), step.call.dims(shape, rank, "shape"));
  });
}

tilewave_status tilewave_graph_frames(tilewave_graph* graph, tilewave_value x, int64_t axis, int64_t length,
                                      int64_t hop, tilewave_value* result) {
  return add_step("frames", graph, result,
                  [&](const Step& step) { return frames(step.value(x, "x"), axis, length, hop); });
}

tilewave_status tilewave_graph_pad(tilewave_graph* graph, tilewave_value x, int64_t axis, int64_t before,
                                   int64_t after, int32_t mode, tilewave_value* result) {
  return add_step("pad", graph, result, [&](const Step& step) {
    return pad(step.value(x, "x"), axis, before, after, padding_of(step.call, mode));
  });
}
