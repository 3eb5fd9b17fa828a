#include "cpu/matmul/slices.hpp"

#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/matmul/slices.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/pack.hpp"
#include "cpu/simd/registers.hpp"
#include "math/unroll.hpp"

TW_TARGET_BEGIN
namespace {

using cpu::matmul::Magnitudes;
using cpu::matmul::Pair;
using cpu::matmul::Slice;
using cpu::matmul::Slicer;

constexpr int lanes = lanes_of_size(4);
using Words = Pack<unsigned, lanes>;
using Floats = Pack<float, lanes>;
using Halves = Pack<unsigned short, 2 * lanes>;

/// Collects the magnitudes in vectors of floats' bits, or of their upper halves.
template <class V>
class Range {
 public:
  TW_INLINE void add(V bits) {
    const V doubled = bits + bits;
    // Zero wraps round to the top.
    const V lowered = doubled - one;
    least_ = lowered < least_ ? lowered : least_;
    largest_ = doubled > largest_ ? doubled : largest_;
  }

  TW_INLINE Magnitudes magnitudes() const {
    constexpr int shift = 32 - 8 * sizeof(Lane<V>);
    Lane<V> least[lane_count<V>];
    Lane<V> largest[lane_count<V>];
    std::memcpy(least, &least_, sizeof least);
    std::memcpy(largest, &largest_, sizeof largest);
    Lane<V> low = least[0];
    Lane<V> high = 0;
    for (int lane = 0; lane < lane_count<V>; ++lane) {
      low = std::min(low, least[lane]);
      high = std::max(high, largest[lane]);
    }
    return Magnitudes{}.joined({(low / 2U + 1) << shift, (high / 2U) << shift});
  }

 private:
  static constexpr Lane<V> one = 1;
  V least_ = V{} - one;
  V largest_{};
};

using PairRange = Range<std::conditional_t<(lanes > 1), Halves, Words>>;

template <class V>
TW_INLINE void add_pairs(Range<V>& range, Words pairs) {
  range.add(bit_cast<V>(lanes > 1 ? pairs : pairs & 0xFFFF0000U));
  if constexpr (lanes == 1) range.add(bit_cast<V>(pairs << 16));
}

template <class V>
TW_INLINE void store(void* address, V x) {
  store_pack(static_cast<std::byte*>(address), x);
}

/// Takes the nearest bfloat16 off `rest`, and returns it in the upper half of each word.
template <bool IsExact>
TW_INLINE Words take_slice(Words& rest) {
  if constexpr (IsExact) return rest;
  const Words slice = (rest + 0x8000U) & 0xFFFF0000U;
  rest = bit_cast<Words>(bit_cast<Floats>(rest) - bit_cast<Floats>(slice));
  return slice;
}

/// The upper halves of the words, one vector after the other if `Concatenates` and otherwise lane by lane.
template <bool Concatenates, class V>
TW_INLINE V pairs_of(V first, V second) {
  if constexpr (Concatenates && lane_count<V> > 1) {
    using Narrow = Pack<unsigned short, 2 * lane_count<V>>;
    return bit_cast<V>(from_highway<Narrow>(ConcatOdd(TagOf<Narrow>(), to_highway(bit_cast<Narrow>(second)),
                                                      to_highway(bit_cast<Narrow>(first)))));
  } else {
    return first >> 16 | second;
  }
}

/// With no `Slices`, the source is bfloat16 already.
template <int Slices, bool IsB>
Magnitudes cut_squares(Slice* targets, std::int64_t target_step, const std::byte* sources,
                       std::int64_t row_stride, std::int64_t source_step, std::int64_t count) {
  constexpr std::int64_t size = Slices == 0 ? 2 : 4;
  std::conditional_t<Slices == 0, PairRange, Range<Words>> range;
  // Few rows are read at a time and from end to end, which the hardware's prefetchers follow best.
  for (int row = 0; row < 16; ++row) {
    Slice* target = targets;
    const std::byte* source = sources;
    for (std::int64_t left = count; left > 0; --left, target += target_step, source += source_step) {
      TW_UNROLL
      for (int at = 0; at < 32; at += lanes) {
        const int tile = at / 16;
        const int word = at % 16;
        const std::byte* first = IsB ? source + 2 * row * row_stride + at * size
                                     : source + (16 * tile + row) * row_stride + 2 * word * size;
        const std::byte* second = first + (IsB ? row_stride : lanes * size);
        if constexpr (Slices == 0) {
          const auto widened = [](const std::byte* address) TW_LAMBDA {
            return convert<unsigned>(load_pack<Pack<unsigned short, lanes>>(address));
          };
          const Words pairs = IsB ? widened(first) | widened(second) << 16 : load_pack<Words>(first);
          add_pairs(range, pairs);
          store(&target->tiles[tile][row][word], pairs);
        } else {
          Words x = load_pack<Words>(first);
          Words y = load_pack<Words>(second);
          range.add(x);
          range.add(y);
          unroll<Slices>([&]<int Index>() TW_LAMBDA {
            store(&target[Index].tiles[tile][row][word],
                  pairs_of<!IsB>(take_slice<Index == 2>(x), take_slice<Index == 2>(y)));
          });
        }
      }
    }
  }
  return range.magnitudes();
}

/// Dealing the words out to even and odd, once for each bit of a lane's number, exchanges rows and columns.
template <class V>
TW_INLINE void transpose_words(V (&square)[lanes]) {
  if constexpr (lane_count<V> > 1) {
    TW_UNROLL
    for (int round = 1; round < lanes; round *= 2) {
      V dealt[lanes];
      TW_UNROLL
      for (int i = 0; i < lanes / 2; ++i) {
        const auto low = to_highway(square[2 * i]);
        const auto high = to_highway(square[2 * i + 1]);
        dealt[i] = from_highway<V>(ConcatEven(TagOf<V>(), high, low));
        dealt[i + lanes / 2] = from_highway<V>(ConcatOdd(TagOf<V>(), high, low));
      }
      TW_UNROLL
      for (int i = 0; i < lanes; ++i) square[i] = dealt[i];
    }
  }
}

/// For a bfloat16 b with a row for each line. Its pairs are there already, and only have to be turned.
Magnitudes turn_squares(Slice* targets, std::int64_t target_step, const std::byte* sources,
                        std::int64_t row_stride, std::int64_t source_step, std::int64_t count) {
  PairRange range;
  for (int line = 0; line < 32; line += lanes) {
    for (std::int64_t index = 0; index < count; ++index) {
      for (int pair = 0; pair < 16; pair += lanes) {
        const std::byte* source = sources + line * row_stride + index * source_step + pair * sizeof(Pair);
        Words square[lanes];
        TW_UNROLL
        for (int i = 0; i < lanes; ++i, source = opaque(source + row_stride))
          add_pairs(range, square[i] = in_register(load_pack<Words>(source)));
        transpose_words(square);
        TW_UNROLL
        for (int i = 0; i < lanes; ++i)
          store(&targets[index * target_step].tiles[line / 16][pair + i][line % 16], square[i]);
      }
    }
  }
  return range.magnitudes();
}

}  // namespace

