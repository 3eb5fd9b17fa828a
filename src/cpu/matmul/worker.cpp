#include "cpu/matmul/worker.hpp"

#include <algorithm>
#include <memory>

#include "core/workspace.hpp"
#include "cpu/cache_lines.hpp"
#include "cpu/matmul/products.hpp"
#include "math/integers.hpp"
#include "tilewave/view.hpp"

namespace tilewave::cpu::matmul {
namespace {

using namespace matmul_plan;

enum class Use : std::uint8_t { a, b, sums, rounding };

/// The calling thread's own memory, valid until it asks for more for the same use.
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

/// Short rows run on into each other, so that one loop can cast them all.
template <class T>
std::int64_t pitch_for(std::int64_t columns) {
  constexpr std::int64_t size = sizeof(T);
  return columns <= widest_pack ? columns : odd_lines(columns * size) / size;
}

/// The part of an array that a block touches in its first matrix, with a row for each line.
struct Part {
  Strided elements;
  std::int64_t length;
  std::int64_t lines;
  std::int64_t next_matrix;
};

Part part_of(const Problem& problem, const Block& block, Role role) {
  const std::byte* data = role == a ? block.matrices.a : role == b ? block.matrices.b : block.matrices.out;
  const Range lines = role == b ? block.columns : block.rows;
  const Range along = role == out ? block.columns : block.depth;
  const Strided whole{const_cast<std::byte*>(data), problem[role].element_stride, problem[role].line_stride};
  return {whole.from(along.first, lines.first), along.count, lines.count,
          block.count > 1 ? problem.batch[0].strides[role] : 0};
}

Part transposed(Part part) {
  return {cpu::transposed(part.elements), part.lines, part.length, part.next_matrix};
}

/// Calls `copy(dense, elements, columns, rows)` for each matrix, or once if they are one tall matrix.
template <class Copy>
void for_each_matrix(Strided dense, Part part, std::int64_t count, const Copy& copy) {
  if (part.next_matrix == part.lines * part.elements.row_stride) part.lines *= std::exchange(count, 1);
  for (; count > 0; --count, dense = dense.from(0, part.lines), part.elements.data += part.next_matrix)
    copy(dense, part.elements, part.length, part.lines);
}

/// A factor as T, with strides that count elements.
template <class T>
struct Factor {
  const T* data;
  std::int64_t step, pitch, next_matrix;

  static Factor in_place(const Part& part, std::int64_t size = sizeof(T)) {
    return {reinterpret_cast<const T*>(part.elements.data), part.elements.column_stride / size,
            part.elements.row_stride / size, part.next_matrix / size};
  }

