#include "cpu/attention/band.hpp"

#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include "cpu/attention/panel.hpp"
#include "cpu/transfer.hpp"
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

Band::Band(const Job& job, const Scratch& scratch, const Head& head, Interval rows, std::int64_t split)
    : job_(job),
      scratch_(scratch),
      head_(head),
      rows_(rows),
      keys_(head.seen_by_any(rows)),
      all_keys_(head.seen_by_any({0, head.rows()})) {
  // The edges of blocks and splits follow from the whole sequence, so that no band's size changes a sum.
  const Interval all = all_keys_;
  const std::int64_t size = job.plan.block_keys;
  if (const std::int64_t splits = job.plan.splits; splits > 1) {
    const auto edge = [&](std::int64_t index) {
      return all.begin + ceil_div(all.size(), size) * index / splits * size;
    };
    keys_ = keys_.within({edge(split), edge(split + 1)});
  }
  first_block_ = block_after({0, keys_.begin - (keys_.begin - all.begin) % size});
}

/// With the keys that only other bands see, so that what is found in them does not depend on the bands' size.
Interval Band::whole_block(Interval block) const {
  const std::int64_t first = block.begin - (block.begin - all_keys_.begin) % job_.plan.block_keys;
  return all_keys_.within({first, first + job_.plan.block_keys});
}

void Band::prefetch_rows(const void* array, const Strides& strides, DType type, Interval columns) const {
  head_.for_each_run(array, strides, rows_, [&](Strided source, Interval run) {
    source.data += columns.begin * source.column_stride;
    scratch_.lookahead.add(source, size_of(type), columns.size(), run.size());
  });
}

void Band::prefetch_block(Interval block) const {
  const Problem& problem = job_.problem;
  const auto add = [&](const void* array, const Strides& strides, int dim) {
    head_.for_each_page(array, strides, block, [&](Strided source, Interval run) {
      scratch_.lookahead.add(source, size_of(problem.type), dim, run.size());
    });
  };
  if (block.empty()) return;
  add(job_.addresses.k, problem.k, problem.key_dim);
  add(job_.addresses.v, problem.v, problem.value_dim);
  if (problem.mask_type) prefetch_rows(job_.addresses.mask, problem.mask, *problem.mask_type, block);
}

void Band::prefetch_during(Interval block, Interval needed, const Band* next) const {
  const Problem& problem = job_.problem;
  // The fetches should end before the work does, which a window's edge may halve. Dot products wait for
  // memory in any case, so they ask early.
  const bool is_brief = !head_.seen_by_all(rows_).contains(needed) || rows_.size() <= job_.plan.most_dot_rows;
  const std::int64_t work = rows_.size() * needed.size() * (problem.key_dim + problem.value_dim);
  scratch_.lookahead.clear();
  if (block.end < keys_.end) {
    prefetch_block(block_after(block));
  } else {
    prefetch_rows(job_.addresses.out, problem.out, problem.type, {0, problem.value_dim});
    if (next != nullptr) {
      next->prefetch_rows(job_.addresses.q, problem.q, problem.type, {0, problem.key_dim});
      next->prefetch_block(next->first_block_);
    }
  }
  scratch_.lookahead.spread_over(is_brief ? work / 2 : work - work / 8);
}

