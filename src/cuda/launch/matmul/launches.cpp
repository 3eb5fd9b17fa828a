#include "cuda/launch/matmul/launches.hpp"

#include <algorithm>

#include "cuda/launch/matmul/kernel_source.hpp"

namespace tilewave::cuda {
namespace {

using namespace matmul_plan;
using matmul_kernel::Access;

static_assert(matmul_kernel::most_batch_axes == max_rank - 2);

/// Whether a factor is large, and no two tiles read the same part of it. A smaller one may well be in the
/// cache still when the next call needs it.
bool is_read_once(const MatmulPass& pass, Role role, const GpuDescription& gpu) {
  const Problem& problem = pass.problem;
  const Lines& lines = problem[role];
  const bool is_skinny =
      role == a ? problem.columns() <= pass.tiling.columns : problem.rows() <= pass.tiling.rows;
  return is_skinny && problem.distinct_matrices(role) == problem.matrices() &&
         1.0 * problem.matrices() * lines.count * lines.length * size_of(lines.type) > gpu.l2_bytes / 4.0;
}

constexpr std::int64_t narrow_limit = 1 << 30;

bool is_wide(const Problem& problem) {
  return std::ranges::any_of(std::array{out, a, b}, [&](Role role) {
    const Lines& lines = problem[role];
    return std::max({lines.count, lines.length, std::abs(lines.line_stride),
                     std::abs(lines.element_stride)}) > narrow_limit;
  });
}

/// Only what changes a kernel's code is kept, so that few kernels serve all layouts.
Access access_of(const MatmulPass& pass, Role role, const GpuDescription& gpu) {
  const Lines& lines = pass.problem[role];
  const MatmulTiling& tiling = pass.tiling;
  const Lines stored = role == out ? lines : lines.as_stored();
  const int size = size_of(lines.type);
  const int alignment = pass.problem.alignment(role, stored);
  Access access{.along_depth = role != out && lines.runs_along_lines(),
                .dense = stored.is_dense(),
                .alignment = std::min(alignment, size)};
  if (tiling.method == MatmulMethod::dots) {
    if (role != out) return {};
    const int run_bytes = std::min(16, tiling.columns * size);
    if (alignment >= run_bytes) access.alignment = run_bytes;
  } else if (tiling.method == MatmulMethod::fragments) {
    access.alignment = pass.problem.piece_bytes(role);
    // All the threads of a tile take part in writing it.
    if (role == out)
      access.alignment =
          std::min(access.alignment, size * tiling.rows * tiling.columns / (32 * tiling.across));
    access.whole = true;
    access.is_read_once = role != out && access.alignment == 16 && is_read_once(pass, role, gpu);
  } else if (role == out ? tiling.staged : tiling.uses_shared_tiles()) {
    access.alignment = role == out && alignment < 16 ? size : alignment;
    access.whole = role == out && stored.length * size % access.alignment == 0;
  } else if (alignment >= 2 * size && stored.length % 2 == 0) {
    access.alignment = 2 * size;
    access.whole = true;
  }
  return access;
}

matmul_kernel::SideAccess side_access_of(const Problem& problem, int side) {
  const Lines& lines = problem[side_role(side)];
  if (problem.is_number[side]) return {.type = lines.type, .is_number = true};
  const int size = size_of(lines.type);
  const int alignment = problem.alignment(side_role(side), lines);
  matmul_kernel::SideAccess access{.type = lines.type,
                                   .has_rows = lines.line_stride != 0,
                                   .has_columns = lines.element_stride != 0,
                                   .is_dense = lines.element_stride == size};
  while (access.is_dense && 2 * access.piece * size <= alignment && lines.length % (2 * access.piece) == 0)
    access.piece *= 2;
  access.alignment = std::min(alignment, access.piece * size);
  return access;
}

matmul_kernel::Side side_of(const Problem& problem, Role role) {
  matmul_kernel::Side side{.row_stride = problem[role].line_stride,
                           .column_stride = problem[role].element_stride};
  for (int axis = 0; axis < problem.batch.size(); ++axis)
    side.batch_strides[axis] = problem.batch[axis].strides[role];
  return side;
}

matmul_kernel::Schedule schedule_of(const MatmulPass& pass) {
  const MatmulTiling& tiling = pass.tiling;
  const auto rows = ceil_div<std::int64_t>(pass.problem.rows(), tiling.rows * tiling.cluster);
  const auto columns = ceil_div<std::int64_t>(pass.problem.columns(), tiling.columns);
  // The tiles in progress cover a few million results, and a square of those reads the least.
  const int band_height = tiling.uses_shared_tiles() ? 2048 : tiling.rows;
  const auto bands = ceil_div<std::int64_t>(rows, band_height / (tiling.rows * tiling.cluster));
  const auto band_rows = ceil_div(rows, bands);
  const auto last_band = (rows - 1) / band_rows;
  return {.count = static_cast<std::uint64_t>(rows * columns * pass.splits * pass.problem.matrices()),
          .split_depth = pass.split_depth,
          .last_band = static_cast<std::uint64_t>(last_band),
          .tiles = Divisor(rows * columns),
          .splits = Divisor(pass.splits),
          .band_tiles = Divisor(band_rows * columns),
          .band_rows = Divisor(band_rows),
          .last_band_rows = Divisor(rows - last_band * band_rows)};
}

matmul_kernel::Arguments arguments_of(const Problem& original, const MatmulPass& pass,
                                      const GpuDescription& gpu) {
  const Problem& problem = pass.problem;
  const auto factor_of = [&](const Problem& owner, Role role) {
    const Lines& lines = owner[role];
    return matmul_kernel::Factor{.line_stride = lines.line_stride,
                                 .depth_stride = lines.element_stride,
                                 .term_stride = role == b ? pass.term_stride : 0,
                                 .is_read_once = is_read_once(pass, role, gpu)};
  };
  matmul_kernel::Arguments arguments{
      .rows = problem.rows(),
      .columns = problem.columns(),
      .depth = problem.depth(),
      .a = factor_of(problem, a),
      .b = factor_of(problem, b),
      .out = {nullptr, problem[out].line_stride, problem[out].element_stride, pass.split_stride},
      .schedule = schedule_of(pass),
      .batch_rank = problem.batch.size(),
      .plain_b = factor_of(original, b)};
  for (int axis = 0; axis < arguments.batch_rank; ++axis) {
    const auto& [extent, strides] = problem.batch[axis];
    arguments.batch[axis] = {Divisor(extent), strides[a], strides[b], strides[out],
                             original.batch[axis].strides[b]};
  }
  return arguments;
}

/// Describes a factor's tensor map, and makes its strides in `arguments` count that map's matrices.
MatmulLaunch::Copies use_tensor_map(matmul_kernel::Arguments& arguments, const MatmulPass& pass, Role role) {
  const MatmulTiling& tiling = pass.tiling;
  const Lines stored = pass.problem[role].as_stored();
  const bool has_terms = role == b && packs_terms(tiling, pass.problem.type);
  const std::int64_t stride =
      has_terms ? stored.count * stored.line_stride : matrix_stride(pass.problem, role);
  (role == a ? arguments.a : arguments.b).batch_unit = stride;
  std::uint64_t matrices = 1;
  for (int axis = 0; axis < arguments.batch_rank; ++axis) {
    long long& step = role == a ? arguments.batch[axis].a : arguments.batch[axis].b;
    step /= stride;
    matrices += step * (arguments.batch[axis].extent.value() - 1);
  }
  if (has_terms) {
    arguments.b.term_stride /= stride;
    matrices *= float32_terms;
  }

  const bool along_depth = pass.problem[role].runs_along_lines();
  const int lines = role == a ? tiling.rows : tiling.b_lines();
  const int row_bytes = (along_depth ? tiling.depth : lines) * size_of(stored.type);
  int rows = along_depth ? lines : tiling.depth;
  const int sharers = role == b ? tiling.cluster : 1;
  // Filling rows with zeros is slower than fetching them. Stale ones only reach results that do not exist,
  // unless they call for a repair.
  if (along_depth && sharers == 1 && !tiling.has_terms(pass.problem.type))
    rows = static_cast<int>(std::min<std::int64_t>(rows, stored.count));
  arguments.stage_bytes += rows * row_bytes * (has_terms ? float32_terms : 1);
  return {{.element_bytes = size_of(stored.type),
           .matrices = matrices,
           .rows = static_cast<std::uint64_t>(stored.count),
           .columns = static_cast<std::uint64_t>(stored.length),
           .matrix_stride = static_cast<std::uint64_t>(stride),
           .row_stride = static_cast<std::uint64_t>(std::max<std::int64_t>(stored.line_stride, 16))},
          {.rows = rows / sharers, .panel_bytes = std::min(row_bytes & -row_bytes, 128)}};
}

}  // namespace

MatmulLaunch launch_of(const Problem& original, const MatmulPass& pass, const GpuDescription& gpu) {
  const MatmulTiling& tiling = pass.tiling;
  MatmulLaunch launch{.arguments = arguments_of(original, pass, gpu), .places = pass.places};
  const auto count = static_cast<std::int64_t>(launch.arguments.schedule.count);
  const matmul_kernel::Config config{
      .tiling = tiling,
      .type = pass.problem.type,
      .product_type = pass.problem.product_type(),
      .out_type = pass.problem[out].type,
      .a = access_of(pass, a, gpu),
      .b = access_of(pass, b, gpu),
      .out = access_of(pass, out, gpu),
      .splits = pass.splits > 1,
      .has_nested_batch = pass.problem.batch.size() > 1,
      .wide = count > narrow_limit || is_wide(original) || is_wide(pass.problem)};
  std::vector<matmul_kernel::SideAccess> accesses;
  for (int side = 0; side < pass.problem.side_count(); ++side) {
    accesses.push_back(side_access_of(pass.problem, side));
    launch.sides.push_back(side_of(pass.problem, side_role(side)));
  }
  launch.source = source_of(config, pass.joins, pass.problem.epilogue, accesses);

  const std::int64_t most_clusters =
      tiling.is_persistent ? gpu.multiprocessors * tiling.resident / tiling.cluster : narrow_limit;
  const std::int64_t clusters =
      std::min(ceil_div<std::int64_t>(count, tiling.tiles_per_block()), most_clusters);
  launch.shape = {clusters * tiling.cluster, tiling.threads, tiling.shared_bytes(config.type)};
  if (tiling.method == MatmulMethod::warpgroups) {
    launch.a_copies = use_tensor_map(launch.arguments, pass, a);
    launch.b_copies = use_tensor_map(launch.arguments, pass, b);
  }
  return launch;
}

PackLaunch pack_launch_of(const Problem& original, const MatmulPass& pass) {
  PackLaunch launch{.places = pass.places};
  matmul_kernel::PackConfig configs[3];
  std::int64_t blocks[3] = {};
  for (const Role role : {a, b}) {
    if (!pass.places[role]) continue;
    const Lines source = original[role].as_stored();
    const std::int64_t line_chunks = pass.problem[role].as_stored().line_stride / 16;
    const std::int64_t chunks = line_chunks * source.count * original.distinct_matrices(role);
    matmul_kernel::PackJob& job = role == a ? launch.arguments.a : launch.arguments.b;
    job = {.line_length = source.length,
           .element_stride = source.element_stride,
           .chunks = static_cast<std::uint64_t>(chunks),
           .line_chunks = Divisor(line_chunks),
           .rank = 1,
           .axes = {{Divisor(source.count), source.line_stride}}};
    for (const MatrixAxis& axis : original.batch) {
      if (axis.strides[role] != 0) job.axes[job.rank++] = {Divisor(axis.extent), axis.strides[role]};
    }
    configs[role] = {.active = true,
                     .from = source.type,
                     .to = original.type,
                     .alignment = std::min(original.alignment(role, source), size_of(source.type)),
                     .dense = source.is_dense(),
                     .splits = role == b && packs_terms(pass.tiling, original.type),
                     .wide = chunks > narrow_limit};
    blocks[role] =
        ceil_div<std::int64_t>(chunks, matmul_kernel::pack_threads * matmul_kernel::pack_chunks_per_thread);
  }
  launch.arguments.a_blocks = blocks[a];
  launch.source = source_of(configs[a], configs[b]);
  launch.shape = {blocks[a] + blocks[b], matmul_kernel::pack_threads};
  return launch;
}

}  // namespace tilewave::cuda
