#include "plan/matmul/cpu_plan.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/text.hpp"
#include "math/integers.hpp"
#include "plan/matmul/cpu_cost.hpp"

namespace tilewave::matmul_plan {
namespace {

using Int = std::int64_t;

/// What stays in the L1 cache is as fast to read in any layout.
constexpr Int small_bytes = 24 << 10;
/// Up to this many rows, widening b in registers for each tile costs less than copying it.
constexpr Int most_widening_rows = 8;

/// The size of the fewest equal pieces, in multiples of `unit` and of about `most`, that cover `extent`.
Int even_piece(Int extent, Int most, Int unit = 1) {
  most = std::max<Int>(most / unit, 1) * unit;
  return std::min(extent, round_up(ceil_div(extent, ceil_div(extent, most)), unit));
}

bool is_small(const Lines& lines) { return lines.count * lines.length * size_of(lines.type) <= small_bytes; }

/// Whether its lines in memory compete for a few sets of the L1 cache.
bool is_crowded(const Lines& lines) { return lines.as_stored().line_stride % 1024 == 0 && !is_small(lines); }

/// Cuts one orientation of a problem into steps for one method.
class Planner {
 public:
  Planner(const Problem& problem, const CpuMachine& machine, CpuMethod method)
      : problem_(problem),
        machine_(machine),
        rows_(problem.rows()),
        columns_(problem.columns()),
        depth_(std::max<Int>(problem.depth(), 1)),
        size_(size_of(working_float_of(problem.type))),
        cache_(machine.l2_bytes / 2 / size_),
        plan_{.method = method} {
    plan_.has_native_b = is_native(b);
    plan_.buffers_out = problem.has_epilogue() || !is_native(out) || !problem[out].is_dense();
    for (const Role role : {out, a, b})
      plan_.bytes += 1.0 * problem.distinct_matrices(role) * elements_of(role) * size_of(problem[role].type);
    method == CpuMethod::tiles ? plan_tiles() : method == CpuMethod::dots ? plan_dots() : plan_slices();
    plan_.cycles = cycles_of(problem, plan_, machine);
    split_depth();
    group_matrices();
    choose_prefetches();
  }

  const CpuPlan& plan() const { return plan_; }

 private:
  Int elements_of(Role role) const { return problem_[role].count * problem_[role].length; }
  bool is_aligned(Role role) const {
    return problem_.alignment(role, problem_[role]) >= size_of(problem_[role].type);
  }
  bool is_native(Role role) const {
    return problem_[role].type == working_float_of(problem_.type) && is_aligned(role);
  }
  bool is_b_readable() const {
    return is_native(b) ||
           (problem_[b].type == problem_.type && is_aligned(b) && rows_ <= most_widening_rows);
  }

  /// The hardware's prefetchers keep up with long runs from the L3 cache, Intel's for longer, but not from
  /// memory.
  bool is_from_memory() const { return plan_.bytes > (machine_.is_intel ? 16 : 4) << 20; }

  /// It asks nothing of the result, since an epilogue must not change the order of a sum.
  bool may_round_in_kernel() const { return plan_.method == CpuMethod::pairs && depth_ <= plan_.step_depth; }

  /// A slab of a stays in the cache, and pieces of b pass it.
  void keep_a(Int columns) {
    plan_.block_rows = plan_.step_rows = rows_;
    plan_.step_columns = std::min(columns_, columns);
    plan_.block_columns = even_piece(columns_, cache_ / 2 / rows_, plan_.step_columns);
  }

  /// A block of b, of up to so many elements, stays in the cache, and bands of a pass it.
  void keep_b(Int elements, Int rows) {
    plan_.block_columns = plan_.step_columns =
        even_piece(columns_, std::min<Int>(elements / plan_.step_depth, 1024), machine_.tile_columns);
    plan_.step_rows = std::min(rows_, rows);
    // More buffered rows would copy b less often, and leave the cache.
    const Int buffered = std::max<Int>(cache_ / 2 / plan_.step_columns, 576);
    const bool keeps_sums = plan_.buffers_out && depth_ > plan_.step_depth;
    plan_.block_rows = keeps_sums ? even_piece(rows_, buffered, plan_.step_rows) : rows_;
  }

  /// Whole register tiles of either height, and enough of them to pay for a step.
  Int band_rows() const {
    const Int least = problem_[a].runs_along_lines() && columns_ > 128 ? 48 : 96;
    return even_piece(rows_, std::max(least, 2 * small_bytes / size_ / (plan_.step_depth + columns_)), 24);
  }

