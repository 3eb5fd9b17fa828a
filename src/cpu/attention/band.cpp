#include "cpu/attention/band.hpp"

#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include "cpu/attention/panel.hpp"
#include "cpu/convert.hpp"
#include "math/integers.hpp"

namespace tilewave::cpu::attention {
namespace {

using attention_plan::most_band_panels;
using attention_plan::most_panel_rows;

/// The rows of the next panel. A few that would take a vector to themselves are left for dot products.
std::int64_t next_panel_rows(const Job& job, std::int64_t left) {
  if (left >= job.plan.panel_rows) return job.plan.panel_rows;
  const std::int64_t odd = left % job.tools.kernels.lanes;
  return odd < left && odd <= job.plan.most_dot_rows / 2 ? left - odd : left;
}

/// Makes `maximum` no less than `other`, and returns the factors that move weights from each to the result.
std::array<float, 2> rebase(float& maximum, float other) {
  const float own = std::exchange(maximum, std::max(maximum, other));
  const auto factor = [&](float from) { return from == maximum ? 1 : std::exp(from - maximum); };
  return {factor(own), factor(other)};
}

}  // namespace

void Band::sum(std::int64_t split, Sums sums) const {
  const Problem& problem = job.problem;
  std::array<std::optional<Panel>, most_band_panels + 1> slots;
  int count = 0;
  for (std::int64_t row = 0, height = 0; row < rows.size(); row += height, ++count) {
    height = next_panel_rows(job, rows.size() - row);
    slots[count].emplace(job, head, scratch, Interval{row, row + height}.shifted(rows.begin),
                         Sums{sums.values + row * problem.value_dim, sums.maxima + row, sums.totals + row},
                         scratch.queries + count * problem.key_dim * panel_pitch);
  }
  const auto for_each_panel = [&](const auto& visit) {
    for (std::optional<Panel>& slot : slots) {
      if (slot) visit(*slot);
    }
  };

  // The edges of blocks and splits follow from the whole sequence, so that no band's size changes a sum.
  const Interval all = head.seen_by_any({0, head.rows()});
  const std::int64_t blocks = ceil_div(all.size(), job.plan.block_keys);
  const std::int64_t block_keys = job.plan.block_keys;
  const auto edge = [&](std::int64_t index) {
    return all.begin + blocks * index / job.plan.splits * block_keys;
  };
  const Interval wanted = head.seen_by_any(rows).within({edge(split), edge(split + 1)});

  KeyBlock keys(job, head, job.addresses.k, problem.k, problem.key_dim, scratch.keys);
  KeyBlock values(job, head, job.addresses.v, problem.v, problem.value_dim, scratch.values);
  for (std::int64_t first = wanted.begin - (wanted.begin - all.begin) % block_keys; first < wanted.end;
       first += block_keys) {
    Interval needed;
    for_each_panel([&](Panel& panel) {
      needed = needed.joined(panel.survey(wanted.within({first, first + block_keys})));
    });
    if (needed.empty()) continue;
    keys.load(needed, scratch.staging);
    values.load(needed, scratch.staging);
    for_each_panel([&](Panel& panel) { panel.absorb(keys, values); });
  }
  for_each_panel([](Panel& panel) { panel.close(); });
}

void Band::merge(Sums sums, Sums other) const {
  const std::int64_t dim = job.problem.value_dim;
  for (std::int64_t row = 0; row < rows.size(); ++row) {
    const auto factors = rebase(sums.maxima[row], other.maxima[row]);
    const auto mix = [&](float own, float others) { return own * factors[0] + others * factors[1]; };
    sums.totals[row] = mix(sums.totals[row], other.totals[row]);
    float* values = sums.values + row * dim;
    std::transform(values, values + dim, other.values + row * dim, values, mix);
  }
}

void Band::finish(Sums sums) const {
  const Problem& problem = job.problem;
  float factors[most_band_panels * most_panel_rows];
  if (problem.sinks) {
    const Converter widen(problem.sinks->type, DType::float32);
    const auto* first = static_cast<const std::byte*>(job.addresses.sinks);
    // The rows take their group's heads in turn.
    float sinks[most_band_panels * most_panel_rows];
    for (std::int64_t row = 0, group = problem.group(); row < rows.size(); ++row) {
      if (row < group)
        widen(first + head.query_head(rows.begin + row) * problem.sinks->strides.head, 0, sinks + row, 1);
      const auto [own, sink] = rebase(sums.maxima[row], sinks[row % group]);
      sums.totals[row] = sums.totals[row] * own + sink;
      factors[row] = own / sums.totals[row];
    }
  } else {
    // A row that has seen a key has a total of at least 1, and any other has values of 0.
    for (std::int64_t row = 0; row < rows.size(); ++row) factors[row] = 1 / std::max(sums.totals[row], 1.0F);
  }

  const std::int64_t dim = problem.value_dim;
  head.for_each_run(job.addresses.out, problem.out, rows, [&](Strided out, Interval run) {
    const std::int64_t row = run.begin - rows.begin;
    float* values = sums.values + row * dim;
    const bool is_direct = problem.type == DType::float32 && out.column_stride == sizeof(float);
    const Strided scaled = is_direct ? out : strided(values, 1, dim);
    job.tools.kernels.scale_rows(scaled.data, scaled.row_stride, values, dim, run.size(), factors + row);
    if (!is_direct) job.tools.elements.write(values, dim, run.size(), out, scratch.staging);
  });

  if (!problem.lse) return;
  for (std::int64_t row = 0; row < rows.size(); ++row) sums.maxima[row] += std::log(sums.totals[row]);
  head.for_each_run(job.addresses.lse, *problem.lse, rows, [&](Strided lse, Interval run) {
    job.tools.floats.move(lse, strided(sums.maxima + (run.begin - rows.begin), 1, 1), 1, run.size());
  });
}

}  // namespace tilewave::cpu::attention
