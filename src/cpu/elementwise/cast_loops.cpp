#include <array>
#include <utility>

#include "cpu/elementwise/loop.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/elementwise/cast_loops.cpp"
#include <hwy/foreach_target.h>

#include "cpu/elementwise/loop_body.hpp"
#include "math/cast.hpp"

TW_TARGET_BEGIN
namespace {

/// Two packs of float64 fill one register of float32, which takes no more steps to narrow than half of it.
template <DType To>
struct PairedNarrowing {
  template <class V>
  static TW_INLINE auto apply(V low, V high) {
    using Joined = Pack<float, 2 * lane_count<V>>;
    return narrow<To>(from_highway<Joined>(Combine(TagOf<Joined>(), to_highway(before_narrowing<To>(high)),
                                                   to_highway(before_narrowing<To>(low)))));
  }
};

/// Pairs of types that do the same to their bits share a loop.
template <DType To, DType From>
constexpr cpu::Loop cast_loop() {
  constexpr bool wraps = is_integer(From) && (is_integer(To) || To == DType::boolean);
  if constexpr (is_signed_integer(To) && (wraps || From == DType::boolean)) {
    return cast_loop<unsigned_of_size(size_of(To)), From>();
  } else if constexpr (is_signed_integer(From) && wraps && size_of(To) <= size_of(From)) {
    return cast_loop<To, unsigned_of_size(size_of(From))>();
  } else if constexpr (To == From && !is_unsigned_integer(To) && size_of(To) <= 8) {
    return cast_loop<unsigned_of_size(size_of(To)), unsigned_of_size(size_of(To))>();
  } else if constexpr (From == DType::float64 && is_small_float(To) && lanes_of_size(8) > 1) {
    return {run_loop<PairedNarrowing<To>, lanes_of_size(8), 2, To, From>, lanes_of_size(4)};
  } else {
    constexpr int widest = std::max(working_size(To), working_size(From));
    return loop<CastStep<To, From>, lanes_of_size(widest), To, From>();
  }
}

template <int... Pair>
constexpr std::array<cpu::Loop, sizeof...(Pair)> cast_loops(std::integer_sequence<int, Pair...> /*pairs*/) {
  return {cast_loop<static_cast<DType>(Pair % dtype_count), static_cast<DType>(Pair / dtype_count)>()...};
}

}  // namespace

cpu::Loop look_up_cast(DType from, DType to) {
  static constexpr auto loops = cast_loops(std::make_integer_sequence<int, dtype_count * dtype_count>());
  return loops[static_cast<int>(from) * dtype_count + static_cast<int>(to)];
}

TW_TARGET_END

#if HWY_ONCE
namespace tilewave {

HWY_EXPORT(look_up_cast);

cpu::Loop cpu::find_cast_loop(DType from, DType to) { return HWY_DYNAMIC_DISPATCH(look_up_cast)(from, to); }

}  // namespace tilewave
#endif