  static Factor copied(const Part& part, std::int64_t count, const FactorReader& read, Use use) {
    if (part.next_matrix == 0) count = 1;
    const std::int64_t pitch = pitch_for<T>(part.length);
    const T* copy = scratch<T>(use, count * part.lines * pitch);
    for_each_matrix(strided(copy, 1, pitch), part, count, read);
    return {copy, 1, pitch, count > 1 ? part.lines * pitch : 0};
  }
};

/// A short rest joins the last piece, because dot products need a whole vector.
Range next_piece(Range whole, std::int64_t done, std::int64_t size, std::int64_t slack = 0) {
  const std::int64_t left = whole.count - done;
  return {whole.first + done, left <= size + slack ? left : size};
}

}  // namespace

FactorReader::FactorReader(DType stored, DType common)
    : widen_(size_of(common) == 2 ? common : stored, working_float_of(common)) {
  if (size_of(common) == 2 && stored != common) round_.emplace(stored, common);
}

void FactorReader::operator()(Strided target, Strided source, std::int64_t columns, std::int64_t rows) const {
  if (!round_) return widen_(target, source, columns, rows);
  const Strided rounded = strided(scratch<std::uint16_t>(Use::rounding, columns * rows), 1, columns);
  (*round_)(rounded, source, columns, rows);
  widen_(target, rounded, columns, rows);
}

void Findings::add(Role role, Magnitudes found) {
  std::atomic<Magnitudes>& all = role == a ? a_ : b_;
  for (Magnitudes known = all; found.least < known.least || found.largest > known.largest;) {
    if (all.compare_exchange_weak(known, known.joined(found))) return;
  }
}

template <class T>
Job<T>::Job(const Problem& given, const CpuMachine& machine)
    : plan(choose_cpu_plan(given, machine)),
      problem(plan.transposes ? given.transposed() : given),
      kernels(find_microkernels<T>(plan.b_form == CpuForm::in_place ? problem[b].type : dtype_of<T>())),
      read_a(problem[a].type, problem.type),
      read_b(problem[b].type, problem.type),
      write(dtype_of<T>(), problem[out].type),
      slicer(problem.type, std::max(plan.slices, 1)) {
  if (problem.has_epilogue()) epilogue.emplace(problem);
}

template <class T>
void Worker<T>::compute(const Block& block) {
  const CpuPlan& plan = job_.plan;
  if (plan.rounds_in_kernel) return cut({block, nullptr, 0, 0, false, false}, false);
  if (!plan.buffers_out) {
    const auto result = Factor<T>::in_place(part_of(job_.problem, block, out));
    return cut({block, const_cast<T*>(result.data), result.pitch, result.next_matrix, false, false}, true);
  }
  // Sums that one step completes need room for that step only. No block may move it, as a step is pending.
  const bool keeps_sums = job_.problem.depth() > plan.step_depth;
  const std::int64_t rows = keeps_sums ? plan.block_rows : plan.step_rows;
  const std::int64_t columns = keeps_sums ? plan.block_columns : plan.step_columns;
  const std::int64_t pitch = plan.step_matrices > 1 ? block.columns.count : pitch_for<T>(columns);
  T* sums = scratch<T>(Use::sums, plan.step_matrices * rows * pitch_for<T>(columns));
  cut({block, sums, pitch, block.rows.count * pitch, false, true}, keeps_sums);
}

template <class T>
void Worker<T>::sum(const Block& block, T* sums, std::int64_t pitch) {
  cut({block, sums, pitch, 0, false, false}, true);
}

/// One factor has a single piece in each slab of the depth, which stays in the cache while the other's pass.
template <class T>
void Worker<T>::cut(Step whole, bool keeps_sums) {
  const CpuPlan& plan = job_.plan;
  std::int64_t done = 0;
  do {
    const Range slab =
        next_piece(whole.depth, done, plan.step_depth, plan.is_dots() ? job_.kernels.lanes : 0);
    for (std::int64_t row = 0; row < whole.rows.count; row += plan.step_rows) {
      for (std::int64_t column = 0; column < whole.columns.count; column += plan.step_columns) {
        Step& next = steps_[pending_ == steps_ ? 1 : 0];
        next = whole;
        next.rows = next_piece(whole.rows, row, plan.step_rows);
        next.columns = next_piece(whole.columns, column, plan.step_columns);
        next.depth = slab;
        if (keeps_sums) next.sums += row * whole.pitch + column;
        next.adds = done > 0;
        next.stores &= done + slab.count == whole.depth.count;
        next.changes_a = column == 0;
        next.changes_b = row == 0 || whole.columns.count > plan.step_columns;
        if (pending_ != nullptr) {
          if (prefetches_) look_ahead(*pending_, next);
          run(*pending_);
        }
        pending_ = &next;
      }
    }
    done += slab.count;
  } while (done < whole.depth.count);
}

template <class T>
void Worker<T>::flush() {
  lookahead_.clear();
  if (pending_ != nullptr) run(*std::exchange(pending_, nullptr));
}

template <class T>
void Worker<T>::look_ahead(const Step& step, const Step& next) {
  const CpuPlan& plan = job_.plan;
  lookahead_.clear();
  if (step.stores && plan.prefetches_out) fetch(step, out);
  if (next.changes_a && plan.prefetches_a) fetch(next, a);
  if (next.changes_b && plan.prefetches_b) fetch(next, b);
  if (plan.prefetches_out && !plan.buffers_out && (!next.adds || plan.block_rows > plan.step_rows))
    fetch(next, out);
  const std::int64_t work = step.count * step.rows.count * step.columns.count * step.depth.count;
  lookahead_.spread_over(work - work / 8);
}

template <class T>
void Worker<T>::fetch(const Block& block, Role role) {
  Part part = part_of(job_.problem, block, role);
  const std::int64_t size = size_of(job_.problem[role].type);
  std::int64_t count = part.next_matrix == 0 ? 1 : block.count;
  if (part.next_matrix == part.lines * part.length * size) {
    // Matrices without gaps are one run.
    part = {{part.elements.data, size, 0}, part.lines * part.length * std::exchange(count, 1), 1};
  }
  for (; count > 0; --count, part.elements.data += part.next_matrix)
    lookahead_.add(part.elements, size, part.length, part.lines);
}

template <class T>
void Worker<T>::set_a(const Step& step) {
  const Part part = part_of(job_.problem, step, a);
  const auto factor = job_.plan.copies_a ? Factor<T>::copied(part, step.count, job_.read_a, Use::a)
                                         : Factor<T>::in_place(part);
  product_.a = factor.data;
  product_.a_row = factor.pitch;
  product_.a_step = factor.step;
  product_.next_a = factor.next_matrix;
}

template <class T>
void Worker<T>::set_b(const Step& step) {
  const CpuPlan& plan = job_.plan;
  Part part = part_of(job_.problem, step, b);
  if (!plan.is_dots()) part = transposed(part);
  Factor<T> factor = job_.kernels.b_size == 2 ? Factor<T>::in_place(part, 2) : Factor<T>::in_place(part);
  if (plan.b_form == CpuForm::lines) {
    factor = Factor<T>::copied(part, step.count, job_.read_b, Use::b);
  } else if (plan.b_form == CpuForm::panels) {
    const std::int64_t width = job_.kernels.tile_columns;
    T* panels = scratch<T>(Use::b, part.lines * round_up(part.length, width));
    if (plan.has_native_b && factor.step == 1) {
      job_.kernels.pack_panels(panels, factor.data, factor.pitch, part.lines, part.length);
    } else {
      for (std::int64_t column = 0; column < part.length; column += width) {
        job_.read_b(strided(panels + column * part.lines, 1, width), part.elements.from(column, 0),
                    std::min(width, part.length - column), part.lines);
      }
    }
    factor = {panels, 1, width, 0};
    panel_stride_ = part.lines * width;
  }
  product_.b = factor.data;
  product_.b_stride = factor.pitch;
  product_.next_b = factor.next_matrix;
  product_.b_ahead = plan.b_lines_ahead * factor.pitch + plan.b_elements_ahead;
}

template <class T>
void Worker<T>::multiply_vectors(const Step& step) {
  if (step.changes_a) set_a(step);
  if (step.changes_b) set_b(step);
  product_.c = step.sums;
  product_.c_row = step.pitch;
  product_.next_c = step.next_sums;
  product_.depth = step.depth.count;
  product_.adds = step.adds;
  product_.count = step.count;
  if (job_.plan.is_dots() && job_.problem.rows() * job_.problem.columns() == 1) {
    job_.kernels.single_dots(product_);
  } else if (job_.plan.is_dots()) {
    multiply_by_dots(job_.kernels, product_, step.rows.count, step.columns.count);
  } else if (job_.plan.method == CpuMethod::sweeps) {
    multiply_by_sweeps(job_.kernels, product_, step.rows.count, step.columns.count);
  } else {
    multiply_by_tiles(job_.kernels, product_, step.rows.count, step.columns.count, panel_stride_);
  }
}

template <class T>
void Worker<T>::multiply_slices(const Step& step) {
  const Slicer& slicer = job_.slicer;
  const std::int64_t depth = step.depth.count;
  if (step.changes_a) {
    a_slices_ = scratch<Slice>(Use::a, slicer.room_for(step.rows.count, depth));
    findings_.add(a,
                  slicer.cut_a(a_slices_, part_of(job_.problem, step, a).elements, depth, step.rows.count));
  }
  if (step.changes_b) {
    b_slices_ = scratch<Slice>(Use::b, slicer.room_for(step.columns.count, depth));
    findings_.add(
        b, slicer.cut_b(b_slices_, part_of(job_.problem, step, b).elements, depth, step.columns.count));
  }
  if constexpr (std::is_same_v<T, float>) {
    SlicedProduct product{a_slices_,          b_slices_, step.sums,        step.pitch, step.rows.count,
                          step.columns.count, depth,     job_.plan.slices, step.adds,  &lookahead_};
    if (job_.plan.rounds_in_kernel) {
      const Strided result = part_of(job_.problem, step, out).elements;
      product.rounded = reinterpret_cast<std::uint16_t*>(result.data);
      product.c_row = result.row_stride / 2;
    }
    job_.multiply_slices(product);
  }
}

template <class T>
void Worker<T>::run(const Step& step) {
  if (job_.plan.slices == 0) {
    multiply_vectors(step);
  } else if (findings_.are_fine()) {
    multiply_slices(step);
  } else {
    return;
  }
  if (step.stores) store(step, step.sums, step.pitch);
}

template <class T>
void Worker<T>::store(const Block& block, T* sums, std::int64_t pitch) const {
  const Strided dense = strided(sums, 1, pitch);
  if (job_.epilogue) {
    return block.count > 1 ? job_.epilogue->finish_series(block.matrices, block.count, dense.data)
                           : job_.epilogue->finish(block.matrices, block.rows, block.columns, dense);
  }
  for_each_matrix(dense, part_of(job_.problem, block, out), block.count,
                  [&](Strided source, Strided target, std::int64_t columns, std::int64_t rows) {
                    job_.write(target, source, columns, rows);
                  });
}

template struct Job<float>;
template struct Job<double>;
template class Worker<float>;
template class Worker<double>;

}  // namespace tilewave::cpu::matmul
