// The short-time transform and its inverse.
#include <algorithm>
#include <vector>

#include "api/signal_arrays.hpp"
#include "core/text.hpp"
#include "tilewave/signal.hpp"

namespace tilewave::signal {
namespace {

constexpr const char* forward = "signal.stft";
constexpr const char* inverse = "signal.istft";

Value ones(const Value& like, std::int64_t count) {
  return Graph(like).full({count}, elementwise::Scalar(1), working_float_of(like.dtype()));
}

/// What both directions make of their options.
struct Framing {
  std::int64_t hop;
  std::optional<Value> window;
};

template <class Options>
Framing checked_framing(const char* operation, const Options& options, const Value& x,
                        std::optional<Value> window) {
  const std::int64_t n_fft = options.n_fft;
  if (n_fft < 1 || n_fft > fft::max_length)
    fail(ErrorKind::value, operation, "n_fft must be from 1 to ", fft::max_length, ", but is ", n_fft);
  const std::int64_t hop = options.hop_length.value_or(n_fft / 4);
  if (hop < 1) fail(ErrorKind::value, operation, "hop_length must be at least 1, but is ", hop);
  if (is_float8(x.dtype()) || (window && is_float8(window->dtype())))
    fail(ErrorKind::type, operation, "an array is float8, which only astype accepts");
  if (window && window->rank() != 1)
    fail(ErrorKind::value, operation, "window must have one axis, but its shape is ", window->shape());
  const std::int64_t width = options.win_length.value_or(window ? window->shape()[0] : n_fft);
  if (window && window->shape()[0] != width)
    fail(ErrorKind::value, operation, "win_length is ", width, ", but window has ", window->shape()[0],
         " points");
  if (width < 1 || width > n_fft)
    fail(ErrorKind::value, operation, "the window must have from 1 to n_fft = ", n_fft, " points, but has ",
         width);
  if (!window && width < n_fft) window = ones(x, width);
  return {hop, window};
}

/// In the precision of a transform of it.
Value widened(const Value& x) { return is_complex(x.dtype()) ? x : astype(x, working_float_of(x.dtype())); }

Value centred(const Value& window, std::int64_t n_fft) {
  const std::int64_t spare = n_fft - window.shape()[0];
  return widened(pad(window, 0, spare / 2, spare - spare / 2));
}

fft::Options transform_options(std::int64_t n_fft, bool normalized) {
  return {.n = n_fft, .norm = normalized ? fft::Norm::ortho : fft::Norm::backward};
}

/// Which samples of the sum of the frames an inverse returns.
struct Coverage : Framing {
  std::int64_t frames;
  std::int64_t first;
  std::int64_t count;  ///< Of those that frames reach. Zeros follow.
};

Coverage coverage_of(const Value& spectrum, const std::optional<Value>& given, const IstftOptions& options) {
  const std::int64_t n_fft = options.n_fft;
  const auto [hop, window] = checked_framing(inverse, options, spectrum, given);
  if (spectrum.rank() < 2 || spectrum.shape().end()[-1] == 0)
    fail(ErrorKind::value, inverse, "the spectrum must be [..., bins, frames] with a frame, but is ",
         spectrum.shape());
  if (const std::int64_t widest = window ? window->shape()[0] : n_fft; hop > widest)
    fail(ErrorKind::value, inverse, "hop_length is ", hop, ", which leaves gaps between windows of ", widest);
  if (options.length.value_or(0) < 0)
    fail(ErrorKind::value, inverse, "length is negative: ", options.length.value_or(0));
  const std::int64_t frames = spectrum.shape().end()[-1];
  const std::int64_t first = options.center ? n_fft / 2 : 0;
  const std::int64_t reached = Layout::contiguous(DType::uint8, {frames, n_fft}).element_count() -
                               (frames - 1) * (n_fft - hop) - first;
  return {
      {hop, window}, frames, first, options.length ? std::min(*options.length, reached) : reached - first};
}

/// The sum of the squared windows at each sample.
Value envelope_of(const Value& window, const Coverage& coverage) {
  const Value squares = broadcast_to(window * window, {coverage.frames, window.shape()[0]});
  return overlap_add(squares, 0, coverage.hop, -coverage.first, coverage.count);
}

/// The envelope repeats between its ends, so a few frames show all of its values.
void check_envelope(const ConstView& window, std::int64_t n_fft, Coverage coverage) {
  const std::int64_t repeats = std::max<std::int64_t>(0, coverage.count - 2 * n_fft) / coverage.hop;
  const std::int64_t dropped = std::max<std::int64_t>(0, repeats - 1);
  coverage.frames -= dropped;
  coverage.count -= dropped * coverage.hop;
  const Value weights =
      astype(abs(envelope_of(centred(Graph().input(window), n_fft), coverage)), DType::float64);
  std::vector<double> values(coverage.count);
  FusedPlan({weights})({window.data}, {values.data()});
  // PyTorch draws the line here too.
  if (std::ranges::any_of(values, [](double weight) { return weight < 1e-11; })) {
    fail(ErrorKind::value, inverse, "with a hop of ", coverage.hop,
         " the window gives some samples no weight, so they cannot be recovered");
  }
}

}  // namespace

Value stft(const Value& x, const std::optional<Value>& window, const StftOptions& options) {
  const std::int64_t n_fft = options.n_fft;
  const auto [hop, taper] = checked_framing(forward, options, x, window);
  if (x.rank() == 0) fail(ErrorKind::value, forward, "x must have an axis of samples, but has none");
  const std::int64_t samples = x.shape().end()[-1];
  const std::int64_t margin = options.center ? n_fft / 2 : 0;
  const std::int64_t fewest =
      std::max(n_fft - 2 * margin, margin == 0 || options.pad_mode == Padding::zeros ? 0
                                   : options.pad_mode == Padding::reflect            ? margin + 1
                                   : options.pad_mode == Padding::wrap               ? margin
                                                                                     : 1);
  if (samples < fewest) {
    fail(ErrorKind::value, forward, "x has ", samples, " samples, but n_fft = ", n_fft, " needs at least ",
         fewest, options.center ? " with this padding" : "");
  }
  Value cut = frames(pad(x, -1, margin, margin, options.pad_mode), -1, n_fft, hop);
  if (taper) cut = widened(cut) * centred(*taper, n_fft);
  const bool onesided = options.onesided.value_or(!is_complex(cut.dtype()));
  if (onesided && is_complex(cut.dtype()))
    fail(ErrorKind::type, forward, "a complex signal or window has no one-sided spectrum");
  const fft::Kind kind = onesided ? fft::Kind::rfft : fft::Kind::fft;
  return swap_axes(fft::transform(kind, cut, transform_options(n_fft, options.normalized)), -1, -2);
}

Value istft(const Value& spectrum, const std::optional<Value>& window, const IstftOptions& options) {
  const Coverage coverage = coverage_of(spectrum, window, options);
  const std::optional<Value>& taper = coverage.window;
  const std::int64_t n_fft = options.n_fft;
  const std::int64_t bins = spectrum.shape().end()[-2];
  const bool onesided = options.onesided.value_or(bins != n_fft);
  if (!is_complex(spectrum.dtype()))
    fail(ErrorKind::type, inverse, "the spectrum must be complex, but is ", spectrum.dtype());
  if (const std::int64_t expected = onesided ? n_fft / 2 + 1 : n_fft; bins != expected)
    fail(ErrorKind::value, inverse, "n_fft = ", n_fft, " has ", expected, " bins, but the spectrum is ",
         spectrum.shape());
  if (options.return_complex && onesided)
    fail(ErrorKind::value, inverse, "a one-sided spectrum has no complex signal");
  if (!options.return_complex && window && is_complex(window->dtype()))
    fail(ErrorKind::type, inverse, "a complex window needs return_complex");

  const fft::Kind kind = options.return_complex ? fft::Kind::ifft : fft::Kind::irfft;
  Value cut = fft::transform(kind, swap_axes(spectrum, -1, -2), transform_options(n_fft, options.normalized));
  Value weights = taper ? centred(*taper, n_fft) : ones(spectrum, n_fft);
  // Or the envelope would be summed in the window's precision only.
  if (spectrum.dtype() == DType::complex128)
    weights = astype(weights, is_complex(weights.dtype()) ? DType::complex128 : DType::float64);
  if (taper) cut = cut * weights;
  const Value sum = overlap_add(cut, -2, coverage.hop, -coverage.first, coverage.count);
  return pad(sum / envelope_of(weights, coverage), -1, 0,
             options.length.value_or(coverage.count) - coverage.count);
}

Layout stft_layout(const Layout& x, const std::optional<Layout>& window, const StftOptions& options) {
  return result_layout(traced(x, window, [&](const auto&... values) { return stft(values..., options); }));
}

void stft(const ConstView& x, const std::optional<ConstView>& window, const View& out,
          const StftOptions& options, const Context& context) {
  run(forward, traced(x, window, [&](const auto&... values) { return stft(values..., options); }), x, window,
      out, context);
}

Layout istft_layout(const Layout& spectrum, const std::optional<Layout>& window,
                    const IstftOptions& options) {
  return result_layout(
      traced(spectrum, window, [&](const auto&... values) { return istft(values..., options); }));
}

void istft(const ConstView& spectrum, const std::optional<ConstView>& window, const View& out,
           const IstftOptions& options, const Context& context) {
  const Value signal = traced(spectrum, window, [&](const auto&... values) {
    Value result = istft(values..., options);
    if (window && window->device.is_cpu())
      check_envelope(*window, options.n_fft, coverage_of(values..., options));
    return result;
  });
  run(inverse, signal, spectrum, window, out, context);
}

}  // namespace tilewave::signal
