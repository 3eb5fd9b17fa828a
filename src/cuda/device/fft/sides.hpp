// The elementwise work that is fused into a transform: before it, between it and its inverse, or after it.
#pragma once

#include "cuda/device/expression.hpp"
#include "cuda/device/fft/lines.hpp"
#include "cuda/device/streaming.hpp"
#include "math/padding.hpp"

namespace tilewave::fft_kernel {

/// Neighbouring elements of one array, which one instruction may move.
template <class Element, int Count>
struct Run {
  Element items[Count];
};

struct SideArguments {
  const PassArguments& pass;
  const LineAxis* axes;
  const long long* words;
};

/// Stands for a side without work, which reads or writes one array through its Port.
struct Plain {
  static constexpr bool is_plain = true;
  static constexpr bool has_boundary = false;

  TW_INLINE explicit Plain(const SideArguments& /*given*/) {}
};

/// Only the side after a transform has a `Result`.
template <SideConfig C, class Formula, Operand Result, Operand... Operands>
class Side {
 public:
  static constexpr bool is_plain = false;
  static constexpr bool has_boundary = C.has_boundary;

  TW_INLINE explicit Side(const SideArguments& given) : axes_(given.axes), words_(given.words) {}

  /// Whether any of a line's elements lie outside the padded signal.
  TW_INLINE bool reaches_outside(const Line& line) const {
    return !is_inside(position(line, {first()})) || !is_inside(position(line, {first() + count() - 1}));
  }

  /// The formula's values for `Count` neighbouring elements. Nothing is read unless they `exist`.
  template <int Count, class... Core>
  TW_INLINE auto evaluate(const Line& line, Index element, bool exist, const Core&... core) const {
    return each<Count>(core..., fetch<Count, Operands>(line, element, exist)...);
  }

  template <int Count, class Core>
  TW_INLINE void finish(const Line& line, Index element, const Run<Core, Count>& core) const {
    if (C.cropped && element.value() - first() >= static_cast<unsigned>(count())) return;
    const auto values = evaluate<Count>(line, element, true, core);
    const bool is_near_edge = line.is_near_edge;
    if constexpr (Count == 2 && Result.paired) {
      if (!is_near_edge) return store_streaming<Result.alignment>(address<Result>(line, element), values);
    }
    TW_UNROLL
    for (int i = 0; i < Count; ++i) {
      if (!is_near_edge || is_inside(position(line, element.plus(i))))
        store_streaming<single_alignment(Result)>(address<Result>(line, element.plus(i)), values.items[i]);
    }
  }

 private:
  static constexpr int single_alignment(Operand operand) {
    return operand.alignment < size_of(operand.type) ? operand.alignment : size_of(operand.type);
  }

  template <int Count, class... Runs>
  static TW_INLINE auto each(const Runs&... inputs) {
    Run<decltype(Formula::evaluate(inputs.items[0]...)), Count> values;
    TW_UNROLL
    for (int i = 0; i < Count; ++i) values.items[i] = Formula::evaluate(inputs.items[i]...);
    return values;
  }

  TW_INLINE int first() const { return static_cast<int>(words_[C.word]); }
  TW_INLINE int count() const { return static_cast<int>(words_[C.word + 1]); }

  /// The value of the track at `word`, which moves by `step` from one element to the next.
  TW_INLINE long long follow(int word, const Line& line, Index element, long long step) const {
    auto number = static_cast<SelectType<C.wide, unsigned long long, unsigned>>(line.number);
    long long value = words_[word + Track::start];
    TW_UNROLL
    for (int axis = 0; axis < C.rank; ++axis) {
      const auto steps = axis + 1 < C.rank ? axes_[axis].extent.split(number) : number;
      value += static_cast<long long>(steps) * words_[word + Track::rows + axis];
    }
    return value + element.base * step + element.distance * step;
  }

  TW_INLINE long long position(const Line& line, Index element) const {
    return follow(C.word + 2, line, element, words_[C.word + 2 + Track::step]);
  }
  TW_INLINE long long signal_length() const { return words_[C.word + 2 + Track::extra]; }
  TW_INLINE bool is_inside(long long position) const {
    return static_cast<unsigned long long>(position) < static_cast<unsigned long long>(signal_length());
  }

  template <Operand O>
  TW_INLINE char* address(const Line& line, Index element) const {
    const long long step = O.reach == Reach::contiguous ? size_of(O.type)
                           : O.reach == Reach::strided  ? words_[O.word + Track::step]
                                                        : 0;
    return global_pointer(follow(O.word, line, element, step));
  }

  template <int Count, Operand O>
  TW_INLINE auto fetch(const Line& line, Index element, bool exist) const {
    using Element = scalar::Stored<O.type>;
    Run<Element, Count> run{};
    const bool is_near_edge = line.is_near_edge && O.is_padded;
    if (Count == 2 && O.paired && !is_near_edge) {
      const char* pair = address<O>(line, element);
      if (exist) run = load_constant<Run<Element, Count>, O.alignment>(pair);
      return run;
    }
    TW_UNROLL
    for (int i = 0; i < Count; ++i) {
      const long long given = is_near_edge ? position(line, element.plus(i)) : 0;
      const long long inside = is_near_edge ? brought_inside(C.padding, given, signal_length()) : 0;
      const bool is_there = !is_near_edge || C.padding != Padding::zeros || is_inside(given);
      if constexpr (O.reach == Reach::number) {
        if (is_there)
          run.items[i] = memory::from_bytes<Run<Element, 16 / sizeof(Element)>>(
                             Run<long long, 2>{{words_[O.word], words_[O.word + 1]}})
                             .items[0];
      } else {
        const char* single =
            address<O>(line, element.plus(i)) + (inside - given) * words_[O.word + Track::extra];
        if (exist && is_there) run.items[i] = load_constant<Element, single_alignment(O)>(single);
      }
    }
    return run;
  }

  const LineAxis* axes_;
  const long long* words_;
};

/// Calls `visit(line)` from one of two places, so that lines far from the ends of a padded signal, which
/// nearly all are, get code without its checks.
template <class Work, class Visit>
TW_INLINE void with_edges_apart(const Work& work, Line line, const Visit& visit) {
  if constexpr (Work::has_boundary) {
    if (work.reaches_outside(line)) {
      line.is_near_edge = true;
      return visit(line);
    }
  }
  visit(line);
}

}  // namespace tilewave::fft_kernel
