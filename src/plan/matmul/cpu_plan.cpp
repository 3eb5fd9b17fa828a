#include "plan/matmul/cpu_plan.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "math/integers.hpp"

namespace tilewave::matmul_plan {
namespace {

/// Up to this many lines, a factor meets each element of the other too seldom to pay for copying that.
constexpr std::int64_t thin_lines = 32;
constexpr std::int64_t most_dot_rows = 4;
/// Two register tiles. For more, a stream of b is packed, since its rows may all compete for the same cache
/// sets.
constexpr std::int64_t most_direct_rows = 12;
/// What stays in the L1 cache is as fast to read in any layout.
constexpr std::int64_t small_bytes = 24 * 1024;

/// The size of the fewest equal pieces, of at most `most` and in multiples of `unit`, that cover `extent`.
std::int64_t even_piece(std::int64_t extent, std::int64_t most, std::int64_t unit) {
  extent = std::max<std::int64_t>(extent, 1);
  return round_up(ceil_div(extent, ceil_div(extent, most)), unit);
}

/// Leaves the wide factor of a skinny product where it can be read in place.
bool should_transpose(const Problem& problem, bool takes_dots) {
  const Role wide = problem.rows() > problem.columns() ? a : b;
  const std::int64_t thin = std::min(problem.rows(), problem.columns());
  if (takes_dots) return wide == a;
  if (thin > 2 * thin_lines || problem[wide].count < 4 * thin || problem.depth() < 32) return false;
  return problem[wide].runs_along_lines() != (wide == a);
}

}  // namespace

CpuPlan choose_cpu_plan(const Problem& given, const CpuMachine& machine) {
  const Lines& wide = given[given.rows() > given.columns() ? a : b];
  const bool takes_dots = std::min(given.rows(), given.columns()) <= most_dot_rows &&
                          wide.runs_along_lines() && given.depth() >= 4 * machine.lanes;
  CpuPlan plan{.transposes = should_transpose(given, takes_dots)};
  const Problem problem = plan.transposes ? given.transposed() : given;
  const DType type = working_float_of(problem.type);
  const std::int64_t size = size_of(type);
  const auto is_native = [&](Role role) {
    return problem[role].type == type && problem.alignment(role, problem[role]) >= size;
  };
  const auto bytes_of = [&](Role role) { return problem[role].count * problem[role].length * size; };
  const bool has_dense_rows = is_native(b) && problem[b].transposed().is_dense();
  const std::int64_t cache = machine.l2_bytes / 2 / size;

  plan.buffers_out = problem.has_epilogue() || !is_native(out) || !problem[out].is_dense();
  plan.copies_a = !is_native(a) || (!problem[a].is_dense() && (takes_dots || bytes_of(a) > small_bytes));
  std::int64_t most_depth = 0;
  std::int64_t most_columns = 0;
  if (takes_dots) {
    plan.method = CpuMethod::dots;
    plan.copies_b = !is_native(b) || !problem[b].is_dense();
    most_depth = 4096;
    most_columns =
        plan.copies_b ? std::max<std::int64_t>(cache / 8 / std::min(most_depth, problem.depth()), 1) : 4096;
  } else if (problem.rows() <= thin_lines && !problem[b].runs_along_lines() &&
             problem.columns() > 2 * machine.tile_columns && bytes_of(b) > machine.l2_bytes / 2) {
    plan.method = CpuMethod::stream;
    plan.copies_b = !has_dense_rows || problem.rows() > most_direct_rows;
    // More rows at a time are more streams than the prefetchers follow. Fewer load and store the sums more
    // often.
    most_depth = plan.copies_b ? 32 : 8;
    most_columns =
        std::min<std::int64_t>(cache / (plan.copies_b ? 4 : 1) / (problem.rows() + most_depth), 4096);
  } else {
    plan.copies_b = !has_dense_rows || (problem.rows() > thin_lines && bytes_of(b) > small_bytes);
    // Deeper blocks update the result less often, wider ones read a less often, and long sums lose accuracy.
    most_depth = std::clamp<std::int64_t>(cache / problem.columns(), 512, 1024);
    most_columns = cache / even_piece(problem.depth(), most_depth, 1);
    most_columns = std::min<std::int64_t>(most_columns, 4096);
  }
  const std::int64_t unit = takes_dots ? 3 : machine.tile_columns;
  plan.block_depth = even_piece(problem.depth(), most_depth, 1);
  plan.block_columns =
      even_piece(problem.columns(), std::max(most_columns / unit, std::int64_t{1}) * unit, unit);

  // A small result gives threads too little to share, and a stream is fastest along whole rows.
  const std::int64_t results = problem.matrices() * problem.rows() * problem.columns();
  if (results <= (plan.method == CpuMethod::dots ? 256 : 128 * 128)) {
    const double work = 1.0 * std::max<std::int64_t>(problem.rows(), 8) * problem.columns() * problem.depth();
    plan.splits = std::clamp<std::int64_t>(std::min(work / (1 << 22), problem.depth() / 256.0), 1, 32);
  }
  return plan;
}

std::string CpuPlan::describe() const {
  static constexpr const char* methods[] = {"register tiles", "streamed register tiles", "dot products"};
  return text(methods[static_cast<int>(method)], transposes ? " of the transpose" : "", ", in blocks ",
              block_depth, " deep and ", block_columns, " wide", copies_a ? ", copying a" : "",
              copies_b ? ", copying b" : "", buffers_out ? ", buffering sums" : "",
              splits > 1 ? text(", joining ", splits, " partial sums") : "");
}

}  // namespace tilewave::matmul_plan
