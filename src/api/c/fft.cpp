#include "api/c/options.hpp"

using namespace tilewave;
using namespace tilewave::c;

static_assert(TILEWAVE_IDST == static_cast<int>(fft::Kind::idst));

Transform::Transform(const Call& call, tilewave_fft_kind code, const tilewave_fft_options* given)
    : kind(call.choice(code, fft::Kind::idst, "the kind")) {
  const auto [axis_count, axes, lengths, norm, type, orthogonalize] = or_zeroed(given);
  const std::int32_t count = axis_count == 0 ? 1 : axis_count;
  if (count < 0 || count > max_rank)
    call.refuse("axis_count is ", count, ", which is not from 0 to ", max_rank);
  Dims& chosen = options.axes.emplace();
  for (int index = 0; index < count; ++index) chosen.push_back(axes == nullptr ? index - count : axes[index]);
  if (lengths != nullptr) options.s = call.dims(lengths, count, "lengths");
  options.norm = call.choice(norm, fft::Norm::forward, "norm");
  if (type != 0) options.type = type;
  if (orthogonalize != nullptr) options.orthogonalize = *orthogonalize != 0;
}

tilewave_status tilewave_fft_layout(tilewave_fft_kind kind, const tilewave_tensor* x,
                                    const tilewave_fft_options* options, tilewave_tensor* out) {
  return guarded("fft", Purpose::describe, [&](Call& call) {
    const Transform read(call, kind, options);
    call.describe(fft::result_layout_n(read.kind, call.input(x, "x"), read.options), out, "out");
  });
}

tilewave_status tilewave_fft(tilewave_fft_kind kind, const tilewave_tensor* x,
                             const tilewave_fft_options* options, const tilewave_tensor* out,
                             const tilewave_context* context) {
  return guarded("fft", Purpose::run, [&](Call& call) {
    const Transform read(call, kind, options);
    fft::transform_n(read.kind, call.input(x, "x"), call.output(out, "out"), read.options,
                     call.context(context));
  });
}

tilewave_status tilewave_fft_plan(tilewave_fft_kind kind, const tilewave_tensor* x,
                                  const tilewave_fft_options* options, const tilewave_tensor* out,
                                  tilewave_plan** plan) {
  return guarded("fft", Purpose::plan, [&](Call& call) {
    const Transform read(call, kind, options);
    const auto made =
        fft::Plan::over_axes(read.kind, call.input(x, "x"), call.output(out, "out"), read.options);
    const auto run = [made](auto inputs, auto outputs, const Context& context) {
      made(inputs[0], outputs[0], context);
    };
    call.hand_over(made.describe(), run, plan);
  });
}

namespace {

using Shift = void (*)(const ConstView&, const View&, const std::optional<Dims>&, const Context&);

tilewave_status shift(const char* name, Shift function, const tilewave_tensor* x, const int64_t* axes,
                      int32_t axis_count, const tilewave_tensor* out, const tilewave_context* context) {
  return guarded(name, Purpose::run, [&](Call& call) {
    function(call.input(x, "x"), call.output(out, "out"), call.optional_axes(axes, axis_count),
             call.context(context));
  });
}

}  // namespace

tilewave_status tilewave_fftshift(const tilewave_tensor* x, const int64_t* axes, int32_t axis_count,
                                  const tilewave_tensor* out, const tilewave_context* context) {
  return shift("fftshift", fft::fftshift, x, axes, axis_count, out, context);
}

tilewave_status tilewave_ifftshift(const tilewave_tensor* x, const int64_t* axes, int32_t axis_count,
                                   const tilewave_tensor* out, const tilewave_context* context) {
  return shift("ifftshift", fft::ifftshift, x, axes, axis_count, out, context);
}

tilewave_status tilewave_next_fast_len(int64_t target, int32_t is_real, int64_t* length) {
  return guarded("next_fast_len", Purpose::run, [&](Call& call) {
    call.required(length, "length") = fft::next_fast_len(target, is_real != 0);
  });
}
