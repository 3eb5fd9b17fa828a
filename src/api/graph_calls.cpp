// Transforms, products and attention on values. The functions on views validate them.
#include <algorithm>

#include "api/attention_arrays.hpp"
#include "api/fft_call.hpp"
#include "api/graph_nodes.hpp"

namespace tilewave {
namespace {

using fft::Kind;

Value transform_along(const Value& x, const FftCall& call, Kind kind, const FftCall::Along& along) {
  const Layout layout = fft::result_of({.kind = kind, .axes = {along}}, x.layout());
  if (x.layout().element_count() == 0) return fusion::zeros(x, layout);
  return fusion::add_node(
      "fft", fusion::Transform{kind, along.axis, along.length, call.norm, call.type, call.orthogonalize}, {x},
      layout);
}

/// A forward transform ends with the first of its axes and an inverse begins with it, so that the two can
/// meet in one kernel.
Value transform_of(const fft::Question& question, Value x) {
  const FftCall call = fft::checked_call(question, x.layout());
  if (call.axes.empty())
    return astype(x, fft::result_of(call, x.layout()).dtype, elementwise::Order::row_major);
  const bool is_forward = call.kind == Kind::fft || call.kind == Kind::rfft || call.kind == Kind::hfft;
  const Kind others = is_trig(call.kind) ? call.kind : is_forward ? Kind::fft : Kind::ifft;
  const bool starts_with_first = takes_half_spectrum(call.kind) || call.kind == Kind::ifft;
  const int last = call.axes.size() - 1;
  for (int count = 0; count <= last; ++count) {
    const int listed = starts_with_first ? count : last - count;
    x = transform_along(x, call, listed == last ? call.kind : others, call.axes[listed]);
  }
  return x;
}

Value shifted(std::string_view operation, bool is_inverse, Value x, const std::optional<Dims>& axes) {
  const Dims shifts = fft::checked_shifts(operation, is_inverse, x.layout(), axes);
  for (int axis = 0; axis < shifts.size(); ++axis)
    x = pad(x, axis, shifts[axis], -shifts[axis], Padding::wrap);
  return x;
}

}  // namespace

Value fft::transform(Kind kind, const Value& x, const Options& options) {
  return transform_of({kind, options}, x);
}

Value fft::transform_n(Kind kind, const Value& x, const OptionsN& options) {
  return transform_of({kind, options}, x);
}

Value fft::fftshift(const Value& x, const std::optional<Dims>& axes) {
  return shifted("fft.fftshift", false, x, axes);
}

Value fft::ifftshift(const Value& x, const std::optional<Dims>& axes) {
  return shifted("fft.ifftshift", true, x, axes);
}

Value matmul(const Value& a, const Value& b, const MatmulOptions& options) {
  return fusion::add_node("matmul", fusion::Product{}, {a, b},
                          matmul_layout(a.layout(), b.layout(), options));
}

AttentionResults attention(const AttentionValues& inputs, const AttentionOptions& options) {
  const auto listed = listed_arrays(inputs);
  fusion::Attend attend{{}, options};
  std::vector<Value> arguments;
  std::vector<ConstView> arrays;
  for (std::size_t i = 0; i < listed.size(); ++i) {
    if (const Value* value = listed[i]) {
      attend.is_present[i] = true;
      arguments.push_back(*value);
      arrays.push_back({value->layout()});
    }
  }
  const AttentionLayouts layouts = attention_layouts(attention_inputs(attend.is_present, arrays), options);
  const Value out = fusion::add_node("attention", attend, arguments, layouts.out);
  return {out, fusion::add_node("attention", fusion::LogSumExp{}, {out}, layouts.lse)};
}

}  // namespace tilewave