  void plan_dots() {
    const bool copies_b = !is_b_readable() || !problem_[b].is_dense();
    if (copies_b) plan_.b_form = CpuForm::lines;
    plan_.copies_a = !is_native(a) || !problem_[a].is_dense();
    // A tile's rows of a stay in the L1 cache, unless they are so few that long runs of b matter more.
    const Int depth = (rows_ <= 2 ? 4 : 1) * small_bytes / size_ / std::min<Int>(rows_, machine_.dot_rows);
    plan_.step_depth = even_piece(depth_, copies_b ? std::min<Int>(depth, 1024) : depth, machine_.lanes);
    const bool reads_b_once = rows_ <= machine_.dot_rows;
    if (rows_ > columns_) {
      keep_b(cache_, band_rows());
    } else {
      const Int elements =
          copies_b && reads_b_once ? small_bytes / size_ : cache_ / (reads_b_once && !copies_b ? 2 : 8);
      keep_a(round_up<Int>(ceil_div(elements, plan_.step_depth), 4));
      // Aligned rows are faster to read again and again.
      plan_.copies_a |= rows_ > 1 && columns_ >= 64 && depth_ > 64;
    }
    if (reads_b_once && plan_.step_depth * size_ <= 8192) {
      plan_.b_lines_ahead = machine_.is_intel ? 4 : 0;
    } else {
      plan_.b_elements_ahead = 512 / size_;
    }
  }

  /// For more rows of a than this, a large b is copied into panels.
  Int most_direct_rows() const {
    const Lines& lines = problem_[b];
    if (columns_ <= machine_.tile_columns && lines.element_stride <= 512) return 256;
    // Tiles that take one cache line of each row leave the prefetchers nothing to follow.
    const bool is_slow = is_crowded(lines) || elements_of(b) > 8 * cache_;
    if (machine_.tile_columns * size_ <= 64 && is_slow) return 12;
    return is_crowded(lines) ? 24 : 48;
  }

  void plan_tiles() {
    const Int width = machine_.tile_columns;
    const bool has_rows = !problem_[b].runs_along_lines() || columns_ == 1;
    const bool may_stay = is_b_readable() && problem_[b].transposed().is_dense();
    const bool is_far = 1.0 * elements_of(b) * problem_.distinct_matrices(b) > 1.5 * cache_;
    // A transposed a is worth copying if many tiles read it.
    const Int most_direct_columns = (is_crowded(problem_[a]) ? 1 : 4) * width;
    plan_.copies_a = !is_native(a) || (is_scattered(problem_[a]) && columns_ > most_direct_columns);
    const bool is_wide = is_small(problem_[b]) ? is_far && columns_ >= 4 * width : columns_ > 2 * width;
    if (rows_ <= machine_.sweep_rows && may_stay && is_wide && depth_ >= 8) return plan_sweeps();
    if (rows_ <= 12 && is_far && has_rows && columns_ > 4 * width) return plan_stream(may_stay);

    if (rows_ <= 192 && rows_ < columns_ && columns_ > 2 * width) {
      // A panel of b stays in the L1 cache. Seven or eight rows take panels that are a vector narrower.
      plan_.step_depth = even_piece(depth_, has_rows ? 96 : 128);
      const Int unit = rows_ == 7 || rows_ == 8 ? 3 * machine_.lanes : width;
      // The L2 cache holds a step's part of b, its copy and the next part.
      const Int bytes = std::min<Int>(has_rows ? 192 << 10 : 128 << 10, machine_.l2_bytes * 3 / 16);
      keep_a(even_piece(columns_, bytes / size_ / plan_.step_depth, unit));
    } else {
      // Deeper blocks update the result less often, wider ones read a less often, and long sums lose
      // accuracy. A narrow b fits the L1 cache, and so do the lines that a tile touches of a transposed a.
      const bool is_narrow = columns_ <= 2 * width;
      const Int depth = std::clamp<Int>((is_narrow ? small_bytes / size_ : cache_) / columns_, 512, 1024);
      plan_.step_depth =
          even_piece(depth_, is_narrow && !problem_[a].runs_along_lines() && rows_ > 32 ? 128 : depth);
      keep_b(cache_, band_rows());
    }

    if (!may_stay) {
      plan_.b_form = plan_.step_columns > width && rows_ > 24 ? CpuForm::panels : CpuForm::lines;
    } else if (!is_small(problem_[b]) && rows_ > most_direct_rows()) {
      plan_.b_form = CpuForm::panels;
    }
    plan_.b_lines_ahead = is_small(problem_[b]) || depth_ <= 16 ? 0 : rows_ <= 12 ? 4 : 8;
    if (rows_ <= 3 && !machine_.is_intel) plan_.b_lines_ahead = 0;
  }

