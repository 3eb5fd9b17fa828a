// What every operation of the C API uses.
#pragma once

// NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C.
#include <stddef.h>
#include <stdint.h>

#include "tilewave/export.h"

#ifdef __cplusplus
extern "C" {
#endif

// Status

typedef int32_t tilewave_status;
enum {
  TILEWAVE_OK,
  TILEWAVE_ERROR_VALUE,     ///< A shape, length, option or pointer is wrong.
  TILEWAVE_ERROR_TYPE,      ///< An element type is wrong.
  TILEWAVE_ERROR_AXIS,      ///< An axis is out of range.
  TILEWAVE_ERROR_MEMORY,    ///< The host, a GPU or the caller's allocator is out of memory.
  TILEWAVE_ERROR_DEVICE,    ///< The GPU, its driver or NVRTC is missing or failed.
  TILEWAVE_ERROR_INTERNAL,  ///< Anything else.
};

/// The cause of this thread's latest failure, until its next one. It is empty before the first.
TILEWAVE_EXPORT const char* tilewave_last_error(void);

/// As in "0.1.0".
TILEWAVE_EXPORT const char* tilewave_version(void);

// Devices

enum { TILEWAVE_CPU, TILEWAVE_CUDA };

/// Zeroed, it is the CPU.
typedef struct tilewave_device {
  int32_t kind;
  int32_t index;
} tilewave_device;

/// Workspace. On a GPU both calls are ordered on `stream`: memory is handed back as soon as the work that
/// uses it has been queued, and must not be reused by another stream before that work ends.
typedef struct tilewave_allocator {
  /// Returns memory aligned to at least 64 bytes, or null.
  void* (*allocate)(void* user, size_t bytes, tilewave_device device, void* stream);
  void (*deallocate)(void* user, void* memory, size_t bytes, tilewave_device device, void* stream);
  void* user;
} tilewave_allocator;

/// How one call runs. CPU calls return when they are done; GPU calls return once queued.
typedef struct tilewave_context {
  void* stream;                         ///< A CUstream or cudaStream_t of the tensors' device.
  const tilewave_allocator* allocator;  ///< Null takes workspace from the heap or the driver's pool.
} tilewave_context;

/// Zero without a driver.
TILEWAVE_EXPORT tilewave_status tilewave_gpu_count(int32_t* count);

TILEWAVE_EXPORT tilewave_status tilewave_set_num_threads(int32_t count);
TILEWAVE_EXPORT tilewave_status tilewave_num_threads(int32_t* count);

/// Copies within or between devices, in the order of `stream`. If either side is the host, that side may be
/// used as soon as the call returns.
TILEWAVE_EXPORT tilewave_status tilewave_copy_bytes(void* target, tilewave_device target_device,
                                                    const void* source, tilewave_device source_device,
                                                    size_t bytes, void* stream);

/// Waits for the work queued on a GPU's stream.
TILEWAVE_EXPORT tilewave_status tilewave_synchronize(tilewave_device device, void* stream);

// Tensors

typedef int32_t tilewave_dtype;
// clang-format off
enum {
  TILEWAVE_BOOL,
  TILEWAVE_INT8, TILEWAVE_INT16, TILEWAVE_INT32, TILEWAVE_INT64,
  TILEWAVE_UINT8, TILEWAVE_UINT16, TILEWAVE_UINT32, TILEWAVE_UINT64,
  TILEWAVE_FLOAT8_E4M3FN, TILEWAVE_FLOAT8_E5M2, TILEWAVE_FLOAT16, TILEWAVE_BFLOAT16,
  TILEWAVE_FLOAT32, TILEWAVE_FLOAT64, TILEWAVE_COMPLEX64, TILEWAVE_COMPLEX128,
};
// clang-format on

#define TILEWAVE_MAX_RANK 16

/// A strided view that owns nothing. An input's data is only read, and layouts and plans need none.
typedef struct tilewave_tensor {
  void* data;  ///< The element whose indices are all zero.
  tilewave_dtype dtype;
  tilewave_device device;
  int32_t rank;
  int64_t shape[TILEWAVE_MAX_RANK];
  int64_t byte_strides[TILEWAVE_MAX_RANK];  ///< They may be zero, negative or misaligned.
} tilewave_tensor;

/// Describes a dense row-major tensor.
TILEWAVE_EXPORT tilewave_status tilewave_contiguous(const void* data, tilewave_dtype dtype,
                                                    tilewave_device device, int32_t rank,
                                                    const int64_t* shape, tilewave_tensor* tensor);

/// Points `data` at new, uninitialised memory, for programs that have no allocator of their own for a device.
/// GPU memory is allocated and freed in the order of the default stream.
TILEWAVE_EXPORT tilewave_status tilewave_allocate(tilewave_tensor* tensor);
/// Frees a tensor that is as `tilewave_allocate` left it, and sets `data` to null, if it is not already.
TILEWAVE_EXPORT tilewave_status tilewave_free(tilewave_tensor* tensor);

// Plans

/// An operation that is ready for any tensors of the layouts it was made for. It may run on several threads.
typedef struct tilewave_plan tilewave_plan;

/// `inputs` and `outputs` hold the data of the operation's tensors, in the order of its parameters or fields.
/// Numbers, and optional tensors that the plan was made without, are left out.
TILEWAVE_EXPORT tilewave_status tilewave_plan_run(const tilewave_plan* plan, const void* const* inputs,
                                                  int32_t input_count, void* const* outputs,
                                                  int32_t output_count, const tilewave_context* context);

/// The algorithm and its kernels, as text for people. It lives as long as the plan.
TILEWAVE_EXPORT const char* tilewave_plan_describe(const tilewave_plan* plan);

TILEWAVE_EXPORT void tilewave_plan_destroy(tilewave_plan* plan);

/// Forgets the plans, tables and loaded kernels that direct calls have cached. Explicit plans keep their own.
TILEWAVE_EXPORT tilewave_status tilewave_clear_plan_cache(void);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*, readability-identifier-naming)
