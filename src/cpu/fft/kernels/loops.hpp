// The loops of a step, and the addresses within one turn.
#if defined(TILEWAVE_CPU_FFT_KERNELS_LOOPS) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEWAVE_CPU_FFT_KERNELS_LOOPS
#undef TILEWAVE_CPU_FFT_KERNELS_LOOPS
#else
#define TILEWAVE_CPU_FFT_KERNELS_LOOPS
#endif

#include "cpu/fft/kernels/points.hpp"

TW_TARGET_BEGIN
namespace fft {

/// The addresses of up to 16 evenly spaced points, as sums that one addressing mode forms from few registers.
template <class Byte>
class Legs {
 public:
  TW_INLINE Legs(Byte* first, std::ptrdiff_t stride) : stride_(stride), triple_(opaque(3 * stride)) {
    bases_[0] = opaque(first);
    TW_UNROLL
    for (int i = 1; i < 4; ++i) bases_[i] = opaque(bases_[i - 1] + 4 * stride);
  }

  TW_INLINE Byte* operator[](int leg) const {
    return bases_[leg / 4] + (leg % 4 == 3 ? triple_ : leg % 4 * stride_);
  }

 private:
  std::ptrdiff_t stride_;
  std::ptrdiff_t triple_;
  Byte* bases_[4];
};

/// Where the operands are in one turn.
struct Turn {
  const std::byte* in;
  std::byte* out;
  const std::byte* table;
  const std::byte* second_table;

  template <class Item>
  TW_INLINE const Item* items() const {
    return reinterpret_cast<const Item*>(table);
  }
};

template <bool RaggedIn, bool RaggedOut, class Body>
TW_INLINE void run_loop(const Loop& loop, Turn turn, const Body& body) {
  const auto limit = [](const std::byte* start, const Stride& stride)
                         TW_LAMBDA { return reinterpret_cast<std::uintptr_t>(start) + stride.furthest; };
  const auto advance = [](auto*& address, const Stride& stride, bool ragged, std::uintptr_t last) TW_LAMBDA {
    address += stride.step;
    if (!ragged) return;
    address =
        reinterpret_cast<std::remove_reference_t<decltype(address)>>(  // NOLINT(performance-no-int-to-ptr)
            std::min(reinterpret_cast<std::uintptr_t>(address), last));
  };
  const std::uintptr_t last_in = limit(turn.in, loop.in);
  const std::uintptr_t last_out = limit(turn.out, loop.out);
  std::int64_t left = loop.count;
  do {
    body(turn);
    advance(turn.in, loop.in, RaggedIn, last_in);
    advance(turn.out, loop.out, RaggedOut, last_out);
    turn.table += loop.table;
    turn.second_table += loop.second_table;
  } while (--left != 0);
}

/// Calls `body(turn)` for each turn of a step's loops. Only a ragged operand heeds Stride::furthest.
template <bool RaggedIn, bool RaggedOut, class T, class Body>
TW_INLINE void for_each_turn(const Step<T>& step, const std::byte* in, std::byte* out, const Body& body) {
  const Loop inner = step.inner;  // Stores cannot alias a copy, so its strides can stay in registers.
  const Turn first{in, out, static_cast<const std::byte*>(step.table),
                   static_cast<const std::byte*>(step.second_table)};
  run_loop<RaggedIn, RaggedOut>(step.outer, first, [&](const Turn& turn) TW_LAMBDA {
    run_loop<RaggedIn, RaggedOut>(inner, turn, body);
  });
}

/// Stores the results for `count` interleaved points, a vector at a time. The last vector overlaps the one
/// before it, and is computed first so that it may run in place.
template <class V, class Operation>
TW_INLINE void along_row(const Operation& operation, std::int64_t count) {
  using T = LaneOf<V>;
  constexpr std::ptrdiff_t bytes = 2 * sizeof(T);
  if (count < lanes_of<V>) {
    for (std::int64_t i = 0; i < count; ++i) operation.put(operation.template get<T>(i * bytes), i * bytes);
    return;
  }
  const std::ptrdiff_t last = (count - lanes_of<V>)*bytes;
  const auto last_result = operation.template get<V>(last);
  for (std::ptrdiff_t at = 0; at < last; at += point_bytes<V>)
    operation.put(operation.template get<V>(at), at);
  operation.put(last_result, last);
}

}  // namespace fft
TW_TARGET_END

#endif
