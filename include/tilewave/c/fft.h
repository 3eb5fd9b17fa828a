// Fourier, cosine and sine transforms, with scipy.fft's meaning.
#pragma once

// NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C.
#include "tilewave/c/base.h"

#ifdef __cplusplus
extern "C" {
#endif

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

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*, readability-identifier-naming)
