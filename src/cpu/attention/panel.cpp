#include "cpu/attention/panel.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "cpu/matmul/products.hpp"
#include "math/integers.hpp"

namespace tilewave::cpu::attention {
namespace {

using attention_plan::most_block_keys;
using attention_plan::most_panel_rows;
using Product = matmul::TileSeries<float>;

/// Of one product of queries and keys. Longer sums lose accuracy, and their queries leave the L1 cache;
/// shorter ones update the scores more often.
constexpr std::int64_t fused_depth = 128;
/// Where every product is rounded too, shorter sums make up for that.
constexpr std::int64_t unfused_depth = 16;
/// How far ahead of itself a product fetches its right factor into the L1 cache.
constexpr std::int64_t rows_ahead = 8;

constexpr float hidden = -std::numeric_limits<float>::infinity();

}  // namespace

Panel::Panel(const Job& job, const Head& head, const Scratch& scratch, Interval rows, Sums sums, int index)
    : job_(job),
      kernels_(job.tools.kernels),
      head_(head),
      scratch_(scratch),
      rows_(rows),
      sums_(sums),
      queries_(scratch.queries + index * job.problem.key_dim * panel_pitch),
      query_slices_(scratch.query_slices),
      takes_dots_(rows.size() <= job.plan.most_dot_rows),
      seen_by_any_(head.seen_by_any(rows)),
      seen_by_all_(head.seen_by_all(rows)) {
  const std::int64_t dim = job.problem.key_dim;
  read_rows(job.tools.read, job.addresses.q, job.problem.q, {0, dim}, queries_);
  if (job.plan.takes_slices && !takes_dots_) {
    const matmul::Slicer& slicer = job.tools.slice_floats;
    query_slices_ += index * slicer.room_for(most_panel_rows, dim);
    of_queries_ = slicer.cut_b(query_slices_, strided(queries_, panel_pitch, 1), dim, rows.size());
  }
  if (takes_dots_) {
    kernels_.scale_lines(queries_, 0, 1, rows.size() * dim, job.problem.scale);
  } else {
    kernels_.scale_lines(queries_, panel_pitch, dim, rows.size(), job.problem.scale);
  }
  std::fill_n(sums.maxima, rows.size(), hidden);
  std::fill_n(sums.totals, rows.size(), 0);
}

/// Columns of q or of the mask: as dense rows for dot products, and otherwise transposed.
void Panel::read_rows(const Transfer& read, const void* array, const Strides& strides, Interval columns,
                      float* target) const {
  const std::int64_t width = columns.size();
  const Strided dense = strided(takes_dots_ ? target : scratch_.rows, 1, width);
  const Strided turned = strided(target, 1, panel_pitch);
  bool is_done = takes_dots_;
  head_.for_each_run(array, strides, rows_, [&](Strided source, Interval run) {
    source = source.from(columns.begin, 0);
    if (takes_dots_ || !run.contains(rows_))
      return read(dense.from(0, run.begin - rows_.begin), source, width, run.size());
    read(turned, transposed(source), run.size(), width);
    is_done = true;
  });
  if (!is_done) job_.tools.move_floats(turned, transposed(dense), rows_.size(), width);
}

Interval Panel::survey(Interval block) {
  keys_ = seen_by_any_.within(block);
  masked_ = {};
  if (const auto& type = job_.problem.mask_type; type && !keys_.empty()) {
    const std::int64_t size = size_of(*type);
    Survey found;
    head_.for_each_run(job_.addresses.mask, job_.problem.mask, rows_, [&](Strided mask, Interval run) {
      const std::int64_t rows = mask.row_stride == 0 ? 1 : run.size();
      mask.data += keys_.begin * mask.column_stride;
      if (mask.column_stride != size) {
        const Strided dense{scratch_.staging, size, keys_.size() * size};
        job_.tools.move_mask(dense, mask, keys_.size(), rows);
        mask = dense;
      }
      const Survey part = kernels_.survey(*type, mask, keys_.size(), rows);
      found = {found.visible.joined(part.visible), found.altered.joined(part.altered)};
    });
    const Interval altered = found.altered.shifted(keys_.begin);
    keys_ = found.visible.shifted(keys_.begin).within(keys_);
    masked_ = altered.within(keys_);
    if (takes_dots_ && !masked_.empty()) masked_ = keys_;
  }
  first_scored_ = keys_.begin;
  is_cut_ = !seen_by_all_.contains(keys_);
  return keys_;
}

void Panel::absorb(const KeyBlock& keys, KeyBlock& values) {
  if (keys_.empty()) return;
  keys.for_each_run(keys_, [&](const KeyRows& run) {
    takes_dots_ ? score_by_dots(keys.kernels(), run) : score_by_tiles(run);
  });
  weigh(false);

  // A weight of 0 would not keep out an infinity or a NaN that is hidden.
  if ((is_cut_ || !masked_.empty()) && !values.is_finite()) {
    add_values(values.finite_copy(scratch_.finite_values));
    values.for_each_run(keys_, [&](const KeyRows& run) { add_non_finite(run); });
  } else {
    add_values(values);
  }
  has_begun_ = true;
}

bool Panel::can_absorb(const SlicedBlock& block) const {
  return !takes_dots_ && can_slice(of_queries_, block.of_keys) && can_slice({}, block.of_values);
}

void Panel::absorb(const SlicedBlock& block) {
  if (keys_.empty()) return;
  const Problem& problem = job_.problem;
  const matmul::Slicer& slicer = job_.tools.slice_floats;
  const std::int64_t skipped = (keys_.begin - block.keys.begin) / matmul::square_side * matmul::square_side;
  first_scored_ = block.keys.begin + skipped;
  const std::int64_t count = keys_.end - first_scored_;

  // Whole tiles are stored fastest, and their slices are padded with zeros.
  job_.tools.multiply_slices({.a = scratch_.key_slices + slicer.room_for(skipped, problem.key_dim),
                              .b = query_slices_,
                              .c = scratch_.scores,
                              .c_row = panel_pitch,
                              .rows = round_up<std::int64_t>(count, 16),
                              .columns = round_up<std::int64_t>(rows_.size(), 16),
                              .depth = problem.key_dim,
                              .slices = slicer.slices(),
                              .adds = false,
                              .lookahead = &scratch_.lookahead});
  kernels_.scale_lines(scratch_.scores, panel_pitch, count, rows_.size(), problem.scale);
  weigh(true);
  slicer.cut_a(scratch_.weight_slices, strided(scratch_.scores, panel_pitch, 1), count, rows_.size());
  job_.tools.multiply_slices({.a = scratch_.weight_slices,
                              .b = scratch_.value_slices + slicer.room_for(1, skipped),
                              .c = sums_.values,
                              .c_row = problem.value_dim,
                              .rows = rows_.size(),
                              .columns = problem.value_dim,
                              .depth = count,
                              .slices = slicer.slices(),
                              .adds = std::exchange(has_begun_, true),
                              .lookahead = &scratch_.lookahead,
                              .b_depth = block.keys.size()});
}

void Panel::close() {
  if (!has_begun_) std::fill_n(sums_.values, rows_.size() * job_.problem.value_dim, 0);
}

/// The block's keys that the window leaves to some of these rows, which count from the panel's first.
Interval Panel::keys_of(Interval rows) const {
  return is_cut_ ? head_.seen_by_any(rows.within({0, rows_.size()}).shifted(rows_.begin)).within(keys_)
                 : keys_;
}

float* Panel::score_at(std::int64_t row, std::int64_t key) const {
  key -= first_scored_;
  return scratch_.scores + (takes_dots_ ? row * most_block_keys + key : key * panel_pitch + row);
}

void Panel::score_by_tiles(const KeyRows& keys) const {
  const std::int64_t lanes = kernels_.lanes;
  const std::int64_t most_depth = kernels_.fuses ? fused_depth : unfused_depth;
  const auto multiply = [&](Interval part, Interval rows) {
    const std::int64_t dim = job_.problem.key_dim;
    for (std::int64_t done = 0, depth = 0; done < dim; done += depth) {
      depth = dim - done < most_depth * 3 / 2 ? dim - done : most_depth;
      const Product product{.a = keys.floats() + (part.begin - keys.keys.begin) * keys.stride + done,
                            .b = queries_ + done * panel_pitch + rows.begin,
                            .c = score_at(rows.begin, part.begin),
                            .a_row = keys.stride,
                            .a_step = 1,
                            .b_stride = panel_pitch,
                            .c_row = panel_pitch,
                            .depth = depth,
                            .adds = done > 0,
                            .b_ahead = rows_ahead * panel_pitch,
                            .lookahead = &scratch_.lookahead};
      multiply_by_tiles(job_.tools.products, product, part.size(), rows.size());
    }
  };
  const std::int64_t width = round_up(rows_.size(), lanes);
  if (!is_cut_) return multiply(keys.keys, {0, width});

  // Each tile of keys leaves out the vectors of rows that see none of them. Like tiles go together.
  Interval seeing;
  Interval pending{keys.keys.begin, keys.keys.begin};
  const auto keys_of_strip = [&](std::int64_t row) {
    return row < width ? keys_of({row, row + lanes}) : Interval{keys_.end, keys_.end + 1};
  };
  std::int64_t next_leaving = keys_of_strip(0).end;
  std::int64_t next_joining = keys_of_strip(0).begin;
  while (pending.end < keys.keys.end) {
    const Interval tile = Interval{pending.end, pending.end + matmul::tile_rows}.within(keys.keys);
    if (next_leaving <= tile.begin || next_joining < tile.end) {
      if (!pending.empty()) multiply(pending, seeing);
      pending.begin = tile.begin;
      while (next_leaving <= tile.begin) next_leaving = keys_of_strip(seeing.begin += lanes).end;
      while (next_joining < tile.end) next_joining = keys_of_strip(seeing.end += lanes).begin;
    }
    pending.end = tile.end;
  }
  multiply(pending, seeing);
}

void Panel::score_by_dots(const matmul::Microkernels<float>& kernels, const KeyRows& keys) const {
  const Product product{.a = queries_,
                        .b = keys.data,
                        .c = score_at(0, keys.keys.begin),
                        .a_row = job_.problem.key_dim,
                        .b_stride = keys.stride,
                        .c_row = most_block_keys,
                        .depth = job_.problem.key_dim,
                        .b_ahead = rows_ahead * keys.stride,
                        .lookahead = &scratch_.lookahead};
  multiply_by_dots(kernels, product, rows_.size(), keys.keys.size());
}

/// Turns the scores into weights, and shrinks the sums so far to match. Unless it `clears_all` that the
/// window hides, only those are 0 that a register tile reads.
void Panel::weigh(bool clears_all) {
  if (!masked_.empty())
    read_rows(job_.tools.read_mask, job_.addresses.mask, job_.problem.mask, masked_, scratch_.mask);
  float factors[most_panel_rows];
  if (takes_dots_) {
    weigh_rows(factors);
  } else {
    for (std::int64_t row = 0; row < rows_.size(); row += kernels_.lanes)
      weigh_strip({row, std::min(row + kernels_.lanes, rows_.size())}, clears_all, factors + row);
  }
  if (!has_begun_) return;
  const Strided sums = strided(sums_.values, 1, job_.problem.value_dim);
  kernels_.scale_rows(sums.data, sums.row_stride, sums_.values, job_.problem.value_dim, rows_.size(),
                      factors);
}

void Panel::weigh_strip(Interval rows, bool clears_all, float* factors) const {
  const Problem& problem = job_.problem;
  const auto strip = [&](Interval keys) {
    return Strip{score_at(rows.begin, keys.begin), panel_pitch, keys.size()};
  };
  const Interval seen = keys_of(rows);
  if (problem.has_softcap) kernels_.cap(strip(seen), problem.softcap);
  if (const Interval keys = masked_.within(seen); !keys.empty()) {
    kernels_.apply_mask(strip(keys), scratch_.mask + (keys.begin - masked_.begin) * panel_pitch + rows.begin,
                        problem.mask_type == DType::boolean);
  }
  if (is_cut_) {
    int begins[most_lanes];
    int ends[most_lanes];
    head_.list_windows(rows_.begin + rows.begin, kernels_.lanes, begins, ends);
    const Interval open = head_.seen_by_all(rows.shifted(rows_.begin)).within(seen);
    for (const Interval edge : {Interval{seen.begin, open.begin}, Interval{open.end, seen.end}})
      kernels_.apply_window(strip(edge), static_cast<int>(edge.begin), begins, ends);
  }
  if (is_cut_ || clears_all) {
    // A register tile that holds some of these rows and some of their neighbours reads this far.
    const Interval read = clears_all
                              ? Interval{first_scored_, keys_.end}
                              : keys_of({rows.begin - matmul::tile_rows, rows.end + matmul::tile_rows});
    kernels_.clear(strip({read.begin, seen.begin}));
    kernels_.clear(strip({seen.end, read.end}));
  }
  kernels_.absorb_lanes(strip(seen), sums_.maxima + rows.begin, sums_.totals + rows.begin, factors);
}

void Panel::weigh_rows(float* factors) const {
  const Problem& problem = job_.problem;
  const std::int64_t vectors = ceil_div<std::int64_t>(keys_.size(), kernels_.lanes);
  const auto strip = [&](std::int64_t row) {
    return Strip{score_at(row, keys_.begin), kernels_.lanes, vectors};
  };
  for (std::int64_t row = 0; row < rows_.size(); ++row) {
    if (problem.has_softcap) kernels_.cap(strip(row), problem.softcap);
    if (!masked_.empty())
      kernels_.apply_mask(strip(row), scratch_.mask + row * keys_.size(),
                          problem.mask_type == DType::boolean);
    const Interval seen = keys_of({row, row + 1});
    if (seen.size() < vectors * kernels_.lanes) kernels_.keep(strip(row), seen.shifted(-keys_.begin));
  }
  for (std::int64_t row = 0; row < rows_.size(); ++row)
    kernels_.absorb_row(strip(row), sums_.maxima + row, sums_.totals + row, factors + row);
}

void Panel::add_values(const KeyBlock& values) const {
  const std::int64_t dim = job_.problem.value_dim;
  const std::int64_t height = is_cut_ ? matmul::tile_rows : rows_.size();
  for (std::int64_t row = 0; row < rows_.size(); row += height) {
    const Interval rows{row, std::min(row + height, rows_.size())};
    bool adds = has_begun_;
    values.for_each_run(keys_of(rows), [&](const KeyRows& run) {
      const Product product{.a = score_at(row, run.keys.begin),
                            .b = run.data,
                            .c = sums_.values + row * dim,
                            .a_row = takes_dots_ ? most_block_keys : 1,
                            .a_step = takes_dots_ ? 1 : panel_pitch,
                            .b_stride = run.stride,
                            .c_row = dim,
                            .depth = run.keys.size(),
                            .adds = std::exchange(adds, true),
                            .b_ahead = rows_ahead * run.stride,
                            .lookahead = &scratch_.lookahead};
      multiply_by_tiles(values.kernels(), product, rows.size(), dim);
    });
    if (!adds) std::fill_n(sums_.values + row * dim, rows.size() * dim, 0);
  }
}

void Panel::add_non_finite(const KeyRows& values) const {
  const std::int64_t dim = job_.problem.value_dim;
  for (std::int64_t row = 0; row < rows_.size(); ++row) {
    const Interval seen = keys_of({row, row + 1}).within(values.keys);
    for (std::int64_t key = seen.begin; key < seen.end; ++key) {
      const float* value = values.floats() + (key - values.keys.begin) * values.stride;
      if (*score_at(row, key) == 0 || kernels_.are_finite(value, 0, dim, 1)) continue;
      for (std::int64_t column = 0; column < dim; ++column) {
        if (!std::isfinite(value[column])) sums_.values[row * dim + column] += value[column];
      }
    }
  }
}

}  // namespace tilewave::cpu::attention
