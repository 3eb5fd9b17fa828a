#include "cuda/launch/attention/program.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/layout.hpp"

namespace tilewave::cuda {
namespace {

using namespace attention_plan;
using namespace attention_kernel;

int row_alignment(const void* address, const Strides& strides) {
  return alignment_of(reinterpret_cast<std::uintptr_t>(address) | strides.batch | strides.head | strides.row);
}

Access access_of(const void* address, const Strides& strides, int columns, int size) {
  const int alignment = row_alignment(address, strides);
  if (strides.column == size || columns == 1) return {.dense = true, .alignment = alignment};
  return {.dense = false, .alignment = std::min({alignment, alignment_of(strides.column), size})};
}

bool is_misaligned(const void* address, const Strides& strides, DType type) {
  return std::min(row_alignment(address, strides), alignment_of(strides.column)) < size_of(type);
}

bool has_misaligned_entries(const Problem& problem, const AttentionAddresses& addresses) {
  const auto table = [](const void* address, const std::optional<Table>& given) {
    return given && is_misaligned(address, given->strides, given->type);
  };
  return (problem.mask_type && is_misaligned(addresses.mask, problem.mask, *problem.mask_type)) ||
         (problem.lse && is_misaligned(addresses.lse, *problem.lse, DType::float32)) ||
         table(addresses.sinks, problem.sinks) || table(addresses.kv_lengths, problem.kv_lengths) ||
         table(addresses.q_offsets, problem.q_offsets) || table(addresses.kv_offsets, problem.kv_offsets) ||
         table(addresses.page_table, problem.page_table);
}

Array array_of(const void* address, const Strides& strides) {
  return {static_cast<char*>(const_cast<void*>(address)), strides.batch, strides.head, strides.row,
          strides.column};
}

Array array_of(const void* address, const std::optional<Table>& table) {
  if (!table) return {};
  Array array = array_of(address, table->strides);
  array.wide = table->type == DType::int64 || table->type == DType::float32;
  return array;
}

/// The runs of columns that a warp adds up at once, if so many lanes are to share out the splits of each.
Divisor width_for(int ways) { return Divisor(32 / std::min(std::bit_ceil<unsigned>(ways), 32U)); }

Schedule schedule_of(const Problem& problem, const GpuPlan& plan) {
  const KeySplit& split = plan.split;
  return {.count = static_cast<unsigned>(plan.works),
          .units = static_cast<unsigned>(plan.units),
          .row_tiles = static_cast<int>(plan.row_tiles),
          .teams = plan.teams,
          .team_bytes = static_cast<unsigned>(plan.team_bytes),
          .heads_first = plan.heads_first,
          .section_works = Divisor(plan.works / split.joined() / ceil_div(plan.units, plan.section_units)),
          .section_units = Divisor(plan.section_units),
          .inner_units = Divisor(plan.heads_first ? problem.heads / plan.tile_heads : problem.batch),
          .splits = Divisor(split.count()),
          .joined = Divisor(split.joined()),
          .merged = Divisor(split.merged),
          .join_width = width_for(plan.tiling.warps == 1 ? split.blocks : 1),
          .tile_heads = Divisor(plan.tile_heads),
          .group = Divisor(problem.group())};
}

}  // namespace

Alignments alignments_of(const AttentionAddresses& addresses) {
  return {row_alignment(addresses.q, {}), row_alignment(addresses.k, {}), row_alignment(addresses.v, {}),
          row_alignment(addresses.mask, {})};
}

Config config_of(const Problem& problem, const GpuPlan& plan, const AttentionAddresses& addresses) {
  const int size = size_of(problem.type);
  Config config{.tiling = plan.tiling,
                .type = problem.type,
                .key_dim = problem.key_dim,
                .value_dim = problem.value_dim,
                .packed = problem.form == Form::packed,
                .paged = problem.form == Form::paged,
                .page_rows = problem.form == Form::paged && problem.page_size % 16 == 0 ? 16 : 1,
                .has_mask = problem.mask_type.has_value(),
                .mask_type = problem.mask_type.value_or(DType::boolean),
                .has_softcap = problem.has_softcap,
                .misaligned = has_misaligned_entries(problem, addresses),
                .q = access_of(addresses.q, problem.q, problem.key_dim, size),
                .k = access_of(addresses.k, problem.k, problem.key_dim, size),
                .v = access_of(addresses.v, problem.v, problem.value_dim, size),
                .out = access_of(addresses.out, problem.out, problem.value_dim, size)};
  const bool can_fold = problem.scale > 0x1p-60F && problem.scale < 0x1p60F;
  config.scales_first =
      !can_fold || problem.type == DType::float32 || config.has_bias() || config.has_softcap;
  return config;
}

AttentionProgram::AttentionProgram(const Problem& problem, const GpuPlan& plan,
                                   const AttentionAddresses& addresses)
    : arguments_{.q = array_of(addresses.q, problem.q),
                 .k = array_of(addresses.k, problem.k),
                 .v = array_of(addresses.v, problem.v),
                 .out = array_of(addresses.out, problem.out),
                 .lse = problem.lse ? array_of(addresses.lse, *problem.lse) : Array{},
                 .mask = array_of(addresses.mask, problem.mask),
                 .sinks = array_of(addresses.sinks, problem.sinks),
                 .kv_lengths = array_of(addresses.kv_lengths, problem.kv_lengths),
                 .q_offsets = array_of(addresses.q_offsets, problem.q_offsets),
                 .kv_offsets = array_of(addresses.kv_offsets, problem.kv_offsets),
                 .page_table = array_of(addresses.page_table, problem.page_table),
                 .batch = static_cast<int>(problem.batch),
                 .queries = static_cast<int>(problem.queries),
                 .keys = static_cast<int>(problem.keys),
                 .pages = static_cast<int>(std::min(problem.pages, std::int64_t{INT32_MAX})),
                 .page_size = Divisor(std::max<std::int64_t>(problem.page_size, 1)),
                 .before = static_cast<int>(problem.before),
                 .after = static_cast<int>(problem.after),
                 .top_left = problem.top_left,
                 .scale = problem.scale,
                 .softcap = problem.softcap,
                 .scale_over_softcap = problem.has_softcap ? problem.scale / problem.softcap : 0,
                 .schedule = schedule_of(problem, plan)},
      draws_work_(plan.draws_work) {
  if (draws_work_) reserve(sizeof(unsigned));
  if (plan.surveys) plan_survey(problem, plan);
  if (plan.split.merged > 1) plan_merge(problem, plan);
}

std::size_t AttentionProgram::reserve(std::size_t bytes) {
  return std::exchange(end_, end_ + round_up<std::size_t>(bytes, 256));
}

void AttentionProgram::plan_survey(const Problem& problem, const GpuPlan& plan) {
  Survey& survey = arguments_.survey;
  survey.steps = ceil_div<std::int64_t>(problem.keys, plan.tiling.keys);
  const auto axis = [&](bool varies, std::int64_t extent) {
    return varies ? std::exchange(survey.steps, survey.steps * extent) : 0;
  };
  const Strides& mask = problem.mask;
  survey.row_tile = axis(mask.row != 0 || (mask.head != 0 && plan.tile_heads > 1), plan.row_tiles);
  survey.unit = axis(mask.head != 0, problem.heads / plan.tile_heads);
  survey.batch = axis(mask.batch != 0, problem.batch);
  flags_ = reserve(survey.steps);
  bits_ = reserve(survey.steps * plan.tiling.rows * plan.tiling.mask_words() * sizeof(unsigned));
}

void AttentionProgram::plan_merge(const Problem& problem, const GpuPlan& plan) {
  const bool is_packed = problem.form == Form::packed;
  const std::int64_t rows = (is_packed ? 1 : problem.batch) * problem.heads * problem.queries;
  const int pitch = round_up(problem.value_dim, plan.tiling.value_columns);
  const int column_runs = ceil_div(problem.value_dim, merge_columns);
  arguments_.partials = {.pitch = pitch,
                         .count = static_cast<unsigned>(rows * column_runs),
                         .batch_heads = is_packed ? 0 : static_cast<unsigned>(problem.heads),
                         .width = width_for(ceil_div(plan.split.merged, merge_splits)),
                         .column_runs = Divisor(column_runs),
                         .queries = Divisor(problem.queries),
                         .heads = Divisor(problem.heads)};
  rows_ = reserve(rows * plan.split.merged * pitch * sizeof(float));
  denominators_ = reserve(rows * plan.split.merged * sizeof(Denominator));
}

std::int64_t AttentionProgram::survey_blocks() const {
  return std::clamp<std::int64_t>(arguments_.survey.steps, draws_work_ ? 1 : 0, most_works);
}

std::int64_t AttentionProgram::merge_blocks() const {
  const Partials& partials = arguments_.partials;
  return static_cast<std::int64_t>(
      ceil_div<std::uint64_t>(partials.count, partials.width.value() * (merge_threads / 32)));
}

Arguments AttentionProgram::arguments(std::byte* workspace) const {
  Arguments arguments = arguments_;
  if (draws_work_) arguments.schedule.taken = reinterpret_cast<unsigned*>(workspace);
  if (arguments.survey.steps > 0) {
    arguments.survey.flags = reinterpret_cast<unsigned char*>(workspace + flags_);
    arguments.survey.bits = reinterpret_cast<unsigned*>(workspace + bits_);
  }
  if (merge_blocks() > 0) {
    arguments.partials.rows = reinterpret_cast<float*>(workspace + rows_);
    arguments.partials.denominators = reinterpret_cast<Denominator*>(workspace + denominators_);
  }
  return arguments;
}

}  // namespace tilewave::cuda
