// The one loop, which every cast and operation instantiates.
#if defined(TILEWAVE_CPU_ELEMENTWISE_LOOP_BODY) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEWAVE_CPU_ELEMENTWISE_LOOP_BODY
#undef TILEWAVE_CPU_ELEMENTWISE_LOOP_BODY
#else
#define TILEWAVE_CPU_ELEMENTWISE_LOOP_BODY
#endif

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "cpu/elementwise/loop.hpp"
#include "cpu/simd/pack.hpp"
#include "cpu/simd/registers.hpp"

TW_TARGET_BEGIN

/// The bytes of the widest lane that computing with a type needs.
constexpr int working_size(DType type) { return size_of(real_of(working_type(type))); }

/// One operand's place in a row.
template <DType Type, int Lanes>
class Cursor {
 public:
  TW_INLINE explicit Cursor(const cpu::Rows& rows)
      : at_(rows.data),
        stride_(rows.advances ? size_of(Type) : 0),
        row_stride_(rows.row_stride),
        lead_(rows.lead) {}

  TW_INLINE Stored<Type, Lanes> read(int pack = 0) const {
    return in_register(load_pack<Stored<Type, Lanes>>(at_ + pack * Lanes * stride_));
  }
  template <class V>
  TW_INLINE void write(V value) const {
    store_pack(at_, value);
  }
  template <class V>
  TW_INLINE void stream(V value) const {
    stream_pack(at_, value);
  }
  template <int Elements>
  TW_INLINE void prefetch() const {
    // For one line, asking would cost as much as fetching does.
    if (Elements * size_of(Type) > 64 && lead_ == 0) return;
    // As an integer, since the address may lie beyond the array.
    const std::uintptr_t ahead = reinterpret_cast<std::uintptr_t>(at_) + lead_;
    for (int line = 0; line < Elements * size_of(Type); line += 64)
      __builtin_prefetch(reinterpret_cast<const void*>(ahead + line));  // NOLINT(performance-no-int-to-ptr)
  }
  TW_INLINE void advance(std::int64_t elements) { at_ += elements * stride_; }
  TW_INLINE void next_row() { at_ += row_stride_; }

 private:
  std::byte* at_;
  std::int64_t stride_;
  std::int64_t row_stride_;
  std::int64_t lead_;
};

/// The masks of several packs in one register. Narrowing them together takes half the shuffles.
template <class Step, int Packs, class... Arguments>
TW_INLINE auto joined_masks(int first, const Arguments&... arguments) {
  if constexpr (Packs == 1) {
    return Step::compute(arguments.read(first)...);
  } else {
    return narrow_masks(joined_masks<Step, Packs / 2>(first, arguments...),
                        joined_masks<Step, Packs / 2>(first + Packs / 2, arguments...));
  }
}

/// A comparison takes several packs of each argument, and a cast up to two.
template <class Step, int Packs, class... Arguments>
TW_INLINE auto next_results(const Arguments&... arguments) {
  if constexpr (Packs == 1) {
    return Step::apply(arguments.read()...);
  } else if constexpr (sizeof...(Arguments) == 1) {
    return Step::apply(arguments.read(0)..., arguments.read(1)...);
  } else {
    return convert<unsigned char>(joined_masks<Step, Packs>(0, arguments...)) & 1;
  }
}

template <class Step, int Lanes, int Packs, class Result, class... Arguments>
TW_INLINE void run_row(std::int64_t columns, bool prefetches, bool bypasses, Result result,
                       Arguments... arguments) {
  constexpr int count = Lanes * Packs;
  for (std::int64_t left = std::max<std::int64_t>(columns, count);; left = count) {
    do {
      const auto values = next_results<Step, Packs>(arguments...);
      if (prefetches) (arguments.template prefetch<count>(), ...);
      if (prefetches && bypasses) {
        result.stream(values);
      } else {
        if (prefetches) result.template prefetch<count>();
        result.write(values);
      }
      result.advance(count);
      (arguments.advance(count), ...);
      left -= count;
    } while (left >= count);
    if (left == 0) return;
    result.advance(left - count);
    (arguments.advance(left - count), ...);
  }
}

template <class Step, int Lanes, int Packs, DType Result, DType... Arguments>
void run_loop(const cpu::Rows* operands, std::int64_t columns, std::int64_t rows) {
  const cpu::Rows result = operands[0];
  const auto run_rows = [&](auto... cursors) HWY_ATTR TW_LAMBDA {
    for (; rows > 0; --rows, (cursors.next_row(), ...))
      run_row<Step, Lanes, Packs>(columns, result.lead != 0, result.bypasses_cache, cursors...);
  };
  [&]<std::size_t... I>(std::index_sequence<I...>) HWY_ATTR TW_LAMBDA {
    run_rows(Cursor<Result, Lanes>({result.data, result.row_stride, true, false, result.lead}),
             Cursor<Arguments, Lanes>(operands[I + 1])...);
  }(std::make_index_sequence<sizeof...(Arguments)>());
}

/// Calls `Step::apply` on packs of `Lanes` elements.
template <class Step, int Lanes, DType Result, DType... Arguments>
constexpr cpu::Loop loop() {
  constexpr bool compares =
      Result == DType::boolean && sizeof...(Arguments) == 2 && !(is_complex(Arguments) || ...);
  constexpr int packs = compares ? std::min(lanes_of_size(1) / Lanes, 4) : 1;
  return {run_loop<Step, Lanes, packs, Result, Arguments...>, Lanes * packs};
}

TW_TARGET_END

#endif
