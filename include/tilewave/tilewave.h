// The whole C API, in C99. Each operation means what its C++ namesake does.
//
// An operation comes in three forms: `tilewave_x_layout` describes the result, `tilewave_x` computes it, and
// `tilewave_x_plan` validates and plans once for many calls. Results may have any strides and may overlap the
// inputs. Options and contexts may be null or zeroed for the defaults. Any thread may call any function.
#pragma once

// NOLINTBEGIN(modernize-*, readability-identifier-naming)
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

// Elementwise operations and casts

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
  TILEWAVE_TENSOR,
  TILEWAVE_BOOL_NUMBER,      ///< Whether `integer` is non-zero.
  TILEWAVE_INTEGER_NUMBER,   ///< `integer`.
  TILEWAVE_UNSIGNED_NUMBER,  ///< The bits of `integer`, as a uint64_t.
  TILEWAVE_REAL_NUMBER,      ///< `real`.
  TILEWAVE_COMPLEX_NUMBER,   ///< `real` and `imag`.
};

/// A tensor, or a number that takes the type of the tensors it meets.
typedef struct tilewave_operand {
  int32_t kind;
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

// Fourier, cosine and sine transforms

typedef int32_t tilewave_fft_kind;
// clang-format off
enum {
  TILEWAVE_FFT, TILEWAVE_IFFT, TILEWAVE_RFFT, TILEWAVE_IRFFT, TILEWAVE_HFFT, TILEWAVE_IHFFT,
  TILEWAVE_DCT, TILEWAVE_IDCT, TILEWAVE_DST, TILEWAVE_IDST,
};
// clang-format on

enum { TILEWAVE_NORM_BACKWARD, TILEWAVE_NORM_ORTHO, TILEWAVE_NORM_FORWARD };

typedef struct tilewave_fft_options {
  int32_t axis_count;      ///< How many axes are transformed. Zero stands for one.
  const int64_t* axes;     ///< By default the last ones. The last listed is a real transform's real axis.
  const int64_t* lengths;  ///< One for each axis, to which the input is cropped or padded with zeros.
  int32_t norm;
  int32_t type;                  ///< Of a cosine or sine transform, from 1 to 4. Zero stands for 2.
  const int32_t* orthogonalize;  ///< Likewise. By default, whether `norm` is ortho.
} tilewave_fft_options;

TILEWAVE_EXPORT tilewave_status tilewave_fft_layout(tilewave_fft_kind kind, const tilewave_tensor* x,
                                                    const tilewave_fft_options* options,
                                                    tilewave_tensor* out);
TILEWAVE_EXPORT tilewave_status tilewave_fft(tilewave_fft_kind kind, const tilewave_tensor* x,
                                             const tilewave_fft_options* options, const tilewave_tensor* out,
                                             const tilewave_context* context);
TILEWAVE_EXPORT tilewave_status tilewave_fft_plan(tilewave_fft_kind kind, const tilewave_tensor* x,
                                                  const tilewave_fft_options* options,
                                                  const tilewave_tensor* out, tilewave_plan** plan);

/// Moves the bin of zero frequency to the middle of `axes`, or back. Null stands for all axes.
TILEWAVE_EXPORT tilewave_status tilewave_fftshift(const tilewave_tensor* x, const int64_t* axes,
                                                  int32_t axis_count, const tilewave_tensor* out,
                                                  const tilewave_context* context);
TILEWAVE_EXPORT tilewave_status tilewave_ifftshift(const tilewave_tensor* x, const int64_t* axes,
                                                   int32_t axis_count, const tilewave_tensor* out,
                                                   const tilewave_context* context);

TILEWAVE_EXPORT tilewave_status tilewave_next_fast_len(int64_t target, int32_t is_real, int64_t* length);

// Matrix products

/// Row-major, in the factors' common type.
TILEWAVE_EXPORT tilewave_status tilewave_matmul_layout(const tilewave_tensor* a, const tilewave_tensor* b,
                                                       tilewave_tensor* out);
/// With numpy.matmul's shapes. Each sum is rounded once to the type of `out`, a float of 16 bits or more.
TILEWAVE_EXPORT tilewave_status tilewave_matmul(const tilewave_tensor* a, const tilewave_tensor* b,
                                                const tilewave_tensor* out, const tilewave_context* context);
TILEWAVE_EXPORT tilewave_status tilewave_matmul_plan(const tilewave_tensor* a, const tilewave_tensor* b,
                                                     const tilewave_tensor* out, tilewave_plan** plan);

// Attention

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