void Band::sum(Sums sums, const Band* next) const {
  const Problem& problem = job_.problem;
  std::array<std::optional<Panel>, most_band_panels + 1> slots;
  int count = 0;
  for (std::int64_t row = 0, height = 0; row < rows_.size(); row += height, ++count) {
    height = next_panel_rows(job_, rows_.size() - row);
    slots[count].emplace(job_, head_, scratch_, Interval{row, row + height}.shifted(rows_.begin),
                         Sums{sums.values + row * problem.value_dim, sums.maxima + row, sums.totals + row},
                         count);
  }
  const auto for_each_panel = [&](const auto& visit) {
    for (std::optional<Panel>& slot : slots) {
      if (slot) visit(*slot);
    }
  };

  KeyBlock keys(job_, head_, job_.addresses.k, problem.k, problem.key_dim, scratch_.keys);
  KeyBlock values(job_, head_, job_.addresses.v, problem.v, problem.value_dim, scratch_.values);
  for (Interval block = first_block_; !block.empty(); block = block_after(block)) {
    Interval needed;
    for_each_panel([&](Panel& panel) { needed = needed.joined(panel.survey(block)); });
    if (needed.empty()) continue;
    if (job_.plan.prefetches) prefetch_during(block, needed, next);
    std::optional<SlicedBlock> slices;
    if (job_.plan.takes_slices) slices.emplace(job_, head_, scratch_, whole_block(block));
    bool is_loaded = false;
    for_each_panel([&](Panel& panel) {
      if (slices && panel.can_absorb(*slices)) return panel.absorb(*slices);
      if (!std::exchange(is_loaded, true)) {
        keys.load(needed);
        values.load(needed);
      }
      panel.absorb(keys, values);
    });
  }
  for_each_panel([](Panel& panel) { panel.close(); });
}

void Band::merge(Sums sums, Sums other) const {
  const std::int64_t dim = job_.problem.value_dim;
  for (std::int64_t row = 0; row < rows_.size(); ++row) {
    const auto factors = rebase(sums.maxima[row], other.maxima[row]);
    const auto mix = [&](float own, float others) { return own * factors[0] + others * factors[1]; };
    sums.totals[row] = mix(sums.totals[row], other.totals[row]);
    float* values = sums.values + row * dim;
    std::transform(values, values + dim, other.values + row * dim, values, mix);
  }
}

/// Also gives the factors that turn the sums into results.
void Band::add_sinks(const attention_plan::Table& table, Sums sums, float* factors) const {
  const Transfer widen(table.type, DType::float32);
  const auto* first = static_cast<const std::byte*>(job_.addresses.sinks);
  const std::int64_t group = job_.problem.group();
  float sinks[most_band_panels * most_panel_rows];
  for (std::int64_t row = 0; row < rows_.size(); ++row) {
    if (row < group)
      widen.read(first + head_.query_head(rows_.begin + row) * table.strides.head, 0, sinks + row, 1);
    const auto [own, sink] = rebase(sums.maxima[row], sinks[row % group]);
    sums.totals[row] = sums.totals[row] * own + sink;
    factors[row] = own / sums.totals[row];
  }
}

void Band::finish(Sums sums) const {
  const Problem& problem = job_.problem;
  float factors[most_band_panels * most_panel_rows];
  if (problem.sinks) {
    add_sinks(*problem.sinks, sums, factors);
  } else {
    // A row that has seen a key has a total of at least 1, and any other has values of 0.
    for (std::int64_t row = 0; row < rows_.size(); ++row) factors[row] = 1 / std::max(sums.totals[row], 1.0F);
  }

  const std::int64_t dim = problem.value_dim;
  head_.for_each_run(job_.addresses.out, problem.out, rows_, [&](Strided out, Interval run) {
    const std::int64_t row = run.begin - rows_.begin;
    float* values = sums.values + row * dim;
    const bool is_direct = problem.type == DType::float32 && out.column_stride == sizeof(float);
    const Strided scaled = is_direct ? out : strided(values, 1, dim);
    job_.tools.kernels.scale_rows(scaled.data, scaled.row_stride, values, dim, run.size(), factors + row);
    if (!is_direct) job_.tools.write(out, scaled, dim, run.size());
  });

  if (!problem.lse) return;
  for (std::int64_t row = 0; row < rows_.size(); ++row) sums.maxima[row] += std::log(sums.totals[row]);
  head_.for_each_run(job_.addresses.lse, *problem.lse, rows_, [&](Strided lse, Interval run) {
    job_.tools.move_floats(lse, strided(sums.maxima + (run.begin - rows_.begin), 1, 1), 1, run.size());
  });
}

}  // namespace tilewave::cpu::attention
