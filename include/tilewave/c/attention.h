// Fused attention: softmax(scale * q k^T + mask) v.
#pragma once

// NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C.
#include "tilewave/c/base.h"

#ifdef __cplusplus
extern "C" {
#endif

/// All but q, k and v may be null. tilewave/attention.hpp gives their shapes and types.
typedef struct tilewave_attention_inputs {
  const tilewave_tensor* q;
  const tilewave_tensor* k;
  const tilewave_tensor* v;
  const tilewave_tensor* mask;
  const tilewave_tensor* sinks;
  const tilewave_tensor* kv_lengths;
  const tilewave_tensor* q_offsets;  ///< With `kv_offsets`, for packed sequences.
  const tilewave_tensor* kv_offsets;
  const tilewave_tensor* page_table;  ///< With `kv_lengths`, for a paged cache.
} tilewave_attention_inputs;

enum { TILEWAVE_CAUSAL_NONE, TILEWAVE_CAUSAL_BOTTOM_RIGHT, TILEWAVE_CAUSAL_TOP_LEFT };

typedef struct tilewave_attention_options {
  int32_t causal;
  const int64_t* window_left;  ///< How many keys a query sees before its own. By default all.
  const int64_t* window_right;
  const double* scale;  ///< By default 1 / sqrt(dim).
  const double* softcap;
} tilewave_attention_options;

/// `lse`, the logarithm of each query's softmax denominator, may be null in all three.
TILEWAVE_EXPORT tilewave_status tilewave_attention_layout(const tilewave_attention_inputs* inputs,
                                                          const tilewave_attention_options* options,
                                                          tilewave_tensor* out, tilewave_tensor* lse);
TILEWAVE_EXPORT tilewave_status tilewave_attention(const tilewave_attention_inputs* inputs,
                                                   const tilewave_attention_options* options,
                                                   const tilewave_tensor* out, const tilewave_tensor* lse,
                                                   const tilewave_context* context);
TILEWAVE_EXPORT tilewave_status tilewave_attention_plan(const tilewave_attention_inputs* inputs,
                                                        const tilewave_attention_options* options,
                                                        const tilewave_tensor* out,
                                                        const tilewave_tensor* lse, tilewave_plan** plan);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*, readability-identifier-naming)
