#include "api/c/options.hpp"

using namespace tilewave;
using namespace tilewave::c;

namespace {

/// Sets the fields that the two directions share.
template <class Options, class Given>
Options framing_of(const Given& given) {
  Options options{.n_fft = given.n_fft, .center = given.uncentered == 0, .normalized = given.normalized != 0};
  if (given.hop_length != 0) options.hop_length = given.hop_length;
  if (given.win_length != 0) options.win_length = given.win_length;
  if (given.onesided != nullptr) options.onesided = *given.onesided != 0;
  return options;
}

}  // namespace

Padding c::padding_of(const Call& call, std::int32_t code) {
  return call.choice(code, Padding::wrap, "the padding");
}

signal::StftOptions c::options_of(const Call& call, const tilewave_stft_options* options) {
  auto read = framing_of<signal::StftOptions>(call.required(options, "options"));
  if (options->pad_mode != nullptr) read.pad_mode = padding_of(call, *options->pad_mode);
  return read;
}

signal::IstftOptions c::options_of(const Call& call, const tilewave_istft_options* options) {
  auto read = framing_of<signal::IstftOptions>(call.required(options, "options"));
  read.length = optional_of(options->length);
  read.return_complex = options->return_complex != 0;
  return read;
}

signal::ConvolveOptions c::options_of(const Call& call, const tilewave_convolve_options* options) {
  const auto [mode, axis_count, axes] = or_zeroed(options);
  return {call.choice(mode, signal::Mode::valid, "mode"), call.optional_axes(axes, axis_count)};
}

tilewave_status tilewave_stft_layout(const tilewave_tensor* x, const tilewave_tensor* window,
                                     const tilewave_stft_options* options, tilewave_tensor* out) {
  return guarded("signal.stft", Purpose::describe, [&](Call& call) {
    call.describe(signal::stft_layout(call.input(x, "x"), call.optional_input(window, "window"),
                                      options_of(call, options)),
                  out, "out");
  });
}

tilewave_status tilewave_stft(const tilewave_tensor* x, const tilewave_tensor* window,
                              const tilewave_stft_options* options, const tilewave_tensor* out,
                              const tilewave_context* context) {
  return guarded("signal.stft", Purpose::run, [&](Call& call) {
    signal::stft(call.input(x, "x"), call.optional_input(window, "window"), call.output(out, "out"),
                 options_of(call, options), call.context(context));
  });
}

tilewave_status tilewave_istft_layout(const tilewave_tensor* spectrum, const tilewave_tensor* window,
                                      const tilewave_istft_options* options, tilewave_tensor* out) {
  return guarded("signal.istft", Purpose::describe, [&](Call& call) {
    call.describe(signal::istft_layout(call.input(spectrum, "spectrum"),
                                       call.optional_input(window, "window"), options_of(call, options)),
                  out, "out");
  });
}

tilewave_status tilewave_istft(const tilewave_tensor* spectrum, const tilewave_tensor* window,
                               const tilewave_istft_options* options, const tilewave_tensor* out,
                               const tilewave_context* context) {
  return guarded("signal.istft", Purpose::run, [&](Call& call) {
    signal::istft(call.input(spectrum, "spectrum"), call.optional_input(window, "window"),
                  call.output(out, "out"), options_of(call, options), call.context(context));
  });
}

tilewave_status tilewave_fftconvolve_layout(const tilewave_tensor* in1, const tilewave_tensor* in2,
                                            const tilewave_convolve_options* options, tilewave_tensor* out) {
  return guarded("signal.fftconvolve", Purpose::describe, [&](Call& call) {
    call.describe(
        signal::fftconvolve_layout(call.input(in1, "in1"), call.input(in2, "in2"), options_of(call, options)),
        out, "out");
  });
}

tilewave_status tilewave_fftconvolve(const tilewave_tensor* in1, const tilewave_tensor* in2,
                                     const tilewave_convolve_options* options, const tilewave_tensor* out,
                                     const tilewave_context* context) {
  return guarded("signal.fftconvolve", Purpose::run, [&](Call& call) {
    signal::fftconvolve(call.input(in1, "in1"), call.input(in2, "in2"), call.output(out, "out"),
                        options_of(call, options), call.context(context));
  });
}
