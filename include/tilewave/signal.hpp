// Short-time transforms and convolution. Each is a small graph, so it can be part of a larger one.
#pragma once

#include <cstdint>
#include <optional>

#include "tilewave/graph.hpp"

namespace tilewave::signal {

struct StftOptions {
  std::int64_t n_fft = 0;
  std::optional<std::int64_t> hop_length{};  ///< By default n_fft / 4.
  std::optional<std::int64_t> win_length{};  ///< The window's length. Without one, that many ones are used.
  bool center = true;                        ///< Whether the signal is padded by n_fft / 2 on each side.
  Padding pad_mode = Padding::reflect;
  bool normalized = false;         ///< Whether bins are divided by sqrt(n_fft).
  std::optional<bool> onesided{};  ///< By default, whether the signal and the window are real.
};

/// torch.stft, from [..., samples] to [..., bins, frames]. A window shorter than n_fft is centred in zeros.
TILEWAVE_EXPORT Value stft(const Value& x, const std::optional<Value>& window, const StftOptions& options);

struct IstftOptions {
  std::int64_t n_fft = 0;
  std::optional<std::int64_t> hop_length{};
  std::optional<std::int64_t> win_length{};
  bool center = true;
  bool normalized = false;
  std::optional<bool> onesided{};        ///< By default, whether there are fewer than n_fft bins.
  std::optional<std::int64_t> length{};  ///< Of the result, which is cropped or padded with zeros to it.
  bool return_complex = false;
};

/// torch.istft. A sample at which every frame's window is zero cannot be recovered, and is NaN.
TILEWAVE_EXPORT Value istft(const Value& spectrum, const std::optional<Value>& window,
                            const IstftOptions& options);

enum class Mode : std::uint8_t { full, same, valid };

struct ConvolveOptions {
  Mode mode = Mode::full;
  std::optional<Dims> axes{};  ///< By default all. The others broadcast.
};

/// scipy.signal.fftconvolve. A long signal with a short filter is cut into blocks, by overlap-save.
TILEWAVE_EXPORT Value fftconvolve(const Value& in1, const Value& in2, const ConvolveOptions& options = {});

// The same on arrays. `out` has the type, shape and device of the function's layout, and any strides.

TILEWAVE_EXPORT Layout stft_layout(const Layout& x, const std::optional<Layout>& window,
                                   const StftOptions& options);
TILEWAVE_EXPORT void stft(const ConstView& x, const std::optional<ConstView>& window, const View& out,
                          const StftOptions& options, const Context& context = {});

TILEWAVE_EXPORT Layout istft_layout(const Layout& spectrum, const std::optional<Layout>& window,
                                    const IstftOptions& options);
/// Refuses a window on the CPU that leaves a sample without weight. One on a GPU is not waited for.
TILEWAVE_EXPORT void istft(const ConstView& spectrum, const std::optional<ConstView>& window, const View& out,
                           const IstftOptions& options, const Context& context = {});

TILEWAVE_EXPORT Layout fftconvolve_layout(const Layout& in1, const Layout& in2,
                                          const ConvolveOptions& options = {});
TILEWAVE_EXPORT void fftconvolve(const ConstView& in1, const ConstView& in2, const View& out,
                                 const ConvolveOptions& options = {}, const Context& context = {});

}  // namespace tilewave::signal
