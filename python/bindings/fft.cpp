#include "tilewave/fft.hpp"

#include <climits>
#include <thread>
#include <utility>

#include "arrays/call.hpp"
#include "bindings/families.hpp"
#include "bindings/fft_forms.hpp"
#include "bindings/traced.hpp"
#include "core/parallel.hpp"

namespace tilewave::python {
namespace {

int small_integer(const Arguments& arguments, int index) {
  return static_cast<int>(std::clamp<std::int64_t>(arguments.integer(index), INT_MIN, INT_MAX));
}

fft::Options along_one_axis(const Arguments& arguments, int n) {
  fft::Options options;
  if (arguments.has(n)) options.n = arguments.integer(n);
  if (arguments[n + 1].is_valid()) options.axis = arguments.integer(n + 1);
  return options;
}

fft::OptionsN over_axes(const Arguments& arguments, int s, Axes form) {
  const bool takes_last_two = form == Axes::two && !arguments[s + 1].is_valid();
  return {arguments.integers(s), takes_last_two ? Dims{-2, -1} : arguments.integers(s + 1)};
}

int thread_count(const Arguments& arguments, int workers) {
  static const int cores = std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
  const int count = small_integer(arguments, workers);
  if (count == 0) arguments.parameter(workers).refuse(ErrorKind::value, "must not be zero");
  if (count < -cores)
    arguments.parameter(workers).refuse(ErrorKind::value, "must be at least ", -cores, ", but is ", count);
  return count < 0 ? cores + 1 + count : count;
}

/// `n` is the position of the length or lengths, after which the signatures differ only in one parameter.
template <class Options>
nb::object run(const Arguments& arguments, fft::Kind kind, int n, Options options,
               Layout (*result_layout)(fft::Kind, const Layout&, const Options&),
               void (*transform)(fft::Kind, const ConstView&, const View&, const Options&, const Context&),
               Value (*add_to_graph)(fft::Kind, const Value&, const Options&)) {
  constexpr int type = 1;
  const int norm = n + 2;
  const int workers = n + 4;
  const int plan_or_orthogonalize = n + 5;
  const int out = n + 6;
  if (is_trig(kind) && arguments[type].is_valid()) options.type = small_integer(arguments, type);
  if (arguments.has(norm))
    options.norm = static_cast<fft::Norm>(arguments.choice(norm, {"backward", "ortho", "forward"}));
  if (arguments.has(plan_or_orthogonalize)) {
    if (!is_trig(kind)) {
      arguments.parameter(plan_or_orthogonalize)
          .refuse(ErrorKind::value, "must be None: plans are made and cached automatically");
    }
    options.orthogonalize = arguments.truth(plan_or_orthogonalize);
  }
  std::optional<ThreadLimit> limit;
  if (arguments.has(workers)) limit.emplace(thread_count(arguments, workers));
  if (arguments.are_traced()) {
    const TracedCall call(arguments, out);
    return call.result(add_to_graph(kind, call.input(0), options));
  }

  Call call(arguments.operation());
  const ConstView input = call.input(arguments[0], "x");
  const View& output =
      arguments.has(out) ? call.write_to(arguments[out]) : call.allocate(result_layout(kind, input, options));
  return call.run([&](const Context& context) { transform(kind, input, output, options, context); });
}

nb::object transform(const Arguments& arguments, FftForm form) {
  const int n = is_trig(form.kind) ? 2 : 1;
  if (form.axes == Axes::one)
    return run(arguments, form.kind, n, along_one_axis(arguments, n), fft::result_layout, fft::transform,
               fft::transform);
  try {
    return run(arguments, form.kind, n, over_axes(arguments, n, form.axes), fft::result_layout_n,
               fft::transform_n, fft::transform_n);
  } catch (const Error& error) {
    // The library knows the form for two axes by the name of the form for any.
    const std::string known = text("tilewave.fft.", FftForm{form.kind, Axes::any}.name(), ": ");
    const std::string_view message = error.what();
    if (!message.starts_with(known)) throw;
    fail(error.kind(), arguments.operation(), message.substr(known.size()));
  }
}

template <std::size_t Index>
nb::object transform_of_form(const Arguments& arguments) {
  return transform(arguments, fft_forms[Index]);
}

template <std::size_t... Index>
void define_transforms(nb::module_& module, std::index_sequence<Index...> /*forms*/) {
  (define<transform_of_form<Index>>(module, fft_forms[Index].signature(), fft_forms[Index].doc()), ...);
}

FftForm form_named(const Arguments& arguments, int index) {
  const std::string name = arguments[index].is_valid() ? str_of(arguments[index]) : "fft";
  const auto* form = std::ranges::find(fft_forms, name, &FftForm::name);
  if (form != fft_forms.end()) return *form;
  arguments.parameter(index).refuse(
      ErrorKind::value, "must name a transform, such as 'fft' or 'dctn', but is ", repr_of(arguments[index]));
}

nb::object explain(const Arguments& arguments) {
  enum : std::uint8_t { x, kind, n, axis, s, axes, type };
  const FftForm form = form_named(arguments, kind);
  const bool has_one_axis = form.axes == Axes::one;
  for (const int index : has_one_axis ? std::array{s, axes} : std::array{n, axis}) {
    if (arguments.has(index))
      arguments.parameter(index).refuse(ErrorKind::type, "is no parameter of ", form.name());
  }
  fft::Options one = along_one_axis(arguments, n);
  fft::OptionsN several = over_axes(arguments, s, form.axes);
  if (arguments[type].is_valid()) one.type = several.type = small_integer(arguments, type);
  Call call(arguments.operation());
  const Layout& input = call.input(arguments[x], "x");
  const std::string description = [&] {
    const WithoutGil released;
    if (has_one_axis)
      return fft::Plan(form.kind, input, fft::result_layout(form.kind, input, one), one).describe();
    return fft::Plan::over_axes(form.kind, input, fft::result_layout_n(form.kind, input, several), several)
        .describe();
  }();
  return nb::str(description.c_str());
}

template <void (*Shift)(const ConstView&, const View&, const std::optional<Dims>&, const Context&),
          Value (*AddToGraph)(const Value&, const std::optional<Dims>&)>
nb::object shift(const Arguments& arguments) {
  enum : std::uint8_t { x, axes, out };
  const std::optional<Dims> listed = arguments.integers(axes);
  if (arguments.are_traced()) {
    const TracedCall call(arguments, out);
    return call.result(AddToGraph(call.input(x), listed));
  }
  Call call(arguments.operation());
  const ConstView input = call.input(arguments[x], "x");
  const View& output = arguments.has(out)
                           ? call.write_to(arguments[out])
                           : call.allocate(Layout::contiguous(input.dtype, input.shape, input.device));
  return call.run([&](const Context& context) { Shift(input, output, listed, context); });
}

nb::object next_fast_len(const Arguments& arguments) {
  return nb::int_(fft::next_fast_len(arguments.integer(0), arguments.has(1) && arguments.truth(1)));
}

}  // namespace

void bind_fft(nb::module_& module) {
  define_transforms(module, std::make_index_sequence<fft_forms.size()>());
  define<shift<fft::fftshift, fft::fftshift>>(
      module, "fft.fftshift(x, axes=None, *, out=None)",
      "A copy of x, of any dtype, with the zero frequency moved to the middle of axes, by default all.");
  define<shift<fft::ifftshift, fft::ifftshift>>(
      module, "fft.ifftshift(x, axes=None, *, out=None)",
      "The inverse of fftshift, from which it differs along axes of odd length.");
  define<next_fast_len>(
      module, "fft.next_fast_len(target, real=False)",
      "The length to pad to: the one from target on that tilewave expects to transform soonest.\n\n"
      "With real=True it is for rfft and irfft. It is the same on every machine, and may differ from "
      "SciPy's.");
  define<explain>(module, "fft.explain(x, kind='fft', n=None, axis=-1, *, s=None, axes=None, type=2)",
                  "The plan that the transform named by kind would run on x, as text.\n\n"
                  "The other arguments are that transform's own: n and axis, or s and axes.");
}

}  // namespace tilewave::python
