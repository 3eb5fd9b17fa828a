// The figures are cycles of one multiprocessor, fitted to Hopper GPUs. Only the order of the estimates
// matters.
#include "plan/matmul/gpu_cost.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace tilewave::matmul_plan {
namespace {

constexpr double cycles_per_microsecond = 1700;
constexpr double launch_cycles = 3400;
constexpr double memory_latency = 1100;
constexpr double memory_bytes_per_cycle = 15;
constexpr double cache_bytes_per_cycle = 50;

/// What a tile costs: the cycles for which it occupies a multiprocessor, and the least that it takes.
struct TileCost {
  double step_cycles;
  double step_latency;
  double end_cycles;
  double end_latency;
};

/// Limits that are close to each other overlap imperfectly.
double soft_max(double x, double y) { return std::sqrt(std::sqrt(x * x * x * x + y * y * y * y)); }

class Model {
 public:
  Model(const Problem& problem, const GpuPlan& plan, const GpuDescription& gpu)
      : problem_(problem),
        plan_(plan),
        tiling_(plan.tiling),
        gpu_(gpu),
        split_(packs_terms(tiling_, problem.type)) {}

  double cycles() const {
    double total = product_cycles();
    if (plan_.packs_a || plan_.packs_b)
      total += launch_cycles + transfer_cycles(packing_bytes(a) + packing_bytes(b));
    if (plan_.joins) {
      const MatmulTiling joining = joining_tiling(plan_.splits);
      const double rounds = ceil_div<std::int64_t>(plan_.splits, joining.across * joining.stages);
      total += launch_cycles + rounds * memory_latency / 2 + 2 * transfer_cycles(stored_bytes());
      // Its threads run along the rows, so they scatter the results of a transposed plan.
      if (!problem_[out].is_dense()) total += 3.5 * elements(out) / gpu_.multiprocessors;
    }
    return total;
  }

 private:
  double elements(Role role) const {
    return 1.0 * problem_[role].count * problem_[role].length * problem_.distinct_matrices(role);
  }
  double read_size(Role role) const {
    return role == b && split_ ? 2 * float32_terms : size_of(problem_.type);
  }
  double stored_size() const {
    return size_of(plan_.joins ? working_float_of(problem_.type) : problem_[out].type);
  }
  double stored_bytes() const { return elements(out) * stored_size() * plan_.splits; }
  double packing_bytes(Role role) const {
    return plan_.packs(role) ? elements(role) * (size_of(problem_[role].type) + read_size(role)) : 0;
  }
  double transfer_cycles(double bytes) const {
    return bytes / (memory_bytes_per_cycle * gpu_.multiprocessors);
  }

  /// Of a tile, those that exist.
  double lines(Role role) const {
    return std::min<double>(problem_[role].count, role == a ? tiling_.rows : tiling_.columns);
  }

  /// The widest access to an array, in bytes.
  double access_bytes(Role role) const {
    if (role == out ? plan_.joins : plan_.packs(role)) return 16;
    const Lines stored = role == out ? problem_[out] : problem_[role].as_stored();
    return stored.is_dense() ? problem_.alignment(role, stored) : size_of(stored.type);
  }

  double step_bytes(Role role) const { return lines(role) * tiling_.depth * read_size(role); }
  double step_products() const {
    return 1.0 * tiling_.rows * tiling_.columns * tiling_.depth * (problem_.type == DType::float32 ? 6 : 1);
  }

  /// The accesses of one step, if none is wider than `widest`.
  double step_accesses(double widest) const {
    return step_bytes(a) / std::min(access_bytes(a), widest) +
           step_bytes(b) / std::min(access_bytes(b), widest);
  }

  double store_cycles() const {
    const double results = lines(a) * lines(b);
    if (tiling_.staged) return results / 24;
    return results * stored_size() / (2.5 * std::min(access_bytes(out), 2 * stored_size()));
  }

  /// What a tile's epilogue adds. Measured: that is as much beside the next tile's product as after the last.
  /// Lanes idle where a staged row is no power of two.
  double epilogue_cycles() const {
    if (!problem_.has_epilogue() || plan_.joins) return 0;
    const double columns = tiling_.staged ? std::bit_ceil<unsigned>(tiling_.columns) : tiling_.columns;
    return lines(a) * columns * (problem_.epilogue.work() + 2 * problem_.side_count() + 4) / 256;
  }

  /// What the copy engine spends on a factor in each step. It is slow to fill rows with zeros and to fetch
  /// short ones, and a row that straddles cache lines fetches more than itself.
  double copy_cycles(Role role) const {
    const Lines& factor = problem_[role];
    const int size = role == a ? tiling_.rows : tiling_.columns;
    const bool straddles = !plan_.packs(role) && factor.as_stored().line_stride % 128 != 0;
    const double fetching =
        step_bytes(role) / cache_bytes_per_cycle * (straddles ? 1.5 : 1) / (role == b ? tiling_.cluster : 1);
    const double missing = size - lines(role);
    if (factor.runs_along_lines()) return fetching + (split_ ? 7 * missing : 0);
    return fetching + 7 * tiling_.depth * std::ceil(missing / 64) + (size < 64 ? 2 * tiling_.depth : 0);
  }

