#include "tilewave/signal.hpp"

#include "arrays/call.hpp"
#include "bindings/families.hpp"
#include "bindings/traced.hpp"

namespace tilewave::python {
namespace {

/// The places of the parameters that stft and istft share.
enum : std::uint8_t {
  x,
  n_fft,
  hop_length,
  win_length,
  window,
  center,
  normalized,
  onesided,
  return_complex,
  out = 10
};

template <class Options>
Options framing_of(const Arguments& arguments) {
  Options options{.n_fft = arguments.integer(n_fft)};
  if (arguments.has(hop_length)) options.hop_length = arguments.integer(hop_length);
  if (arguments.has(win_length)) options.win_length = arguments.integer(win_length);
  if (arguments[center].is_valid()) options.center = arguments.truth(center);
  if (arguments.has(normalized)) options.normalized = arguments.truth(normalized);
  if (arguments.has(onesided)) options.onesided = arguments.truth(onesided);
  return options;
}

/// `function` is stft or istft, in all of its overloads.
template <class Options, class Function>
nb::object run_framed(const Arguments& arguments, const Options& options, const Function& function,
                      Layout (*layout)(const Layout&, const std::optional<Layout>&, const Options&)) {
  if (arguments.are_traced()) {
    const TracedCall call(arguments, out);
    const Value input = call.input(x);
    return call.result(function(input, call.optional_input(window), options));
  }
  Call call(arguments.operation());
  const ConstView input = call.input(arguments[x], "x");
  std::optional<ConstView> weights;
  if (arguments.has(window)) weights = call.input(arguments[window], "window");
  const View& output =
      arguments.has(out) ? call.write_to(arguments[out]) : call.allocate(layout(input, weights, options));
  return call.run([&](const Context& context) { function(input, weights, output, options, context); });
}

nb::object stft(const Arguments& arguments) {
  constexpr int pad_mode = 9;
  auto options = framing_of<signal::StftOptions>(arguments);
  if (arguments.has(pad_mode))
    options.pad_mode =
        static_cast<Padding>(arguments.choice(pad_mode, {"constant", "reflect", "replicate", "circular"}));
  if (arguments.has(return_complex) && !arguments.truth(return_complex))
    arguments.parameter(return_complex)
        .refuse(ErrorKind::value, "must be True; take real and imag of the result");
  return run_framed(
      arguments, options, [](const auto&... all) { return signal::stft(all...); }, signal::stft_layout);
}

nb::object istft(const Arguments& arguments) {
  constexpr int length = 9;
  auto options = framing_of<signal::IstftOptions>(arguments);
  if (arguments.has(length)) options.length = arguments.integer(length);
  if (arguments.has(return_complex)) options.return_complex = arguments.truth(return_complex);
  return run_framed(
      arguments, options, [](const auto&... all) { return signal::istft(all...); }, signal::istft_layout);
}

nb::object fftconvolve(const Arguments& arguments) {
  enum : std::uint8_t { in1, in2, mode, axes, result };
  signal::ConvolveOptions options{.axes = arguments.integers(axes)};
  if (arguments[mode].is_valid())
    options.mode = static_cast<signal::Mode>(arguments.choice(mode, {"full", "same", "valid"}));
  if (arguments.are_traced()) {
    const TracedCall call(arguments, result);
    const Value first = call.input(in1);
    return call.result(signal::fftconvolve(first, call.input(in2), options));
  }
  Call call(arguments.operation());
  const ConstView first = call.input(arguments[in1], "in1");
  const ConstView second = call.input(arguments[in2], "in2");
  const View& output = arguments.has(result)
                           ? call.write_to(arguments[result])
                           : call.allocate(signal::fftconvolve_layout(first, second, options));
  return call.run(
      [&](const Context& context) { signal::fftconvolve(first, second, output, options, context); });
}

constexpr const char* stft_doc = R"(The short-time Fourier transform, with torch.stft's values and shape.

Parameters
----------
x : array
    [..., samples], real or complex, with any strides.
n_fft : int
    The length of a frame.
hop_length : int, optional
    The distance between frames. By default n_fft // 4.
win_length : int, optional
    The window's length: by default its own, or n_fft without one. A shorter one is centred in zeros.
window : array, optional
    Multiplies each frame. By default ones.
center : bool
    Whether x is padded by n_fft // 2 on each side, so that frame t is centred on sample t * hop_length.
normalized : bool
    Whether the bins are divided by sqrt(n_fft).
onesided : bool, optional
    Whether only the first n_fft // 2 + 1 bins are returned. By default, whether x and window are real.
return_complex : True
    The result is always complex.
pad_mode : {"reflect", "constant", "replicate", "circular"}
    What center pads with: x's mirror image, zeros, its end samples, or its other end.
out : array, optional
    Receives the result, whose shape, dtype and device it must have.

Returns
-------
array
    [..., bins, frames], of x's framework and device.)";

constexpr const char* istft_doc =
    R"(The signal that has a short-time Fourier transform, as torch.istft gives it.

Parameters
----------
x : array
    [..., bins, frames], complex.
n_fft, hop_length, win_length, window, center, normalized
    As they were given to stft. The overlapping windows must leave no sample without weight.
onesided : bool, optional
    Whether x has only the first n_fft // 2 + 1 bins. By default, whether it has fewer than n_fft.
return_complex : bool
    Whether the signal is complex, which takes all bins.
length : int, optional
    The result is cropped or padded with zeros to it. By default it is what the frames cover.
out : array, optional
    Receives the result, whose shape, dtype and device it must have.

Returns
-------
array
    [..., samples], of x's framework and device.)";

constexpr const char* fftconvolve_doc = R"(Convolution by FFTs, as scipy.signal.fftconvolve.

A long signal with a short filter is cut into blocks, so its cost grows with the filter's logarithm only.

Parameters
----------
in1, in2 : array
    Of equal rank, real or complex, with any strides.
mode : {"full", "same", "valid"}
    All of the convolution, its middle with in1's shape, or the part that needs no padding.
axes : int or sequence of ints, optional
    The axes to convolve, by default all. The others broadcast.
out : array, optional
    Receives the result, whose shape, dtype and device it must have.

Returns
-------
array
    Of the inputs' framework and device, and complex if either is.)";

}  // namespace

void bind_signal(nb::module_& module) {
  constexpr const char* framing =
      "(x, n_fft, hop_length=None, *, win_length=None, window=None, center=True, normalized=False, "
      "onesided=None";
  define<stft>(module, text("signal.stft", framing, ", return_complex=True, pad_mode='reflect', out=None)"),
               stft_doc);
  define<istft>(module, text("signal.istft", framing, ", return_complex=False, length=None, out=None)"),
                istft_doc);
  define<fftconvolve>(module, "signal.fftconvolve(in1, in2, mode='full', axes=None, *, out=None)",
                      fftconvolve_doc);
}

}  // namespace tilewave::python
