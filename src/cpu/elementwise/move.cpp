#include "cpu/elementwise/move.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/elementwise/move.cpp"
#include <hwy/foreach_target.h>

#include "cpu/elementwise/shuffles.hpp"

TW_TARGET_BEGIN
namespace {

using cpu::Strided;

template <int Size>
void move_one_by_one(Strided target, Strided source, std::int64_t columns, std::int64_t rows) {
  // Rows this short cost more to start than to run, so the other axis goes inside.
  if (columns < 8 && rows > columns) {
    std::swap(columns, rows);
    std::swap(target.column_stride, target.row_stride);
    std::swap(source.column_stride, source.row_stride);
  }
  for (std::int64_t row = 0; row < rows; ++row) {
    std::byte* to = target.data + row * target.row_stride;
    const std::byte* from = source.data + row * source.row_stride;
#pragma GCC unroll 4
    for (std::int64_t column = 0; column < columns; ++column) {
      std::memcpy(to + column * target.column_stride, from + column * source.column_stride, Size);
    }
  }
}

/// Rows of at most this many bytes are moved in two pieces, which cost less than a loop or a call does.
constexpr std::int64_t short_row_bytes = 128;

/// Into dense rows of two elements or more, from such rows or, if it `Repeats`, from one element for each.
template <int Size, bool Repeats, int Piece = short_row_bytes / 2>
void move_short_rows(const Strided& target, const Strided& source, std::int64_t bytes, std::int64_t rows) {
  if constexpr (Piece > Size) {
    if (bytes <= Piece) return move_short_rows<Size, Repeats, Piece / 2>(target, source, bytes, rows);
  }
  std::byte* to = target.data;
  const std::byte* from = source.data;
  const std::int64_t target_stride = target.row_stride;
  const std::int64_t source_stride = source.row_stride;
  for (std::int64_t row = 0; row < rows; ++row) {
    for (const std::int64_t first : {std::int64_t{0}, bytes - Piece}) {
      std::byte* piece = to + row * target_stride + first;
      if constexpr (Repeats) {
        using Element = UnsignedOfSize<Size>;
        constexpr int lanes = std::min(Piece / Size, lanes_of_size(Size));
        const auto repeated = splat<Pack<Element, lanes>>(load_pack<Element>(from + row * source_stride));
        for (int at = 0; at < Piece; at += lanes * Size) store_pack(piece + at, repeated);
      } else {
        std::memcpy(piece, from + row * source_stride + first, Piece);
      }
    }
  }
}

#if HWY_TARGET != HWY_SCALAR

/// Wider vectors do not pay here: they shuffle more slowly, and fit fewer of the short rows that come this
/// way.
template <int Size>
using MoveTag = hn::CappedTag<hwy::UnsignedFromSize<Size>, 32 / Size>;

/// The layouts in which `Channels` elements lie together on one side and in separate planes on the other.
template <int Size, int Channels>
bool move_channels(Strided target, Strided source, std::int64_t columns, std::int64_t rows) {
  const MoveTag<Size> d;
  constexpr std::int64_t lanes = hn::MaxLanes(d);
  constexpr int group = Size * Channels;
  if (columns == Channels && rows >= lanes && source.row_stride == Size && target.row_stride == group) {
    interleave<Channels>(d, target.data, source.data, source.column_stride, rows);
    return true;
  }
  if (source.column_stride != group || columns <= lanes) return false;
  const std::int64_t planes = source.row_stride == Size && rows <= Channels ? rows : 1;
  // The last group may end before its unused channels do.
  const std::int64_t last = columns - 1;
  for (std::int64_t row = 0; row < rows; row += planes) {
    deinterleave<Channels>(d, target.data + row * target.row_stride, target.row_stride, planes,
                           source.data + row * source.row_stride, last);
  }
  target.data += last * Size;
  source.data += last * group;
  move_one_by_one<Size>(target, source, 1, rows);
  return true;
}

template <class D>
bool move_vectors(D d, Strided target, Strided source, std::int64_t columns, std::int64_t rows) {
  constexpr std::int64_t size = sizeof(hn::TFromD<D>);
  if (columns < std::int64_t{hn::MaxLanes(d)}) return false;
  if (source.column_stride == 0 || source.column_stride == -size) {
    for (std::int64_t row = 0; row < rows; ++row) {
      std::byte* to = target.data + row * target.row_stride;
      const std::byte* from = source.data + row * source.row_stride;
      source.column_stride == 0 ? fill(d, to, from, columns) : reverse(d, to, from, columns);
    }
    return true;
  }
  if (source.row_stride != size || rows < square_side<hn::TFromD<D>>) return false;
  transpose(d, target, source, columns, rows);
  return true;
}

/// Into dense rows. Returns false for a layout that no shuffle serves.
template <int Size>
bool move_by_shuffles(const Strided& target, const Strided& source, std::int64_t columns, std::int64_t rows) {
  const auto addresses = reinterpret_cast<std::uintptr_t>(target.data) | target.row_stride |
                         reinterpret_cast<std::uintptr_t>(source.data) | source.column_stride |
                         source.row_stride;
  if (addresses % Size == 0 && (move_channels<Size, 2>(target, source, columns, rows) ||
                                move_channels<Size, 3>(target, source, columns, rows) ||
                                move_channels<Size, 4>(target, source, columns, rows))) {
    return true;
  }
  if (source.column_stride == 0 && columns > 1 && columns * Size <= short_row_bytes) {
    move_short_rows<Size, true>(target, source, columns * Size, rows);
    return true;
  }
  return move_vectors(MoveTag<Size>(), target, source, columns, rows) ||
         move_vectors(hn::Full128<hwy::UnsignedFromSize<Size>>(), target, source, columns, rows);
}

#endif

template <int Size>
void move(const Strided& target, const Strided& source, std::int64_t columns, std::int64_t rows) {
  if (target.column_stride == Size && source.column_stride == Size && columns > 1) {
    if (columns * Size <= short_row_bytes)
      return move_short_rows<Size, false>(target, source, columns * Size, rows);
    for (std::int64_t row = 0; row < rows; ++row) {
      std::memcpy(target.data + row * target.row_stride, source.data + row * source.row_stride,
                  columns * Size);
    }
    return;
  }
#if HWY_TARGET != HWY_SCALAR
  if constexpr (Size <= 8) {
    if (target.column_stride == Size && move_by_shuffles<Size>(target, source, columns, rows)) return;
  }
#endif
  move_one_by_one<Size>(target, source, columns, rows);
}

}  // namespace