Slicer::Kernel turning_kernel() { return turn_squares; }

Slicer::Kernel slicing_kernel(int slices, bool is_b) {
  static constexpr Slicer::Kernel kernels[4][2] = {{cut_squares<0, false>, cut_squares<0, true>},
                                                   {cut_squares<1, false>, cut_squares<1, true>},
                                                   {cut_squares<2, false>, cut_squares<2, true>},
                                                   {cut_squares<3, false>, cut_squares<3, true>}};
  return kernels[slices][is_b ? 1 : 0];
}

TW_TARGET_END

#if HWY_ONCE
namespace tilewave {

HWY_EXPORT(slicing_kernel);
HWY_EXPORT(turning_kernel);

namespace cpu::matmul {

Slicer::Slicer(DType type, int slices)
    : slices_(slices),
      stored_(type),
      staged_(type == DType::bfloat16 && slices == 1 ? type : DType::float32),
      stage_(type, staged_),
      kernels_{HWY_DYNAMIC_DISPATCH(slicing_kernel)(staged_ == DType::float32 ? slices : 0, false),
               HWY_DYNAMIC_DISPATCH(slicing_kernel)(staged_ == DType::float32 ? slices : 0, true)},
      turning_kernel_(HWY_DYNAMIC_DISPATCH(turning_kernel)()) {}

Magnitudes Slicer::cut(Slice* target, Strided source, std::int64_t depth, std::int64_t lines,
                       bool is_b) const {
  constexpr std::int64_t side = square_side;
  // From here on the rows are the kernel's, which for b run across the lines unless it turns them.
  std::int64_t columns = depth;
  std::int64_t rows = lines;
  std::int64_t across = slices_;
  std::int64_t down = ceil_div(depth, side) * slices_;
  const bool turns = is_b && staged_ == DType::bfloat16 && source.column_stride == size_of(staged_);
  if (is_b && !turns) {
    source = transposed(source);
    std::swap(columns, rows);
    std::swap(across, down);
  }
  const Kernel kernel = turns ? turning_kernel_ : kernels_[is_b ? 1 : 0];
  const std::int64_t size = size_of(staged_);
  const bool is_usable = stored_ == staged_ && source.column_stride == size;
  Magnitudes found;

  // Four squares that follow each other in memory go through the L1 cache together.
  const bool runs_down = std::abs(source.row_stride) < std::abs(source.column_stride);
  alignas(64) std::byte staging[4 * side * side * sizeof(float)];
  const auto cut_staged = [&](std::int64_t column, std::int64_t row) {
    const std::int64_t width = std::min(runs_down ? side : 4 * side, columns - column);
    const std::int64_t height = std::min(runs_down ? 4 * side : side, rows - row);
    const std::int64_t count = ceil_div(runs_down ? height : width, side);
    const std::int64_t pitch = round_up(width, side) * size;
    if (width * height < count * side * side) std::memset(staging, 0, count * side * side * size);
    stage_({staging, size, pitch}, source.from(column, row), width, height);
    found =
        found.joined(kernel(target + column / side * across + row / side * down, runs_down ? down : across,
                            staging, pitch, side * (runs_down ? pitch : size), count));
  };
  if (runs_down) {
    for (std::int64_t column = 0; column < columns; column += side) {
      for (std::int64_t row = 0; row < rows; row += 4 * side) cut_staged(column, row);
    }
    return found;
  }
  for (std::int64_t row = 0; row < rows; row += side) {
    const std::int64_t whole = is_usable && row + side <= rows ? columns / side : 0;
    if (whole > 0) {
      found = found.joined(kernel(target + row / side * down, across, source.from(0, row).data,
                                  source.row_stride, side * size, whole));
    }
    for (std::int64_t column = whole * side; column < columns; column += 4 * side) cut_staged(column, row);
  }
  return found;
}

}  // namespace cpu::matmul
}  // namespace tilewave
#endif
