#include "cpu/matmul/block.hpp"

#include <algorithm>
#include <memory>

#include "core/workspace.hpp"
#include "math/integers.hpp"
#include "tilewave/view.hpp"

namespace tilewave::cpu::matmul {
namespace {

using namespace matmul_plan;

/// Of a copied block of a. More share the cache lines of a transposed a better, and push b out of the cache.
constexpr std::int64_t copied_rows = 8 * tile_rows;

enum class Use : std::uint8_t { a, b, sums, conversion, rounding };

/// The calling thread's own memory, valid until it asks again for the same use.
template <class T>
T* scratch(Use use, std::int64_t count) {
  struct Memory {
    std::unique_ptr<Workspace> block;
    std::int64_t count = -1;
  };
  thread_local Memory all[static_cast<int>(Use::rounding) + 1];
  Memory& memory = all[static_cast<int>(use)];
  if (memory.count < count)
    memory = {std::make_unique<Workspace>(count * sizeof(T), Device::cpu(), Context{}, host_allocator()),
              count};
  return reinterpret_cast<T*>(memory.block->data());
}

/// Whole cache lines, and an odd number of them, so that the rows fall in different sets of a cache.
template <class T>
std::int64_t pitch_for(std::int64_t columns) {
  constexpr std::int64_t line = 64 / sizeof(T);
  return (ceil_div(columns, line) | 1) * line;
}

template <class T>
Strided strided(const T* data, std::int64_t column_stride, std::int64_t row_stride) {
  constexpr std::int64_t size = sizeof(T);
  return {reinterpret_cast<std::byte*>(const_cast<T*>(data)), column_stride * size, row_stride * size};
}

/// The rows of the next tile. The last two share theirs evenly, as a tile of few rows waits for its own sums.
int next_tile_rows(std::int64_t left, int most) {
  return static_cast<int>(left <= most ? left : left < 2 * most ? (left + 1) / 2 : most);
}

}  // namespace

FactorConverter::FactorConverter(DType stored, DType common)
    : widen_(size_of(common) == 2 ? common : stored, working_float_of(common)) {
  if (size_of(common) == 2 && stored != common) round_.emplace(stored, common);
}

void FactorConverter::operator()(const std::byte* source, std::int64_t stride, void* target,
                                 std::int64_t count) const {
  if (!round_) return widen_(source, stride, target, count);
  auto* rounded = scratch<std::byte>(Use::rounding, 2 * count);
  (*round_)(source, stride, rounded, count);
  widen_(rounded, 2, target, count);
}

template <class T>
BlockProduct<T>::BlockProduct(const Problem& problem, const CpuPlan& plan, const Microkernels<T>& kernels)
    : problem_(problem),
      plan_(plan),
      kernels_(kernels),
      convert_a_(problem[a].type, problem.type),
      convert_b_(problem[b].type, problem.type),
      convert_out_(dtype_of<T>(), problem[out].type),
      move_(find_move(sizeof(T))),
      move_out_(find_move(size_of(problem[out].type))) {
  if (problem.has_epilogue()) epilogue_.emplace(problem_);
}

template <class T>
void BlockProduct<T>::compute(const Matrices& matrices, Range rows, Range columns) const {
  const Range depth{0, problem_.depth()};
  if (plan_.buffers_out) {
    const std::int64_t pitch = pitch_for<T>(columns.count);
    T* sums = scratch<T>(Use::sums, rows.count * pitch);
    sum_bands(matrices, rows, columns, depth, sums, pitch, false,
              [&](Range band, T* complete) { store(matrices, band, columns, complete, pitch); });
  } else {
    const std::int64_t pitch = problem_[out].line_stride / std::int64_t{sizeof(T)};
    sum(matrices, rows, columns, depth,
        reinterpret_cast<T*>(matrices.out) + rows.first * pitch + columns.first, pitch);
  }
}

template <class T>
void BlockProduct<T>::sum(const Matrices& matrices, Range rows, Range columns, Range depth, T* sums,
                          std::int64_t pitch) const {
  sum_bands(matrices, rows, columns, depth, sums, pitch, true, [](Range /*band*/, T* /*complete*/) {});
}

template <class T>
template <class Finish>
void BlockProduct<T>::sum_bands(const Matrices& matrices, Range rows, Range columns, Range depth, T* sums,
                                std::int64_t pitch, bool keeps_sums, const Finish& finish) const {
  if (depth.count == 0) {
    for (std::int64_t row = 0; row < rows.count; ++row) std::fill_n(sums + row * pitch, columns.count, 0);
    finish(rows, sums);
  }
  const std::int64_t block_rows = plan_.copies_a || !keeps_sums ? copied_rows : rows.count;
  for (std::int64_t done = 0; done < depth.count;) {
    // A short rest joins the last block, because dot products need a whole vector.
    const std::int64_t left = depth.count - done;
    const Range slab{depth.first + done,
                     left < plan_.block_depth + plan_.block_depth / 8 ? left : plan_.block_depth};
    TileSeries<T> series{.c_row = pitch, .depth = slab.count, .adds = done > 0};
    set_b(series, matrices.b, columns, slab);
    for (std::int64_t row = 0; row < rows.count; row += block_rows) {
      const Range band{rows.first + row, std::min(block_rows, rows.count - row)};
      set_a(series, matrices.a, band, slab);
      series.c = keeps_sums || slab.count < depth.count ? sums + row * pitch : sums;
      multiply(series, band.count, columns.count);
      if (slab.count == left) finish(band, series.c);
    }
    done += slab.count;
  }
}

template <class T>
void BlockProduct<T>::store(const Matrices& matrices, Range rows, Range columns, T* sums,
                            std::int64_t pitch) const {
  if (epilogue_) return epilogue_->finish(matrices, rows, columns, strided(sums, 1, pitch));
  const Lines& lines = problem_[out];
  Strided target{matrices.out + rows.first * lines.line_stride + columns.first * lines.element_stride,
                 lines.element_stride, lines.line_stride};
  Strided source = strided(sums, 1, pitch);
  if (lines.type != dtype_of<T>()) {
    const bool is_direct = lines.is_dense();
    const std::int64_t size = size_of(lines.type);
    const Strided rounded =
        is_direct ? target
                  : Strided{scratch<std::byte>(Use::conversion, rows.count * columns.count * size), size,
                            columns.count * size};
    for (std::int64_t row = 0; row < rows.count; ++row)
      convert_out_(source.data + row * source.row_stride, sizeof(T), rounded.data + row * rounded.row_stride,
                   columns.count);
    if (is_direct) return;
    source = rounded;
  }
  if (!lines.runs_along_lines()) {
    std::swap(target.column_stride, target.row_stride);
    std::swap(source.column_stride, source.row_stride);
    std::swap(rows, columns);
  }
  move_out_(target, source, columns.count, rows.count);
}

template <class T>
void BlockProduct<T>::compute_series(const Matrices& matrices, std::int64_t count) const {
  constexpr std::int64_t size = sizeof(T);
  if (!epilogue_) {
    return sum_series(matrices, count, reinterpret_cast<T*>(matrices.out), problem_[out].line_stride / size,
                      problem_.batch[0].strides[out] / size);
  }
  const std::int64_t results = problem_.rows() * problem_.columns();
  T* sums = scratch<T>(Use::sums, count * results);
  sum_series(matrices, count, sums, problem_.columns(), results);
  epilogue_->finish_series(matrices, count, reinterpret_cast<std::byte*>(sums));
}

template <class T>
void BlockProduct<T>::sum_series(const Matrices& matrices, std::int64_t count, T* sums, std::int64_t pitch,
                                 std::int64_t matrix_pitch) const {
  constexpr std::int64_t size = sizeof(T);
  const auto& strides = problem_.batch[0].strides;
  const std::int64_t a_row = problem_[a].line_stride / size;
  TileSeries<T> series{.a_row = a_row,
                       .a_step = problem_[a].element_stride / size,
                       .b_stride = problem_[b].element_stride / size,
                       .c_row = pitch,
                       .depth = problem_.depth(),
                       .count = count,
                       .next_a = strides[a] / size,
                       .next_b = strides[b] / size,
                       .next_c = matrix_pitch,
                       .b_ahead = std::max<std::int64_t>(count, 2) * strides[b] / size};
  for (std::int64_t row = 0, rows = 0; row < problem_.rows(); row += rows) {
    rows = next_tile_rows(problem_.rows() - row, tile_rows);
    for (std::int64_t column = 0; column < problem_.columns(); column += kernels_.tile_columns) {
      series.a = reinterpret_cast<const T*>(matrices.a) + row * a_row;
      series.b = reinterpret_cast<const T*>(matrices.b) + column;
      series.c = sums + row * pitch + column;
      series.columns =
          static_cast<int>(std::min<std::int64_t>(kernels_.tile_columns, problem_.columns() - column));
      kernels_.tiles[rows - 1][series.columns - 1](series);
    }
  }
}

/// A block of lines as T, in place if they are that already. With a `buffer`, the lines are made dense there.
template <class T>
auto BlockProduct<T>::read(const std::byte* data, const Lines& lines, const FactorConverter& convert,
                           Range outer, Range inner, T* buffer) const -> Block {
  constexpr std::int64_t size = sizeof(T);
  const std::byte* first = data + outer.first * lines.line_stride + inner.first * lines.element_stride;
  const bool is_aligned =
      (reinterpret_cast<std::uintptr_t>(first) | lines.line_stride | lines.element_stride) % size == 0;
  Block block{reinterpret_cast<const T*>(first), lines.line_stride / size, lines.element_stride / size};
  if (lines.type != dtype_of<T>() || !is_aligned) {
    const Lines stored = lines.as_stored();
    const bool along = lines.runs_along_lines();
    const auto [count, length] =
        along ? std::pair(outer.count, inner.count) : std::pair(inner.count, outer.count);
    const std::int64_t pitch = pitch_for<T>(length);
    T* target = along && buffer != nullptr ? buffer : scratch<T>(Use::conversion, count * pitch);
    for (std::int64_t line = 0; line < count; ++line)
      convert(first + line * stored.line_stride, stored.element_stride, target + line * pitch, length);
    block = along ? Block{target, pitch, 1} : Block{target, 1, pitch};
  }
  if (buffer == nullptr || block.data == buffer) return block;
  const std::int64_t pitch = pitch_for<T>(inner.count);
  move_(strided(buffer, 1, pitch), strided(block.data, block.step, block.stride), inner.count, outer.count);
  return {buffer, pitch};
}

template <class T>
void BlockProduct<T>::set_a(TileSeries<T>& series, const std::byte* data, Range rows, Range depth) const {
  T* buffer = plan_.copies_a ? scratch<T>(Use::a, rows.count * pitch_for<T>(depth.count)) : nullptr;
  const Block block = read(data, problem_[a], convert_a_, rows, depth, buffer);
  series.a = block.data;
  series.a_row = block.stride;
  series.a_step = block.step;
}

template <class T>
void BlockProduct<T>::set_b(TileSeries<T>& series, const std::byte* data, Range columns, Range depth) const {
  if (plan_.method == CpuMethod::dots) {
    T* buffer = plan_.copies_b ? scratch<T>(Use::b, columns.count * pitch_for<T>(depth.count)) : nullptr;
    const Block block = read(data, problem_[b], convert_b_, columns, depth, buffer);
    series.b = block.data;
    series.b_stride = block.stride;
    series.next_b = dot_columns * block.stride;
    series.b_ahead = depth.count * sizeof(T) <= 2048 ? series.next_b : 512 / sizeof(T);
    return;
  }

  const std::int64_t width = kernels_.tile_columns;
  const bool streams = plan_.method == CpuMethod::stream;
  const Block block = read(data, problem_[b].transposed(), convert_b_, depth, columns, nullptr);
  if (streams && plan_.copies_b)
    series.upcoming = {block.data + depth.count * block.stride, block.stride, depth.count, width, width};
  series.b = block.data;
  series.b_stride = block.stride;
  series.next_b = width;
  if (plan_.copies_b) {
    T* panels = scratch<T>(Use::b, depth.count * round_up(columns.count, width));
    if (block.step == 1) kernels_.pack_panels(panels, block.data, block.stride, depth.count, columns.count);
    for (std::int64_t column = 0; column < columns.count && block.step != 1; column += width) {
      move_(strided(panels + column * depth.count, 1, width),
            strided(block.data + column * block.step, block.step, block.stride),
            std::min(width, columns.count - column), depth.count);
    }
    series.b = panels;
    series.b_stride = width;
    series.next_b = depth.count * width;
  }
  series.b_ahead = streams && !plan_.copies_b ? 0 : 8 * series.b_stride;
}

/// With one tile in each row, a series that runs down the rows saves a call for each. Returns the rows that
/// are done, and moves `series` past them.
template <class T>
std::int64_t BlockProduct<T>::multiply_down(TileSeries<T>& series, std::int64_t rows,
                                            std::int64_t columns) const {
  if (rows < 3 * tile_rows) return 0;
  TileSeries<T> down = series;
  down.columns = static_cast<int>(columns);
  down.count = rows / tile_rows - 1;
  down.next_a = tile_rows * series.a_row;
  down.next_b = 0;
  down.next_c = tile_rows * series.c_row;
  // Long rows are left to the hardware's prefetchers, since asking for so many lines at once would stall.
  if (series.depth <= 128 && series.a_step == 1)
    down.upcoming = {series.a + 4 * down.next_a, series.a_row, tile_rows, series.depth, down.next_a};
  kernels_.tiles[tile_rows - 1][columns - 1](down);
  series.a += down.count * down.next_a;
  series.c += down.count * down.next_c;
  return down.count * tile_rows;
}

/// Seven or eight rows read b once in a tall tile, but twice in two others. Returns the columns that are
/// done, and moves `series` past them.
template <class T>
std::int64_t BlockProduct<T>::multiply_tall(TileSeries<T>& series, std::int64_t rows,
                                            std::int64_t columns) const {
  const int width = kernels_.tall_columns;
  if (width == 0 || rows <= tile_rows || rows > tile_rows + 2 || columns < 2 * width) return 0;
  TileSeries<T> tall = series;
  tall.next_b = tall.next_c = tall.columns = width;
  tall.count = columns / width;
  kernels_.tall_tiles[rows - tile_rows - 1](tall);
  series.b += tall.count * width;
  series.c += tall.count * width;
  return tall.count * width;
}

template <class T>
void BlockProduct<T>::multiply(TileSeries<T> series, std::int64_t rows, std::int64_t columns) const {
  const bool dots = plan_.method == CpuMethod::dots;
  const int width = dots ? dot_columns : kernels_.tile_columns;
  if (!dots && columns <= width) rows -= multiply_down(series, rows, columns);
  if (!dots && !plan_.copies_b) columns -= multiply_tall(series, rows, columns);
  series.columns = width;
  series.count = columns / width;
  series.next_c = width;
  const auto rest_columns = static_cast<int>(columns - series.count * width);
  const bool is_large = plan_.method == CpuMethod::tiles && plan_.copies_b && series.count > 3;
  series.prefetches_c = is_large;
  series.upcoming.rows = ceil_div(series.upcoming.rows, ceil_div<std::int64_t>(rows, tile_rows));

  for (int height = 0; rows > 0;
       rows -= height, series.a += height * series.a_row, series.c += height * series.c_row) {
    height = next_tile_rows(rows, dots ? dot_rows : tile_rows);
    const auto* kernels = dots ? kernels_.dots[height - 1] : kernels_.tiles[height - 1];
    if (is_large) {
      const std::int64_t share = ceil_div(series.depth, series.count);
      series.upcoming = {series.a + height * series.a_row, series.a_row, tile_rows, share, share};
    }
    if (series.count > 0) kernels[width - 1](series);
    series.upcoming.first += series.upcoming.rows * series.upcoming.stride;
    if (rest_columns == 0) continue;
    TileSeries<T> rest = series;
    rest.b += series.count * series.next_b;
    rest.c += series.count * width;
    rest.columns = rest_columns;
    rest.count = 1;
    rest.upcoming = {};
    kernels[rest_columns - 1](rest);
  }
}

template class BlockProduct<float>;
template class BlockProduct<double>;

}  // namespace tilewave::cpu::matmul
