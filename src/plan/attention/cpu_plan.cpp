#include "plan/attention/cpu_plan.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "math/integers.hpp"

namespace tilewave::attention_plan {
namespace {

/// The multiply-adds that pay for handing work to another thread: a few microseconds.
constexpr double work_per_thread = 1 << 18;
/// Keys are split until there are this many tasks, unless the ranges get too short to pay for their merging.
constexpr std::int64_t enough_tasks = 64;
constexpr std::int64_t least_split_keys = 512;
/// About an L2 cache. Prefetching what is already there costs a tenth of the time.
constexpr double cached_bytes = 1 << 20;

}  // namespace

CpuPlan choose_cpu_plan(const Problem& problem, const CpuMachine& machine) {
  // Packed sequences are planned for as if they were all equally long.
  const std::int64_t batch = std::max<std::int64_t>(problem.batch, 1);
  const std::int64_t sharing = problem.form == Form::packed ? batch : 1;
  const std::int64_t queries = ceil_div(problem.queries, sharing);
  const std::int64_t keys = std::min(problem.keys / sharing, problem.before + queries + problem.after);
  const std::int64_t rows = queries * problem.group();
  const std::int64_t heads = batch * problem.kv_heads;

  CpuPlan plan;
  // Whole register tiles both ways, where the tiles are narrow enough for that.
  plan.panel_rows = machine.tile_columns == most_panel_rows ? most_panel_rows : 48;
  plan.most_dot_rows = problem.key_dim < machine.lanes ? 0 : std::max(machine.lanes / 2, 4);
  const bool takes_dots = rows <= plan.most_dot_rows;
  // Dot products are bound by memory, and no prefetch hides the wait for their first block.
  plan.block_keys = takes_dots && !machine.is_intel ? most_block_keys / 2 : most_block_keys;
  const std::int64_t panels = ceil_div(rows, plan.panel_rows);
  plan.splits = std::max<std::int64_t>(std::min(enough_tasks / (heads * panels), keys / least_split_keys), 1);

  // Slicing a key has to pay over the rows, and slicing a weight over the dimensions.
  const int dim = std::min(problem.key_dim, problem.value_dim);
  const bool repays_slicing = problem.type == DType::bfloat16 ? rows >= 16 && keys >= 32 && dim >= 16
                                                              : rows >= 192 && keys >= 160 && dim >= 64 &&
                                                                    4 * round_up(dim, 32) <= 5 * dim;
  plan.takes_slices = machine.has_amx && problem.form != Form::paged && !takes_dots && repays_slicing;
  // Rows that are far apart compete for few sets of the cache, which matters if they are read many times.
  plan.packs_keys = rows > plan.panel_rows;

  // Reading an element takes as long as several multiply-adds.
  const double work = (rows + 8.0) * (keys + 8.0) * (problem.key_dim + problem.value_dim + 16) * heads;
  plan.threads = static_cast<int>(std::clamp<double>(work / work_per_thread, 1, machine.threads));
  // Each band slices the keys anew.
  const std::int64_t rounds = plan.takes_slices ? 2 : 8;
  std::int64_t band_panels = most_band_panels;
  const auto tasks = [&] { return heads * plan.splits * ceil_div(panels, band_panels); };
  while (band_panels > 1 && plan.threads > 1 && tasks() < rounds * plan.threads) band_panels /= 2;
  plan.band_rows = band_panels * plan.panel_rows;
  const double bytes =
      1.0 * heads * (rows + keys) * (problem.key_dim + problem.value_dim) * size_of(problem.type);
  plan.prefetches =
      bytes > plan.threads * cached_bytes * (machine.is_intel ? 4 : 1) && !(takes_dots && machine.is_intel);
  return plan;
}

std::string CpuPlan::describe() const {
  return text("bands of ", band_rows, " rows in panels of ", panel_rows, ", blocks of ", block_keys, " keys",
              takes_slices ? ", on AMX" : "", splits > 1 ? text(", joining ", splits, " partial sums") : "");
}

}  // namespace tilewave::attention_plan
