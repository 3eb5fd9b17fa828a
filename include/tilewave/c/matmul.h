// Matrix products.
#pragma once

// NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C.
#include "tilewave/c/base.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Row-major, in the factors' common type.
TILEWAVE_EXPORT tilewave_status tilewave_matmul_layout(const tilewave_tensor* a, const tilewave_tensor* b,
                                                       tilewave_tensor* out);
/// With numpy.matmul's shapes. Each sum is rounded once to the type of `out`, a float of 16 bits or more.
TILEWAVE_EXPORT tilewave_status tilewave_matmul(const tilewave_tensor* a, const tilewave_tensor* b,
                                                const tilewave_tensor* out, const tilewave_context* context);
TILEWAVE_EXPORT tilewave_status tilewave_matmul_plan(const tilewave_tensor* a, const tilewave_tensor* b,
                                                     const tilewave_tensor* out, tilewave_plan** plan);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*, readability-identifier-naming)
