// Broadcast elementwise operations and casts.
#pragma once

// NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C.
#include "tilewave/c/base.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t tilewave_operation;
// clang-format off
enum {
  // Of two operands.
  TILEWAVE_ADD, TILEWAVE_SUBTRACT, TILEWAVE_MULTIPLY, TILEWAVE_DIVIDE, TILEWAVE_FLOOR_DIVIDE,
  TILEWAVE_TRUNC_DIVIDE, TILEWAVE_REMAINDER, TILEWAVE_POW, TILEWAVE_MAXIMUM, TILEWAVE_MINIMUM,
  TILEWAVE_EQUAL, TILEWAVE_NOT_EQUAL, TILEWAVE_LESS, TILEWAVE_LESS_EQUAL, TILEWAVE_GREATER,
  TILEWAVE_GREATER_EQUAL, TILEWAVE_LOGICAL_AND, TILEWAVE_LOGICAL_OR, TILEWAVE_LOGICAL_XOR,
  // Of one, but for TILEWAVE_WHERE's condition and two choices.
  TILEWAVE_LOGICAL_NOT, TILEWAVE_WHERE, TILEWAVE_NEGATIVE, TILEWAVE_ABS, TILEWAVE_CONJ, TILEWAVE_REAL,
  TILEWAVE_IMAG, TILEWAVE_SQRT, TILEWAVE_EXP, TILEWAVE_LOG, TILEWAVE_LOG10, TILEWAVE_TANH, TILEWAVE_SIGMOID,
  TILEWAVE_GELU,
};
// clang-format on

enum {
  TILEWAVE_ARRAY,            ///< `tensor`, or in a graph `value`.
  TILEWAVE_BOOL_NUMBER,      ///< Whether `integer` is non-zero.
  TILEWAVE_INTEGER_NUMBER,   ///< `integer`.
  TILEWAVE_UNSIGNED_NUMBER,  ///< The bits of `integer`, as a uint64_t.
  TILEWAVE_REAL_NUMBER,      ///< `real`.
  TILEWAVE_COMPLEX_NUMBER,   ///< `real` and `imag`.
};

/// An array that a graph will compute. Zero is none.
typedef int32_t tilewave_value;

/// An array, or a number that takes the type of the arrays it meets.
typedef struct tilewave_operand {
  int32_t kind;
  tilewave_value value;
  const tilewave_tensor* tensor;
  int64_t integer;
  double real;
  double imag;
} tilewave_operand;

TILEWAVE_EXPORT tilewave_status tilewave_elementwise_layout(tilewave_operation operation,
                                                            const tilewave_operand* operands, int32_t count,
                                                            tilewave_tensor* out);
TILEWAVE_EXPORT tilewave_status tilewave_elementwise(tilewave_operation operation,
                                                     const tilewave_operand* operands, int32_t count,
                                                     const tilewave_tensor* out,
                                                     const tilewave_context* context);
TILEWAVE_EXPORT tilewave_status tilewave_elementwise_plan(tilewave_operation operation,
                                                          const tilewave_operand* operands, int32_t count,
                                                          const tilewave_tensor* out, tilewave_plan** plan);

/// Dense, with its axes in the order of x's strides.
TILEWAVE_EXPORT tilewave_status tilewave_astype_layout(const tilewave_tensor* x, tilewave_dtype dtype,
                                                       tilewave_tensor* out);
/// Casts to the type of `out`. Between equal types it is a strided copy.
TILEWAVE_EXPORT tilewave_status tilewave_astype(const tilewave_tensor* x, const tilewave_tensor* out,
                                                const tilewave_context* context);
TILEWAVE_EXPORT tilewave_status tilewave_astype_plan(const tilewave_tensor* x, const tilewave_tensor* out,
                                                     tilewave_plan** plan);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*, readability-identifier-naming)