  /// The rows of b are read in runs as long as the sums can be kept for.
  void plan_sweeps() {
    plan_.method = CpuMethod::sweeps;
    plan_.step_depth = std::min<Int>(depth_, 256);
    keep_a(even_piece(columns_, cache_ / 2 / rows_, machine_.tile_columns));
    plan_.block_columns = plan_.step_columns;
    if (machine_.is_intel || is_from_memory()) plan_.b_elements_ahead = 512 / size_;
  }

  void plan_stream(bool may_stay) {
    plan_.method = CpuMethod::stream;
    if (!may_stay) plan_.b_form = CpuForm::lines;
    // More rows at a time are more streams than the prefetchers follow. Fewer load and store the sums more
    // often. A set of AMD's L1 cache has eight lines.
    const Int depth = rows_ <= 6 || (!machine_.is_intel && is_crowded(problem_[b])) ? 8 : 16;
    plan_.step_depth = even_piece(depth_, depth);
    const Int columns =
        may_stay ? std::min<Int>(cache_ / (rows_ + depth), 4096) : small_bytes / size_ / depth;
    keep_a(even_piece(columns_, columns, machine_.tile_columns));
    if (may_stay) plan_.block_columns = plan_.step_columns;
    plan_.b_elements_ahead = 512 / size_;
  }

  void plan_slices() {
    plan_.slices = slices_of(problem_.type);
    plan_.copies_a = true;
    plan_.b_form = CpuForm::panels;
    // The factor that passes is read in long runs, whichever way it lies. Against few lines, that is most of
    // the time.
    const bool keeps_a = rows_ < columns_ && rows_ <= 128;
    const bool runs_along = problem_[keeps_a ? b : a].runs_along_lines();
    const Int depth = (std::min(rows_, columns_) <= 64 ? 1024 : 512) / (plan_.slices == 1 ? 1 : 2);
    plan_.step_depth = even_piece(depth_, runs_along ? depth : 256, 32);
    const Int lines = runs_along ? 32 * std::clamp<Int>(256 / plan_.step_depth, 1, 4) : 256;
    if (keeps_a) {
      keep_a(runs_along ? std::max<Int>(lines, 64) : 512 / std::min(plan_.slices, 2));
    } else {
      keep_b(machine_.l2_bytes / 4 / plan_.slices, runs_along || columns_ <= 128 ? lines : 128);
    }
    plan_.rounds_in_kernel = may_round_in_kernel() && problem_[out].type == DType::bfloat16 &&
                             problem_[out].is_dense() && is_aligned(out) && !problem_.has_epilogue();
    plan_.buffers_out &= !plan_.rounds_in_kernel;
  }

  /// A small result gives threads too little to share, and a stream is fastest along whole rows.
  void split_depth() {
    // Slicing pays only in large blocks, so AMX shares the depth of larger results too.
    const double results = 1.0 * problem_.matrices() * rows_ * columns_;
    // Dot products that have enough lines to share are left whole, since short runs come slowly from memory.
    const bool is_small_result =
        plan_.is_dots() ? results <= 1024 && std::max(rows_, columns_) < 128 : results <= 256 * 256;
    if (problem_.matrices() > 8 || may_round_in_kernel() || (!is_small_result && plan_.slices == 0)) return;
    // Joining the sums is to take a small part of the time of making them, and a few MB.
    double least_depth = 512;
    if (rows_ <= 12 && !plan_.is_dots()) least_depth = 64;
    if (!is_small_result || (plan_.is_dots() && plan_.b_form == CpuForm::in_place)) least_depth = 2048;
    const double most =
        std::min({(plan_.cycles + plan_.bytes / 16) / 16384, depth_ / least_depth, 0x1.8p20 / results});
    plan_.splits = Int{1} << std::ilogb(std::clamp(most, 1.0, 16.0));
  }

