// Short-time transforms and convolution. A graph makes a plan of any of them.
#pragma once

// NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C.
#include "tilewave/c/base.h"

#ifdef __cplusplus
extern "C" {
#endif

/// What lies beyond a signal's ends, as in numpy.pad.
enum { TILEWAVE_PAD_ZEROS, TILEWAVE_PAD_REFLECT, TILEWAVE_PAD_EDGE, TILEWAVE_PAD_WRAP };

typedef struct tilewave_stft_options {
  int64_t n_fft;
  int64_t hop_length;  ///< Zero stands for n_fft / 4.
  int64_t win_length;  ///< Zero stands for the window's length. Without a window, that many ones are used.
  int32_t uncentered;  ///< Unless it is set, the signal is padded by n_fft / 2 on each side.
  int32_t normalized;  ///< Whether bins are divided by sqrt(n_fft).
  const int32_t* onesided;  ///< By default, whether the signal and the window are real.
  const int32_t* pad_mode;  ///< By default TILEWAVE_PAD_REFLECT.
} tilewave_stft_options;

/// torch.stft, from [..., samples] to [..., bins, frames]. `window` may be null.
TILEWAVE_EXPORT tilewave_status tilewave_stft_layout(const tilewave_tensor* x, const tilewave_tensor* window,
                                                     const tilewave_stft_options* options,
                                                     tilewave_tensor* out);
TILEWAVE_EXPORT tilewave_status tilewave_stft(const tilewave_tensor* x, const tilewave_tensor* window,
                                              const tilewave_stft_options* options,
                                              const tilewave_tensor* out, const tilewave_context* context);

typedef struct tilewave_istft_options {
  int64_t n_fft;
  int64_t hop_length;
  int64_t win_length;
  int32_t uncentered;
  int32_t normalized;
  const int32_t* onesided;  ///< By default, whether there are fewer than n_fft bins.
  const int64_t* length;    ///< Of the result, which is cropped or padded with zeros to it.
  int32_t return_complex;
} tilewave_istft_options;

/// torch.istft. `window` may be null.
TILEWAVE_EXPORT tilewave_status tilewave_istft_layout(const tilewave_tensor* spectrum,
                                                      const tilewave_tensor* window,
                                                      const tilewave_istft_options* options,
                                                      tilewave_tensor* out);
TILEWAVE_EXPORT tilewave_status tilewave_istft(const tilewave_tensor* spectrum, const tilewave_tensor* window,
                                               const tilewave_istft_options* options,
                                               const tilewave_tensor* out, const tilewave_context* context);

enum { TILEWAVE_MODE_FULL, TILEWAVE_MODE_SAME, TILEWAVE_MODE_VALID };

typedef struct tilewave_convolve_options {
  int32_t mode;
  int32_t axis_count;
  const int64_t* axes;  ///< By default all. The others broadcast.
} tilewave_convolve_options;

/// scipy.signal.fftconvolve.
TILEWAVE_EXPORT tilewave_status tilewave_fftconvolve_layout(const tilewave_tensor* in1,
                                                            const tilewave_tensor* in2,
                                                            const tilewave_convolve_options* options,
                                                            tilewave_tensor* out);
TILEWAVE_EXPORT tilewave_status tilewave_fftconvolve(const tilewave_tensor* in1, const tilewave_tensor* in2,
                                                     const tilewave_convolve_options* options,
                                                     const tilewave_tensor* out,
                                                     const tilewave_context* context);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*, readability-identifier-naming)
