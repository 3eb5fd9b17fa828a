#include "cpu/fft/interleaved_steps.hpp"

#include <functional>
#include <numeric>

#include "plan/fft/cpu_interleaved.hpp"

namespace tilewave::cpu::fft {
namespace {

template <class T>
constexpr std::ptrdiff_t point_bytes = 2 * sizeof(T);

}  // namespace

template <class T>
InterleavedSteps<T>::InterleavedSteps(const FftProblem& slice, const CpuFftPlan& plan,
                                      const Kernels<T>& kernels)
    : problem_(slice),
      kernels_(kernels.interleaved),
      radices_(plan.transform.radices),
      length_(plan.transform.length),
      side_(kernels.lanes / 2),
      sign_(slice.is_inverse() ? -1 : 1),
      along_rows_(runs_along_rows(slice)),
      items_(slice.batch) {
  if (!items_.empty() && (!along_rows_ || radices_.size() <= 1)) {
    run_ = {items_[0].extent, {items_[0].strides[fft_in]}, {items_[0].strides[fft_out]}};
    items_ = {slice.batch.begin() + 1, slice.batch.end()};
  }
  if (along_rows_ && radices_.size() <= 1) {
    radices_.empty() ? add_sums() : add_row_stage();
    return;
  }
  if (plan.packing == Packing::pairs && radices_.size() == 1 && length_ <= longest_real_column_stage) {
    add({.kernel = kernels_.real_column_stage[length_][slice.is_inverse() ? 1 : 0],
         .in_leg = slice.input_stride,
         .out_leg = slice.output_stride,
         .inner = {run_.count}},
        callers(fft_in), callers(fft_out));
    return;
  }
  const Array points = add_way_in(plan.packing);
  const bool ends_in_output =
      !slice.is_real() || (along_rows_ && plan.packing == Packing::pairs && slice.is_inverse());
  const Array bins = ends_in_output ? callers(fft_out) : scratch_points();
  if (along_rows_) {
    add_rows(points, bins);
  } else {
    const bool needs_work = radices_.size() > 1 && points.start.buffer != Buffer::scratch;
    add_columns(
        points,
        needs_work ? scratch(length_, round_up<std::int64_t>(run_.count, side_) * point_bytes<T>) : points,
        bins, run_.count, radices_);
  }
  if (!ends_in_output) add_way_out(bins, plan.packing);
}

template <class T>
auto InterleavedSteps<T>::add_way_in(Packing packing) -> Array {
  Array in = callers(fft_in);
  const bool has_pairs = packing == Packing::pairs;
  if (is_complex(problem_.input_type) ? !problem_.is_real() : has_pairs && along_rows_) return in;
  Array points = scratch_points();
  if (problem_.kind != Kind::irfft) {
    add_run({.kernel = kernels_.zip, .in_leg = has_pairs ? in.point : 0},
            {in.start, has_pairs ? 2 * in.point : in.point, in.items}, points, length_);
  } else if (has_pairs) {
    add_untangling(in, points);
  } else {
    // Each bin but the first stands for its mirror too, and the signal is the real parts of the inverse.
    const std::int64_t first_zero = along_rows_ || run_.count % side_ == 0 ? length_ / 2 + 1 : 0;
    add_run({.kernel = kernels_.clear, .out = {Buffer::scratch, first_zero * points.point}}, points, points,
            length_ - first_zero);
    add_run({kernels_.copy_doubled}, in, points, length_ / 2 + 1);
    add_run({kernels_.copy_real_parts}, in, points, 1);
  }
  return points;
}

template <class T>
void InterleavedSteps<T>::add_way_out(const Array& bins, Packing packing) {
  const Array out = callers(fft_out);
  const bool has_pairs = packing == Packing::pairs;
  if (problem_.is_inverse()) {
    add_run({.kernel = kernels_.unzip, .out_leg = has_pairs ? out.point : 0}, bins,
            {out.start, has_pairs ? 2 * out.point : out.point, out.items}, length_);
  } else if (has_pairs) {
    add_untangling(bins, out);
  } else {
    add_run({kernels_.copy}, bins, out, length_ / 2 + 1);
  }
}

template <class T>
std::int64_t InterleavedSteps<T>::width(std::int64_t columns, const Array& from, const Array& to) const {
  const bool is_inside = from.start.buffer == Buffer::scratch && to.start.buffer == Buffer::scratch;
  return is_inside ? round_up<std::int64_t>(columns, side_) : columns;
}

template <class T>
void InterleavedSteps<T>::add_run(Step<T> step, const Array& from, const Array& to, std::int64_t count) {
  step.inner.count = along_rows_ ? count : width(run_.count, from, to);
  add(step, from, to, {{along_rows_ ? 1 : count, {from.point}, {to.point}}});
}

template <class T>
auto InterleavedSteps<T>::scratch_points() -> Array {
  if (along_rows_) return scratch(round_up<std::int64_t>(length_ + 1, 2 * side_), point_bytes<T>);
  return scratch(length_ + 1, round_up<std::int64_t>(run_.count, 2 * side_) * point_bytes<T>);
}

template <class T>
auto InterleavedSteps<T>::callers(int operand) const -> Array {
  Array array = operand == fft_in ? Array{{Buffer::in}, problem_.input_stride}
                                  : Array{{Buffer::out}, problem_.output_stride};
  for (const BatchAxis& axis : items_) array.items.push_back(axis.strides[operand]);
  return array;
}

template <class T>
auto InterleavedSteps<T>::scratch(std::int64_t points, std::ptrdiff_t point) -> Array {
  Array array{{Buffer::scratch, static_cast<std::ptrdiff_t>(scratch_bytes)}, point};
  std::ptrdiff_t bytes = round_up<std::ptrdiff_t>(points * point, side_ * point_bytes<T>);
  for (const BatchAxis& axis : items_) {
    array.items.push_back(bytes);
    bytes *= axis.extent;
  }
  scratch_bytes += bytes;
  return array;
}

template <class T>
void InterleavedSteps<T>::add(Step<T> step, const Array& from, const Array& to, std::vector<Loop> loops) {
  for (int axis = 0; axis < items_.size(); ++axis)
    loops.push_back({items_[axis].extent, {from.items[axis]}, {to.items[axis]}});
  if (!loops.empty()) {
    const auto longest = std::ranges::max_element(loops, {}, &Loop::count);
    step.outer = *longest;
    loops.erase(longest);
  }
  step.in = from.start;
  step.out = to.start + step.out.offset;
  step.divisible = step.outer.count > 1;
  add_turns(step, loops);
}

template <class T>
void InterleavedSteps<T>::add_turns(const Step<T>& step, std::span<const Loop> loops) {
  if (loops.empty()) return program.add(step);
  for (std::int64_t turn = 0; turn < loops.back().count; ++turn)
    add_turns(advanced(step, loops.back(), turn), loops.first(loops.size() - 1));
}

template <class T>
void InterleavedSteps<T>::set_factor(std::byte* vectors, int side, std::int64_t place,
                                     std::complex<Wider<T>> factor) const {
  auto* parts = reinterpret_cast<std::complex<T>*>(vectors) + place;
  const auto real = static_cast<T>(factor.real());
  const auto imaginary = static_cast<T>(sign_ * factor.imag());
  parts[0] = {real, real};
  parts[side] = {-imaginary, imaginary};
}

template <class T>
void InterleavedSteps<T>::add_columns(const Array& from, const Array& work, const Array& to,
                                      std::int64_t columns, std::span<const int> radices) {
  const std::int64_t length = std::reduce(radices.begin(), radices.end(), std::int64_t{1}, std::multiplies());
  const UnitRoots<T> roots(length);
  const Array* source = from.start.buffer == Buffer::scratch ? &work : &from;
  std::vector<Loop> digits;
  std::int64_t done = 1;
  for (const int radix : radices.first(radices.size() - 1)) {
    const std::int64_t rest = length / done / radix;
    const std::ptrdiff_t factors = (radix - 1) * 2 * point_bytes<T>;
    std::byte* table = program.new_table(rest * factors);
    for (std::int64_t i = 0; i < rest * (radix - 1); ++i)
      set_factor(table + i * 2 * point_bytes<T>, 1, 0,
                 roots.wide(i / (radix - 1) * (i % (radix - 1) + 1) * done));
    add({.kernel = kernels_.column_stage[radix],
         .in_leg = sign_ * rest * source->point,
         .out_leg = rest * work.point,
         .table = table,
         .inner = {width(columns, *source, work)}},
        *source, work,
        {{rest, {source->point}, {work.point}, factors},
         {done, {radix * rest * work.point}, {radix * rest * work.point}}});
    digits.push_back({radix, {rest * work.point}, {done * to.point}});
    done *= radix;
    source = &work;
  }
  add({.kernel = kernels_.column_stage[radices.back()],
       .in_leg = sign_ * source->point,
       .out_leg = done * to.point,
       .inner = {along_rows_ ? columns : width(columns, *source, to)}},
      *source, to, digits);
}

template <class T>
void InterleavedSteps<T>::add_rows(const Array& from, const Array& to) {
  const int radix = radices_[0];
  const std::int64_t columns = length_ / radix;
  const std::int64_t padded = round_up<std::int64_t>(columns, side_);
  const Array work = scratch(padded, round_up(radix, side_) * point_bytes<T>);
  const UnitRoots<T> roots(length_);
  std::byte* table = program.new_table(padded * (radix - 1) * 2 * point_bytes<T>);
  for (std::int64_t column = 0; column < padded; ++column) {
    for (int bin = 1; bin < radix; ++bin) {
      set_factor(table + (column / side_ * (radix - 1) + bin - 1) * 2 * side_ * point_bytes<T>, side_,
                 column % side_, roots.wide(column * bin % length_));
    }
  }
  add({.kernel = kernels_.turning_stage[radix],
       .in_leg = sign_ * columns * point_bytes<T>,
       .table = table,
       .inner = {columns}},
      from, work);
  add_columns(work, work, {to.start, radix * point_bytes<T>, to.items}, radix, radices_.subspan(1));
}

template <class T>
void InterleavedSteps<T>::add_untangling(const Array& from, const Array& to) {
  const int side = along_rows_ ? side_ : 1;
  const std::int64_t padded = round_up<std::int64_t>(length_ / 2 + 1, side);
  const std::ptrdiff_t factor_bytes = 2 * side * point_bytes<T>;
  const Wider<T> scale = problem_.is_inverse() ? 1 : 0.5;
  const UnitRoots<T> roots(2 * length_);
  std::byte* table = program.new_table((1 + padded / side) * factor_bytes);
  *reinterpret_cast<T*>(table) = static_cast<T>(scale);
  for (std::int64_t bin = 0; bin < padded; ++bin) {
    const std::complex<Wider<T>> root = roots.wide(bin) * scale;
    set_factor(table + (1 + bin / side) * factor_bytes, side, bin % side, {root.imag(), -root.real()});
  }
  add({.kernel =
           (along_rows_ ? kernels_.untangle_run : kernels_.untangle_columns)[problem_.is_inverse() ? 1 : 0],
       .in_leg = from.point,
       .out_leg = to.point,
       .table = table,
       .inner = {.count = along_rows_ ? length_ : run_.count, .table = length_}},
      from, to);
}

template <class T>
void InterleavedSteps<T>::add_row_stage() {
  const Loop& rows = run_;
  auto* offsets = reinterpret_cast<RowOffsets*>(program.new_table(2 * sizeof(RowOffsets)));
  for (std::int64_t row = 0; row < side_; ++row) {
    for (const int is_last : {0, 1}) {
      const std::int64_t taken = is_last == 1 ? std::min(row, (rows.count - 1) % side_) : row;
      offsets[is_last].in[row] = taken * rows.in.step;
      offsets[is_last].out[row] = taken * rows.out.step;
    }
  }
  add({.kernel = kernels_.row_stage[static_cast<int>(problem_.kind)][length_],
       .in_leg = sign_,
       .table = offsets,
       .inner = rows},
      callers(fft_in), callers(fft_out));
}

template <class T>
void InterleavedSteps<T>::add_sums() {
  const bool is_inverse = problem_.is_inverse();
  const std::int64_t inputs = length_ + (is_inverse ? 1 : 0);
  const std::int64_t outputs = length_ + (is_inverse ? 0 : 1);
  const UnitRoots<T> roots(length_);
  const auto weight = [&](std::int64_t sample, std::int64_t part) {
    const std::complex<Wider<T>> root = roots.wide(sample * (part / 2) % length_);
    // Each bin but the first stands for its mirror too.
    return static_cast<T>((part % 2 == 0 ? root.real() : root.imag()) * (is_inverse && part > 1 ? 2 : 1) *
                          problem_.scale);
  };
  const std::int64_t lanes = 2 * side_;
  const std::int64_t steps = ceil_div(outputs, most_summed_vectors * lanes);
  const std::int64_t widest = round_up(ceil_div(outputs, steps), lanes);
  for (std::int64_t first = 0; first < outputs; first += widest) {
    const std::int64_t count = std::min(widest, outputs - first);
    const std::int64_t width = round_up(count, lanes);
    auto* matrix = reinterpret_cast<T*>(program.new_table(inputs * width * sizeof(T)));
    for (std::int64_t i = 0; i < inputs * width; ++i)
      matrix[i] = is_inverse ? weight(first + i % width, i / width) : weight(i / width, first + i % width);
    add({.kernel = kernels_.row_sums[width / lanes],
         .out = {Buffer::out, first * std::ptrdiff_t{sizeof(T)}},
         .in_leg = inputs,
         .out_leg = count,
         .table = matrix,
         .second_table = is_inverse ? matrix : nullptr,
         .inner = run_},
        callers(fft_in), callers(fft_out));
  }
}

template class InterleavedSteps<float>;
template class InterleavedSteps<double>;

}  // namespace tilewave::cpu::fft