  void group_matrices() {
    if (problem_.batch.empty() || plan_.method == CpuMethod::sweeps || plan_.slices > 0 || plan_.splits > 1)
      return;
    const Int fitting = 2 * small_bytes / size_ / (elements_of(a) + elements_of(b) + elements_of(out));
    if (fitting < 2 || depth_ > plan_.step_depth) return;
    plan_.step_matrices = std::min(fitting, problem_.batch[0].extent);
    plan_.block_rows = plan_.step_rows = rows_;
    plan_.block_columns = plan_.step_columns = columns_;
    if (plan_.b_form == CpuForm::panels) plan_.b_form = CpuForm::lines;
  }

  void choose_prefetches() {
    if (plan_.method == CpuMethod::stream || plan_.method == CpuMethod::sweeps) return;
    // A step uses each element of an array so many times. Too few leave nothing to hide the fetches behind.
    const auto pays = [&](Role role, Int lines, Int length, Int uses, bool stalls) {
      const Lines& whole = problem_[role];
      const Int run = (whole.runs_along_lines() ? length : lines) * size_of(whole.type);
      if (run < std::min<Int>(2048, std::abs(whole.as_stored().line_stride))) return true;
      // Kernels that read in place overlap with the hardware's fetches, but a copy does not, nor do stores
      // to rows that lie apart.
      return uses >= (plan_.method == CpuMethod::amx ? 128 / plan_.slices
                      : is_from_memory() || stalls   ? 7
                                                     : 96);
    };
    const Int rows = plan_.step_rows;
    const Int columns = plan_.step_columns;
    const Int depth = plan_.step_depth;
    plan_.prefetches_a = pays(a, rows, depth, columns, plan_.copies_a);
    // A block of b that fills the cache leaves no room for the next, and one that many bands use matters
    // little.
    plan_.prefetches_b = pays(b, columns, depth, rows, plan_.b_form != CpuForm::in_place) &&
                         depth * columns <= cache_ / 2 && 4 * rows >= plan_.block_rows;
    plan_.prefetches_out = plan_.splits == 1 && plan_.method != CpuMethod::amx &&
                           pays(out, rows, columns, depth, problem_.matrices() == 1);
  }

  const Problem& problem_;
  const CpuMachine& machine_;
  Int rows_, columns_, depth_;
  Int size_;   ///< Of a sum.
  Int cache_;  ///< How many of those may stay in the L2 cache.
  CpuPlan plan_;
};

bool can_use(CpuMethod method, const Problem& problem, const CpuMachine& machine) {
  if (method == CpuMethod::tiles) return true;
  if (method == CpuMethod::dots) return problem.depth() >= machine.lanes;
  const bool has_unit =
      method == CpuMethod::amx ? machine.has_amx : machine.has_pairs && problem.type == DType::bfloat16;
  return has_unit && problem.depth() > 0 && problem[a].type == problem.type &&
         problem[b].type == problem.type;
}

}  // namespace

bool is_scattered(const Lines& lines) { return std::abs(lines.element_stride) > 128 && !is_small(lines); }

CpuPlan choose_cpu_plan(const Problem& given, const CpuMachine& machine) {
  CpuPlan best{.cycles = std::numeric_limits<double>::infinity()};
  for (const bool transposes : {false, true}) {
    const Problem problem = transposes ? given.transposed() : given;
    for (const CpuMethod method : {CpuMethod::tiles, CpuMethod::dots, CpuMethod::amx, CpuMethod::pairs}) {
      if (!can_use(method, problem, machine)) continue;
      CpuPlan plan = Planner(problem, machine, method).plan();
      plan.transposes = transposes;
      if (plan.cycles < best.cycles) best = plan;
    }
  }
  return best;
}

std::string CpuPlan::describe() const {
  static constexpr const char* methods[] = {"register tiles", "streamed register tiles", "sweeps",
                                            "dot products",   "bfloat16 slices on AMX",  "pairs of bfloat16"};
  return text(methods[static_cast<int>(method)], transposes ? " of the transpose" : "", ", in steps of ",
              step_matrices > 1 ? text(step_matrices, " times ") : "", step_rows, " x ", step_columns, " x ",
              step_depth, copies_a ? ", copying a" : "", b_form != CpuForm::in_place ? ", copying b" : "",
              buffers_out ? ", buffering sums" : "",
              splits > 1 ? text(", joining ", splits, " partial sums") : "");
}

}  // namespace tilewave::matmul_plan
