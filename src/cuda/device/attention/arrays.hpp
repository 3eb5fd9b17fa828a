// Elements, tiles and addresses of the kernels' arrays.
#pragma once

#include "cuda/device/attention/arguments.hpp"
#include "cuda/device/attention/config.hpp"
#include "cuda/device/memory.hpp"
#include "tilewave/tile/tile.hpp"

namespace tilewave::attention_kernel {

template <DType Type>
using Element = SelectType<Type == DType::float16, tile::Half,
                           SelectType<Type == DType::bfloat16, tile::BFloat16,
                                      SelectType<Type == DType::float32, float, unsigned char>>>;

template <class T, int Count>
struct Run {
  T values[Count];
};

inline constexpr float minus_infinity = __builtin_bit_cast(float, 0xFF800000U);
inline constexpr float not_a_number = __builtin_bit_cast(float, 0x7FC00000U);
inline constexpr float lowest_float = -0x1.fffffep127F;

/// A tile as it lies in shared memory, padding included.
template <Config C, int Rows, int Columns>
using Padded =
    tile::SharedTile<Element<C.type>, Rows, C.tiling.pitch(Columns, size_of(C.type)) / size_of(C.type)>;

template <Config C>
using QueryTile = Padded<C, C.tiling.rows, C.tiling.key_columns>;
template <Config C>
using KeyTile = Padded<C, C.tiling.keys, C.tiling.key_columns>;
template <Config C>
using ValueTile = Padded<C, C.tiling.keys, C.tiling.value_columns>;
template <Config C>
using BiasTile = tile::SharedTile<Element<C.mask_type>, C.tiling.rows, C.tiling.keys>;

/// A warp's share of the scores and the weights of one step, and of the weighted sums of the values.
template <Config C>
using Scores = tile::Tile<float, C.tiling.warp_rows(), C.tiling.keys>;
template <Config C>
using Weights = tile::Tile<Element<C.type>, C.tiling.warp_rows(), C.tiling.keys>;
template <Config C>
using Sums = tile::Tile<float, C.tiling.warp_rows(), C.tiling.value_columns>;

/// A team's part of shared memory.
template <Config C>
class Stages {
 public:
  static constexpr int query_bytes = C.tiling.query_bytes(size_of(C.type));
  static constexpr int key_bytes = C.tiling.key_bytes(size_of(C.type));
  static constexpr int step_bytes = key_bytes + C.tiling.value_bytes(size_of(C.type));

  static constexpr int bytes(int stages) { return C.tiling.query_stages * query_bytes + stages * step_bytes; }

  TW_INLINE explicit Stages(unsigned base) : base_(base) {}

  TW_INLINE QueryTile<C> queries(int stage) const { return {base_ + stage * query_bytes}; }
  TW_INLINE KeyTile<C> keys(int stage) const { return {base_ + bytes(stage)}; }
  TW_INLINE ValueTile<C> values(int stage) const { return {base_ + bytes(stage) + key_bytes}; }

 private:
  unsigned base_;
};

/// A shared tile's first `Columns`, which leave out its padding.
template <int Columns, class Shared>
TW_INLINE auto unpadded(const Shared& padded) {
  return padded.template part<Shared::rows, Columns>(0, 0);
}

TW_INLINE char* row_address(const Array& array, int batch, int head, int row) {
  return array.data + batch * array.batch + head * array.head + row * array.row;
}

/// A tensor map has one position along an axis that its array is broadcast on.
TW_INLINE int along(long long stride, int position) { return stride != 0 ? position : 0; }

/// An element of q, k or v.
template <Config C, Access How>
TW_INLINE Element<C.type> read_element(const Array& array, const char* row, int column) {
  return load<Element<C.type>, How.alignment>(row + column * (How.dense ? size_of(C.type) : array.column));
}

/// An element of the mask or of a table.
template <Config C, class T>
TW_INLINE T read_entry(const char* address) {
  return load<T, C.misaligned ? 1 : sizeof(T)>(address);
}

/// An offset, a length or a page number, clamped to [0, most].
template <Config C>
TW_INLINE int read_index(const Array& table, int most, int batch, int column = 0) {
  const char* address = table.data + batch * table.batch + column * table.column;
  const long long value = table.wide ? read_entry<C, long long>(address) : read_entry<C, int>(address);
  return static_cast<int>(max(0LL, min(value, 0LL + most)));
}

/// What a mask's element adds to a score.
template <class T>
TW_INLINE float bias_of(T entry) {
  if constexpr (sizeof(T) == 1) {
    return entry != 0 ? 0 : minus_infinity;
  } else {
    return tile::convert<float>(entry);
  }
}

template <Config C>
TW_INLINE float read_bias(const Array& mask, const char* row, int key) {
  return bias_of(read_entry<C, Element<C.mask_type>>(row + key * mask.column));
}

}  // namespace tilewave::attention_kernel
