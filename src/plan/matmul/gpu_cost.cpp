// The figures are cycles of one multiprocessor, fitted to the times of many plans on an H100 whose caches
// were cold. Only the order of the estimates matters.
#include "plan/matmul/gpu_cost.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace tilewave::matmul_plan {
namespace {

constexpr double cycles_per_microsecond = 1755;

/// The cycles for which some work occupies a multiprocessor, and the least that it takes.
struct Cycles {
  double busy;
  double latency;
};

struct KernelCost {
  double launch;  ///< With the first wait for memory.
  Cycles step;
  Cycles end;  ///< Of a tile.
};

/// Limits that are close to each other overlap imperfectly.
template <class... Limits>
double soft_max(Limits... limits) {
  return std::sqrt(std::sqrt((... + (1.0 * limits * limits * limits * limits))));
}

class Model {
 public:
  Model(const Problem& problem, const GpuPlan& plan, const GpuDescription& gpu)
      : problem_(problem),
        plan_(plan),
        tiling_(plan.tiling),
        gpu_(gpu),
        has_terms_(tiling_.has_terms(problem.type)) {}

  double cycles() const { return packing_cycles() + product_cycles() + joining_cycles(); }

 private:
  double elements(Role role) const {
    return 1.0 * problem_[role].count * problem_[role].length * problem_.distinct_matrices(role);
  }
  double read_size(Role role) const {
    return role == b && packs_terms(tiling_, problem_.type) ? 2 * float32_terms : size_of(problem_.type);
  }
  double stored_size() const {
    return size_of(plan_.joins ? working_float_of(problem_.type) : problem_[out].type);
  }
  double stored_bytes() const { return elements(out) * stored_size() * plan_.splits; }

  double memory_cycles(double bytes) const { return bytes / 11.8 / gpu_.multiprocessors; }

  /// Of a tile, those that exist on average.
  double lines(Role role) const {
    return 1.0 * problem_[role].count / ceil_div<std::int64_t>(problem_[role].count, side(role));
  }
  int side(Role role) const { return role == a ? tiling_.rows : tiling_.columns; }

  /// The part of the depth that a tile takes at once, and the share of it that exists.
  int stride() const {
    return tiling_.depth * (tiling_.uses_shared_tiles() ? 1 : tiling_.across * tiling_.stages);
  }
  double steps() const { return ceil_div<std::int64_t>(plan_.split_depth, stride()); }
  double filling() const { return std::min(plan_.split_depth, problem_.depth()) / (steps() * stride()); }

  /// The widest access to an array, in bytes.
  double access_bytes(Role role) const {
    return (role == out ? plan_.joins : plan_.packs(role)) ? 16 : problem_.piece_bytes(role);
  }
  std::int64_t pitch(Role role) const { return std::abs(problem_[role].as_stored().line_stride); }

  double step_bytes(Role role) const { return lines(role) * tiling_.depth * filling() * read_size(role); }
  double step_products() const {
    return 1.0 * tiling_.rows * tiling_.columns * tiling_.depth * (has_terms_ ? 6 : 1);
  }
  /// Those of a warp. One that only yields zeros is issued all the same.
  double step_loads(Role role, double widest = 16) const {
    return side(role) * tiling_.depth * read_size(role) / std::min(access_bytes(role), widest) / 32;
  }

  /// Of the kernels with shared tiles.
  double store_cycles() const {
    const double results = lines(a) * lines(b);
    if (tiling_.staged) return results * (access_bytes(out) == 16 ? 0.0614 : 0.166);
    const bool is_dense = plan_.joins || problem_[out].is_dense();
    const bool in_pairs = is_dense && access_bytes(out) >= 2 * stored_size();
    return results * (0.00905 * stored_size() + (in_pairs ? 0.316 : is_dense ? 1.32 : 0.47));
  }

  /// What a tile's epilogue adds. Measured: that is as much beside the next tile's product as after the last.
  /// Lanes idle where a staged row is no power of two.
  double epilogue_cycles() const {
    if (!problem_.has_epilogue() || plan_.joins) return 0;
    const double columns = tiling_.staged ? std::bit_ceil<unsigned>(tiling_.columns) : tiling_.columns;
    return lines(a) * columns * (problem_.epilogue.work() + 2 * problem_.side_count() + 4) / 256;
  }