  TileCost warpgroups_cost() const {
    const double multiply =
        std::max(step_products() / 2048, 2.0 * tiling_.rows) + (split_ ? 510 - 1.75 * tiling_.columns : 100);
    const double copy = copy_cycles(a) + copy_cycles(b);
    return {std::max(multiply, copy) + copy / 32, memory_latency / 3,
            (500 + store_cycles()) / tiling_.resident, 0};
  }

  TileCost warps_cost() const {
    const double multiply = step_products() / 1100 * (1 + 16.0 / std::min(tiling_.rows, tiling_.columns));
    const bool is_synchronous = std::min(access_bytes(a), access_bytes(b)) < 4;
    // A copy that fills with zeros costs as much as any.
    const double step = multiply + step_accesses(16) / (is_synchronous ? 7 : 4) *
                                       (tiling_.rows + tiling_.columns) / (lines(a) + lines(b));
    const double waits = is_synchronous ? 2 * memory_latency : memory_latency / (tiling_.stages - 1);
    return {step, step + waits, 400 + store_cycles(), 2 * memory_latency};
  }

  TileCost fragments_cost() const {
    // Each access touches eight rows, which share cache lines only if they are short.
    const bool spread = std::abs(problem_[b].as_stored().line_stride) >= 128;
    const double step = 20 + (problem_.type == DType::float32 ? step_accesses(4) / 8 + step_products() / 1200
                                                              : step_accesses(4) / (spread ? 4 : 8));
    return {step, memory_latency + 8 * step, 70 + store_cycles() / 3, memory_latency};
  }

  TileCost scalars_cost() const {
    const double step = step_products() / 50 * (1 + 16 / std::sqrt(tiling_.rows * tiling_.columns));
    return {step, memory_latency + step_products() / tiling_.threads, 40 + store_cycles() / 2,
            memory_latency};
  }

  TileCost dots_cost() const {
    const double warps = tiling_.across / 32.0;
    const int run = tiling_.columns * tiling_.depth;
    const bool is_coalesced = problem_[b].runs_along_lines() == (tiling_.across > 1) ||
                              problem_[b].length * problem_[b].count <= 256;
    const double accesses = is_coalesced ? 2 + run * read_size(b) / 4 : 32;
    // Measured: a whole warp that reads along one line waits half as long as other shapes do.
    const double latency = tiling_.across == 32 && tiling_.depth > 1 ? memory_latency : 2 * memory_latency;
    return {warps * tiling_.stages * (accesses + run / 2.0), latency, warps * (40 + 4 * tiling_.columns),
            memory_latency};
  }

  TileCost tile_cost() const {
    constexpr TileCost (Model::* by_method[])()
        const = {&Model::warpgroups_cost, &Model::warps_cost, &Model::fragments_cost, &Model::scalars_cost,
                 &Model::dots_cost};
    return (this->*by_method[static_cast<int>(tiling_.method)])();
  }

  double product_cycles() const {
    const bool dots = tiling_.method == MatmulMethod::dots;
    const double steps = ceil_div<std::int64_t>(plan_.split_depth,
                                                tiling_.depth * (dots ? tiling_.across * tiling_.stages : 1));
    const double tiles = 1.0 * tile_count(problem_, tiling_) * plan_.splits;
    const double turns = std::ceil(tiles / tiling_.tiles_per_block() / gpu_.multiprocessors);
    const int shared_bytes = tiling_.shared_bytes(problem_.type) + 1024;
    const double resident =
        std::clamp(gpu_.shared_bytes_per_multiprocessor / shared_bytes, 1, tiling_.resident);
    const TileCost cost = tile_cost();
    const double busy =
        turns * tiling_.tiles_per_block() * (steps * cost.step_cycles + cost.end_cycles + epilogue_cycles());
    const double waiting = std::ceil(turns / resident) * (steps * cost.step_latency + cost.end_latency);

    double read_bytes = elements(a) * read_size(a) + elements(b) * read_size(b);
    // Dots go through all of b for each row.
    const double b_bytes = 1.0 * problem_.columns() * problem_.depth() * read_size(b);
    if (dots && b_bytes > gpu_.l2_bytes / 4.0)
      read_bytes += (problem_.rows() - 1) * b_bytes * problem_.matrices();
    const double start =
        tiling_.method == MatmulMethod::warpgroups ? memory_latency + 400 * tiling_.cluster : 0;
    return launch_cycles + start +
           soft_max(soft_max(busy, waiting), transfer_cycles(read_bytes + stored_bytes()));
  }

  const Problem& problem_;
  const GpuPlan& plan_;
  const MatmulTiling& tiling_;
  const GpuDescription& gpu_;
  bool split_;
};

}  // namespace

std::int64_t tile_count(const Problem& problem, const MatmulTiling& tiling) {
  return problem.matrices() * ceil_div<std::int64_t>(problem.rows(), tiling.rows * tiling.cluster) *
         tiling.cluster * ceil_div<std::int64_t>(problem.columns(), tiling.columns);
}

double estimate_microseconds(const Problem& problem, const GpuPlan& plan, const GpuDescription& gpu) {
  return Model(problem, plan, gpu).cycles() / cycles_per_microsecond;
}

}  // namespace tilewave::matmul_plan
