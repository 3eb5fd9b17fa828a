#include "attention/trial.hpp"

#include <algorithm>
#include <cmath>
#include <list>
#include <numeric>

#include "api/attention_problem.hpp"
#include "support/gapped_array.hpp"

namespace tilewave::test {
namespace {

Layout arranged(DType type, const Dims& shape, Arrangement arrangement, Device device) {
  const int rank = shape.size();
  std::vector<int> order(rank);
  std::iota(order.begin(), order.end(), 0);
  if (arrangement == Arrangement::heads_inside && rank > 2) std::swap(order[rank - 3], order[rank - 2]);
  if (arrangement == Arrangement::transposed && rank > 1) std::swap(order[rank - 2], order[rank - 1]);
  Layout layout = Layout::contiguous(type, shape, device);
  std::int64_t stride = size_of(type) * (arrangement == Arrangement::scattered ? -2 : 1);
  for (int place = rank - 1; place >= 0; --place) {
    layout.byte_strides[order[place]] = stride;
    std::int64_t extent = std::max<std::int64_t>(shape[order[place]], 1);
    if (place == rank - 1 && arrangement == Arrangement::padded) extent += 16 / size_of(type);
    if (place == rank - 1 && arrangement == Arrangement::misaligned) extent |= 1;
    stride *= extent;
  }
  return layout;
}

struct Errors {
  double largest = 0;
  double mean_square = 0;
};

/// What is infinite or NaN must be so in both. With no `results`, these are the sizes of the exact values.
Errors errors_of(const std::vector<double>& exact, const std::vector<double>* results = nullptr) {
  Errors errors;
  for (std::size_t i = 0; i < exact.size(); ++i) {
    const double result = results != nullptr ? (*results)[i] : std::isfinite(exact[i]) ? 0 : exact[i];
    if (result == exact[i] || (std::isnan(result) && std::isnan(exact[i]))) continue;
    const double error = std::isnan(result - exact[i]) ? HUGE_VAL : std::abs(result - exact[i]);
    errors = {std::max(errors.largest, error), errors.mean_square + error * error / exact.size()};
  }
  return errors;
}

/// Compares root mean squares. The largest error, and any of a few rows, vary more by luck and so get more
/// room.
testing::AssertionResult is_close(const std::vector<double>& results, const std::vector<double>& plain,
                                  const std::vector<double>& exact, double rounding, bool has_few_rows) {
  const Errors ours = errors_of(exact, &results);
  const Errors theirs = errors_of(exact, &plain);
  const Errors sizes = errors_of(exact);
  const double error = std::sqrt(ours.mean_square);
  const bool is_right =
      std::isfinite(ours.largest) &&
      ours.largest <= 4 * (theirs.largest + rounding * std::max(sizes.largest, has_few_rows ? 1.0 : 0.0)) &&
      (has_few_rows ||
       error <= std::max(2 * std::sqrt(theirs.mean_square), rounding * std::sqrt(sizes.mean_square)));
  return testing::AssertionResult(is_right)
         << " has an error of " << error << ", at most " << ours.largest << ", and the plain formula one of "
         << std::sqrt(theirs.mean_square) << ", at most " << theirs.largest;
}

}  // namespace

INSTANTIATE_TEST_SUITE_P(Cpu, Attention, testing::Values(Device::cpu()));
INSTANTIATE_TEST_SUITE_P(Gpu, Attention, testing::Values(Device::cuda()));

attention_plan::Problem problem_of(const AttentionInputs& inputs, const AttentionOutputs& outputs,
                                   const AttentionOptions& options) {
  attention_plan::BatchAxes outer;
  return attention_plan::problem_of(inputs, outputs, options, outer);
}

AttentionResults run(const AttentionTrial& trial, const AttentionValues& values, Device device,
                     const Runner& runner) {
  std::list<GappedArray> arrays;
  const auto make = [&](DType type, const Dims& shape, Arrangement arrangement) -> GappedArray& {
    const int offset = arrangement == Arrangement::misaligned  ? size_of(type)
                       : arrangement == Arrangement::scattered ? 1
                                                               : 0;
    return arrays.emplace_back(arranged(type, shape, arrangement, device), offset);
  };
  const auto put = [&](const Values& array, DType type, Arrangement arrangement) -> std::optional<ConstView> {
    if (!array.exists()) return std::nullopt;
    make(type, array.shape, arrangement).fill([&](std::int64_t index) { return array.data[index]; });
    return arrays.back().view();
  };
  const AttentionInputs inputs{.q = put(values.q, trial.type, trial.q).value(),
                               .k = put(values.k, trial.type, trial.k).value(),
                               .v = put(values.v, trial.type, trial.v).value(),
                               .mask = put(values.mask, trial.mask_type.value_or(trial.type), trial.mask),
                               .sinks = put(values.sinks, trial.sinks_type.value_or(trial.type), trial.mask),
                               .kv_lengths = put(values.kv_lengths, trial.index_type, trial.mask),
                               .q_offsets = put(values.q_offsets, trial.index_type, trial.mask),
                               .kv_offsets = put(values.kv_offsets, trial.index_type, trial.mask),
                               .page_table = put(values.page_table, trial.index_type, trial.mask)};
  const AttentionLayouts layouts = attention_layouts(inputs, values.options);
  const GappedArray& out = make(trial.type, layouts.out.shape, trial.out);
  const GappedArray& lse = make(DType::float32, layouts.lse.shape, trial.out);
  AttentionOutputs outputs{out.view()};
  if (trial.has_lse) outputs.lse = lse.view();
  runner ? runner(inputs, outputs, values.options) : attention(inputs, outputs, values.options);
  return {out.read(), trial.has_lse ? lse.read() : std::vector<double>{}};
}

testing::AssertionResult passes(const AttentionTrial& trial, AttentionValues values, Device device,
                                const Runner& runner) {
  const AttentionResults exact = plain_attention(values, DType::float64);
  const AttentionResults plain = plain_attention(values, trial.type);
  for (std::size_t row = 0; row < exact.is_seen.size(); ++row) {
    if (exact.is_seen[row]) continue;
    std::fill_n(&values.k.data[row * trial.key_dim], trial.key_dim, NAN);
    std::fill_n(&values.v.data[row * trial.value_dim], trial.value_dim, NAN);
  }
  const AttentionResults results = run(trial, values, device, runner);
  const double rounding = trial.type == DType::float32   ? 0x1p-23
                          : trial.type == DType::float16 ? 0x1p-11
                                                         : 0x1p-8;
  const bool has_few_rows = std::ranges::count_if(exact.lse, [](double x) { return std::isfinite(x); }) < 64;
  if (const auto close = is_close(results.out, plain.out, exact.out, rounding, has_few_rows); !close)
    return testing::AssertionFailure() << "out" << close.message() << " in " << trial;
  if (!trial.has_lse) return testing::AssertionSuccess();
  const auto close = is_close(results.lse, plain.lse, exact.lse, rounding, has_few_rows);
  return close ? close : testing::AssertionFailure() << "lse" << close.message() << " in " << trial;
}

}  // namespace tilewave::test