  /// What the copy engine spends on a factor in each step, which goes by rows of up to 128 bytes. It is slow
  /// to fill them with zeros, and a row that straddles cache lines fetches more than itself.
  double copy_cycles(Role role) const {
    const bool straddles = !plan_.packs(role) && pitch(role) % 128 != 0;
    const double row =
        3.87 * (role == b && tiling_.cluster > 1 ? 0.832 : 1) + (straddles ? 1.64 * filling() : 0);
    const int copied = role == a ? tiling_.rows : tiling_.b_lines();
    const double missing = copied - std::min<double>(problem_[role].count, copied);
    if (problem_[role].runs_along_lines())
      return (copied - missing) * (row + 9.52 * (1 - filling())) + (has_terms_ ? 23.6 * missing : 0);
    return tiling_.depth *
           (std::ceil(copied * read_size(role) / 128) * row + 0.0415 * missing * read_size(role));
  }

  KernelCost warpgroups_cost() const {
    const double sides = tiling_.rows + tiling_.b_lines();
    const double multiply = has_terms_            ? step_products() * 0.000843 + 3.24 * tiling_.rows
                            : !tiling_.in_doubles ? soft_max(step_products() * 0.000792, 2.62 * sides)
                                                  : step_products() * 0.0115 + 0.0717 * sides * tiling_.depth;
    const double alone = has_terms_ ? 659 : tiling_.in_doubles ? 185 + 0.00372 * step_products() : 200;
    const double end = store_cycles() + (has_terms_ ? 639 : 16.3);
    return {
        9660 + (tiling_.cluster > 1 ? 469 : 0) + (tiling_.is_persistent ? 92.3 : 0) +
            0.0401 * tiling_.rows * tiling_.columns,
        {soft_max(multiply, copy_cycles(a) + copy_cycles(b)), soft_max(alone, 1310 / (tiling_.stages - 1.0))},
        {end, 0.516 * end + 355}};
  }

  KernelCost warps_cost() const {
    const double sides = (tiling_.rows + tiling_.columns) * tiling_.depth;
    const double multiply = tiling_.in_doubles ? step_products() * 0.00825 + sides * 0.133
                                               : step_products() * 0.00224 + sides * 0.00941;
    const bool is_synchronous = std::min(access_bytes(a), access_bytes(b)) < 4;
    const double step = multiply + (step_loads(a) + step_loads(b)) * 11.1;
    return {8430,
            {step, 0.41 * step + (is_synchronous ? 636 : 171)},
            {325 + 0.249 * store_cycles(), 1250 + 1.23 * store_cycles()}};
  }

  KernelCost fragments_cost() const {
    double loads = 0;
    double cache_lines = 0;
    for (const Role role : {a, b}) {
      // Four lanes read along the depth and eight across it. Short rows share their cache lines.
      const bool along_depth = problem_[role].runs_along_lines();
      const double widest = (along_depth ? tiling_.depth / 4 : side(role) / 8) * read_size(role);
      const double row_bytes = std::min(access_bytes(role), widest) * (along_depth ? 4 : 8);
      loads += step_loads(role, widest);
      cache_lines +=
          step_bytes(role) / row_bytes * std::min(1.0, 0.67 + pitch(role) / 128.0) * (along_depth ? 1 : 2.02);
    }
    const double multiply = step_products() * (!tiling_.in_doubles               ? 0.00247
                                               : problem_.type == DType::float32 ? 0.0115
                                                                                 : 0.0147);
    const double step =
        2 * loads + 0.888 * cache_lines + 0.00767 * (step_bytes(a) + step_bytes(b)) + multiply;
    const double results = tiling_.rows * tiling_.columns;
    const double stores = lines(a) * tiling_.columns * stored_size() / access_bytes(out) / 32;
    return {8750,
            {tiling_.across * step, 646 + 0.561 * loads + 3.59 * cache_lines + 3.87 * multiply},
            {tiling_.across * (37 + 0.0941 * results) + 2.28 * stores,
             5.6 + 37.2 * tiling_.across + 44.5 * stores / tiling_.across}};
  }