cpu::Move look_up_move(int element_size) {
  static constexpr cpu::Move moves[] = {move<1>, move<2>, move<4>, move<8>, move<16>};
  return moves[__builtin_ctz(element_size)];
}

TW_TARGET_END

#if HWY_ONCE
namespace tilewave {

namespace {

template <int Size>
void gather(std::byte* target, const std::byte* source, std::span<const std::int64_t> offsets,
            std::int64_t row_stride, std::int64_t rows) {
  const std::int64_t pitch = std::ssize(offsets) * Size;
  // Four rows share the load of an offset, and the cost of starting a short row.
  const auto gather_rows = [&]<int Rows>(std::int64_t first) {
    std::byte* to = target + first * pitch;
    const std::byte* ahead = source + (first + 2 * Rows) * row_stride;
    for (const std::int64_t offset : offsets) {
      __builtin_prefetch(std::exchange(ahead, ahead + Rows * Size));
      for (int row = 0; row < Rows; ++row)
        std::memcpy(to + row * pitch, source + (first + row) * row_stride + offset, Size);
      to += Size;
    }
  };
  std::int64_t row = 0;
  for (; row + 4 <= rows; row += 4) gather_rows.template operator()<4>(row);
  for (; row < rows; ++row) gather_rows.template operator()<1>(row);
}

}  // namespace

cpu::Gather cpu::find_gather(int element_size) {
  static constexpr Gather gathers[] = {gather<1>, gather<2>, gather<4>, gather<8>, gather<16>};
  return gathers[__builtin_ctz(element_size)];
}

HWY_EXPORT(look_up_move);

cpu::Move cpu::find_move(int element_size) { return HWY_DYNAMIC_DISPATCH(look_up_move)(element_size); }

}  // namespace tilewave
#endif
