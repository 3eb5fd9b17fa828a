// Graphs of operations, which run in as few passes over memory as possible.
#pragma once

// NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C.
#include "tilewave/c/attention.h"
#include "tilewave/c/elementwise.h"
#include "tilewave/c/fft.h"
#include "tilewave/c/signal.h"

#ifdef __cplusplus
extern "C" {
#endif

/// The owner of values. One thread at a time may use it. A step that fails leaves it usable.
typedef struct tilewave_graph tilewave_graph;

TILEWAVE_EXPORT tilewave_status tilewave_graph_create(tilewave_graph** graph);
/// Its plans live on.
TILEWAVE_EXPORT void tilewave_graph_destroy(tilewave_graph* graph);

/// The next input of the graph's plans. All are on one device, but for those of rank 0 on the CPU: these are
/// numbers that can change from run to run.
TILEWAVE_EXPORT tilewave_status tilewave_graph_input(tilewave_graph* graph, const tilewave_tensor* layout,
                                                     tilewave_value* result);

/// The type, shape and strides that a plan gives a result by default.
TILEWAVE_EXPORT tilewave_status tilewave_graph_layout(const tilewave_graph* graph, tilewave_value value,
                                                      tilewave_tensor* layout);

/// A plan whose inputs are all of the graph's and whose outputs are `results`. `layouts` is null, or has the
/// caller's choice of strides for each.
TILEWAVE_EXPORT tilewave_status tilewave_graph_plan(const tilewave_graph* graph,
                                                    const tilewave_value* results, int32_t count,
                                                    const tilewave_tensor* layouts, tilewave_plan** plan);

/// Adds the gradients of a real loss at `wanted` to the graph, given its gradients `cotangents` at `results`.
TILEWAVE_EXPORT tilewave_status tilewave_graph_gradients(tilewave_graph* graph, const tilewave_value* results,
                                                         const tilewave_value* cotangents,
                                                         int32_t result_count, const tilewave_value* wanted,
                                                         int32_t wanted_count, tilewave_value* gradients);

// Steps, each with the meaning and the errors of the operation on tensors.

TILEWAVE_EXPORT tilewave_status tilewave_graph_full(tilewave_graph* graph, const tilewave_operand* number,
                                                    tilewave_dtype dtype, int32_t rank, const int64_t* shape,
                                                    tilewave_value* result);
TILEWAVE_EXPORT tilewave_status tilewave_graph_elementwise(tilewave_graph* graph,
                                                           tilewave_operation operation,
                                                           const tilewave_operand* operands, int32_t count,
                                                           tilewave_value* result);
TILEWAVE_EXPORT tilewave_status tilewave_graph_astype(tilewave_graph* graph, tilewave_value x,
                                                      tilewave_dtype dtype, tilewave_value* result);
TILEWAVE_EXPORT tilewave_status tilewave_graph_fft(tilewave_graph* graph, tilewave_fft_kind kind,
                                                   tilewave_value x, const tilewave_fft_options* options,
                                                   tilewave_value* result);
TILEWAVE_EXPORT tilewave_status tilewave_graph_fftshift(tilewave_graph* graph, tilewave_value x,
                                                        const int64_t* axes, int32_t axis_count,
                                                        tilewave_value* result);
TILEWAVE_EXPORT tilewave_status tilewave_graph_ifftshift(tilewave_graph* graph, tilewave_value x,
                                                         const int64_t* axes, int32_t axis_count,
                                                         tilewave_value* result);
/// `dtype` is the result's. Null stands for the factors' common type.
TILEWAVE_EXPORT tilewave_status tilewave_graph_matmul(tilewave_graph* graph, tilewave_value a,
                                                      tilewave_value b, const tilewave_dtype* dtype,
                                                      tilewave_value* result);

/// As tilewave_attention_inputs.
typedef struct tilewave_attention_values {
  tilewave_value q, k, v, mask, sinks, kv_lengths, q_offsets, kv_offsets, page_table;
} tilewave_attention_values;

/// `lse` may be null.
TILEWAVE_EXPORT tilewave_status tilewave_graph_attention(tilewave_graph* graph,
                                                         const tilewave_attention_values* inputs,
                                                         const tilewave_attention_options* options,
                                                         tilewave_value* result, tilewave_value* lse);

TILEWAVE_EXPORT tilewave_status tilewave_graph_stft(tilewave_graph* graph, tilewave_value x,
                                                    tilewave_value window,
                                                    const tilewave_stft_options* options,
                                                    tilewave_value* result);
TILEWAVE_EXPORT tilewave_status tilewave_graph_istft(tilewave_graph* graph, tilewave_value spectrum,
                                                     tilewave_value window,
                                                     const tilewave_istft_options* options,
                                                     tilewave_value* result);
TILEWAVE_EXPORT tilewave_status tilewave_graph_fftconvolve(tilewave_graph* graph, tilewave_value in1,
                                                           tilewave_value in2,
                                                           const tilewave_convolve_options* options,
                                                           tilewave_value* result);
/// Replaces `axis` and the next by `length` samples: the sum of the frames, of which the ith starts at `start
/// + i * hop`.
TILEWAVE_EXPORT tilewave_status tilewave_graph_overlap_add(tilewave_graph* graph, tilewave_value x,
                                                           int64_t axis, int64_t hop, int64_t start,
                                                           int64_t length, tilewave_value* result);

// Views, which cost nothing. Negative axes count from the end.

/// Python's start:stop:step, in which an end may be null.
TILEWAVE_EXPORT tilewave_status tilewave_graph_slice(tilewave_graph* graph, tilewave_value x, int64_t axis,
                                                     const int64_t* start, const int64_t* stop, int64_t step,
                                                     tilewave_value* result);
/// Drops `axis`, of which it keeps one index.
TILEWAVE_EXPORT tilewave_status tilewave_graph_select(tilewave_graph* graph, tilewave_value x, int64_t axis,
                                                      int64_t index, tilewave_value* result);
TILEWAVE_EXPORT tilewave_status tilewave_graph_expand_dims(tilewave_graph* graph, tilewave_value x,
                                                           int64_t axis, tilewave_value* result);
/// Axis i of the result is axis `axes[i]` of x.
TILEWAVE_EXPORT tilewave_status tilewave_graph_transpose(tilewave_graph* graph, tilewave_value x,
                                                         const int64_t* axes, int32_t axis_count,
                                                         tilewave_value* result);
TILEWAVE_EXPORT tilewave_status tilewave_graph_broadcast_to(tilewave_graph* graph, tilewave_value x,
                                                            int32_t rank, const int64_t* shape,
                                                            tilewave_value* result);
/// Replaces `axis` by two: all whole frames that start at a multiple of `hop`, and their `length` samples.
TILEWAVE_EXPORT tilewave_status tilewave_graph_frames(tilewave_graph* graph, tilewave_value x, int64_t axis,
                                                      int64_t length, int64_t hop, tilewave_value* result);
/// A negative count crops.
TILEWAVE_EXPORT tilewave_status tilewave_graph_pad(tilewave_graph* graph, tilewave_value x, int64_t axis,
                                                   int64_t before, int64_t after, int32_t mode,
                                                   tilewave_value* result);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*, readability-identifier-naming)