  KernelCost dots_cost() const {
    const double warps = tiling_.across / 32.0;
    const int run = tiling_.columns * tiling_.depth;
    const bool is_coalesced = problem_[b].runs_along_lines() == (tiling_.across > 1) ||
                              problem_[b].length * problem_[b].count <= 256;
    const double accesses = (is_coalesced ? 15.1 : 32) + 0.628 * run * read_size(b);
    const double step = tiling_.stages * (accesses + 0.725 * run);
    return {8880,
            {warps * step, 716 + 1.65 * step},
            {warps * (3.92 + 1.51 * tiling_.columns), 29.5 + 1.44 * tiling_.across}};
  }

  KernelCost kernel_cost() const {
    constexpr KernelCost (Model::* by_method[])()
        const = {&Model::warpgroups_cost, &Model::warps_cost, &Model::fragments_cost, &Model::dots_cost};
    return (this->*by_method[static_cast<int>(tiling_.method)])();
  }

  double product_cycles() const {
    const double tiles = 1.0 * tile_count(problem_, tiling_) * plan_.splits;
    const double turns = std::ceil(tiles / tiling_.tiles_per_block() / gpu_.multiprocessors);
    const int shared_bytes = tiling_.shared_bytes(problem_.type) + 1024;
    const double resident =
        std::clamp(gpu_.shared_bytes_per_multiprocessor / shared_bytes, 1, tiling_.resident);
    const KernelCost cost = kernel_cost();
    const double tile = steps() * cost.step.busy + cost.end.busy + epilogue_cycles();
    // The GPU runs faster while some of it is idle.
    const double load = tiles / tiling_.tiles_per_block() / gpu_.multiprocessors;
    const double busy =
        (0.306 * turns + 0.293 * load) * std::min<double>(tiles, tiling_.tiles_per_block()) * tile;
    const double rounds = std::max(0.958 * std::ceil(turns / resident) + 0.209 * turns / resident, 1.0);
    const double waiting = rounds * (steps() * cost.step.latency + cost.end.latency);

    double read_bytes = 0;
    for (const Role role : {a, b}) {
      const double bytes = elements(role) * read_size(role);
      // A small copy is still in the cache, and short pieces of long rows are slow to come from memory.
      const double piece = (problem_[role].runs_along_lines() ? stride() : side(role)) * read_size(role);
      const bool is_cached = plan_.packs(role) && bytes < gpu_.l2_bytes / 4.0;
      read_bytes += bytes * (is_cached ? 0.771 : 1 + (piece < pitch(role) ? 3.12 / piece : 0));
    }
    // Without bands, each row of tiles goes through all of b.
    const double b_bytes = 1.0 * problem_.columns() * problem_.depth() * read_size(b);
    if (!tiling_.uses_shared_tiles() && b_bytes > gpu_.l2_bytes / 2.0)
      read_bytes += (problem_.rows() / lines(a) - 1) * b_bytes * problem_.matrices();
    const double memory =
        (tiling_.method == MatmulMethod::warpgroups || tiling_.method == MatmulMethod::dots ? 1 : 1.06) *
        memory_cycles(read_bytes + (plan_.joins ? 1.39 : 0.849) * stored_bytes());
    // Until the first loads arrive, and after the last product, nothing overlaps.
    return cost.launch + soft_max(busy, waiting, memory) + 0.539 * std::min<double>({memory, busy, 6640});
  }

  double packing_cycles() const {
    if (!plan_.packs_a && !plan_.packs_b) return 0;
    double bytes = 0;
    double count = 0;
    for (const Role role : {a, b}) {
      if (!plan_.packs(role)) continue;
      bytes += elements(role) * (size_of(problem_[role].type) + 4.25 * read_size(role));
      count += elements(role);
    }
    return 4800 + 0.348 * memory_cycles(bytes) + 0.0168 * count / gpu_.multiprocessors;
  }

  double joining_cycles() const {
    if (!plan_.joins) return 0;
    const MatmulTiling joining = joining_tiling(plan_.splits);
    const double rounds = ceil_div<std::int64_t>(plan_.splits, joining.across * joining.stages);
    // Its threads run along the rows, so they scatter the results of a transposed plan.
    const double writing = elements(out) * (problem_[out].is_dense() ? 0.0115 : 4.22) / gpu_.multiprocessors;
    return 4770 + 542 * rounds + 0.264 * memory_cycles(stored_bytes()) + writing;
  }

  const Problem& problem_;
  const GpuPlan& plan_;
  const MatmulTiling& tiling_;
  const GpuDescription& gpu_;
  bool has_terms_;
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
