// A lane's share of a factor, read straight from memory. Tensor cores do not mind the order of the depth, as
// long as both factors agree, nor that of the lines. So a lane takes neighbours, and reads them together.
#pragma once

#include "cuda/device/matmul/epilogue.hpp"

namespace tilewave::matmul_kernel {

/// The place of the i-th element of one of `lanes` lanes, which take runs of `run` neighbours in turn.
constexpr int dealt(int i, int run, int lanes, int lane = 0) {
  return (i / run * lanes + lane) * run + i % run;
}

/// Of `Lines` lines over one step. Eight groups of lanes share the lines, and the four lanes of each the
/// depth.
template <Config C, Access How, int Lines>
class Share {
  using T = Element<C.type>;
  using Pair = tile::Pair<T>;
  static constexpr int size = sizeof(T);
  static constexpr int lines = Lines / 8;
  static constexpr int depths = C.tiling.depth / 4;
  static constexpr int depth_run = depths < 16 / size ? depths : 16 / size;

 public:
  /// A repair expects the lines in their usual order.
  static constexpr int line_run = How.along_depth || C.tiling.has_terms(C.type) ? 1
                                  : lines < 16 / size                           ? lines
                                                                                : 16 / size;

  /// `offset` is that of the matrix, and `line` the first of its `count` lines that the work needs.
  TW_INLINE Share(const Factor& factor, long long offset, long long line, long long count, const Work& work)
      : line_stride_(How.dense && !How.along_depth ? size : factor.line_stride),
        depth_stride_(How.dense && How.along_depth ? size : factor.depth_stride) {
    const int own_line = tile::lane_index() / 4 * line_run;
    const int own_depth = tile::lane_index() % 4 * depth_run;
    data_ = factor.data + offset + span_of<C>(line + own_line, line_stride_) +
            span_of<C>(work.first_depth + own_depth, depth_stride_);
    lines_ = count_before<C>(count, line, Lines) - own_line;
    depth_ = work.depth - own_depth;
  }

  /// Reads the next step, with zeros beyond the edges.
  TW_INLINE tile::Tile<T, Lines, C.tiling.depth> next() {
    Pair stored[How.along_depth ? lines : depths][(How.along_depth ? depths : lines) / 2];
    TW_UNROLL
    for (int outer = 0; outer < (How.along_depth ? lines : depths); ++outer) read_row(stored[outer], outer);
    data_ += span_of<C>(C.tiling.depth, depth_stride_);
    depth_ -= C.tiling.depth;

    tile::Tile<T, Lines, C.tiling.depth> step;
    TW_UNROLL
    for (int index = 0; index < lines * depths / 2; ++index) {
      const int i = index % lines;
      const int k = index / lines * 2;
      Pair& pair = step.strips[i / 2].fragments[k / 4].pairs[i % 2 + k % 4];
      if constexpr (How.along_depth) {
        pair = stored[i][k / 2];
      } else if constexpr (size == 2) {
        pair = {__byte_perm(stored[k][i / 2].bits, stored[k + 1][i / 2].bits, i % 2 == 0 ? 0x5410 : 0x7632)};
      } else {
        pair = Pair::of(stored[k][i / 2][i % 2], stored[k + 1][i / 2][i % 2]);
      }
    }
    return step;
  }

 private:
  static constexpr int inner_run = How.along_depth ? depth_run : line_run;
  static constexpr int piece = How.alignment / size < inner_run ? How.alignment / size : inner_run;

  template <class Piece>
  TW_INLINE Piece read(int outer, int inner) const {
    const int line = dealt(How.along_depth ? outer : inner, line_run, 8);
    const int depth = dealt(How.along_depth ? inner : outer, depth_run, 4);
    const char* address = data_ + span_of<C>(line, line_stride_) + span_of<C>(depth, depth_stride_);
    memory::Word<sizeof(Piece)> word{};
    if (line < lines_ && depth < depth_)
      word = How.is_read_once ? load_once<decltype(word)>(address) : load<decltype(word)>(address);
    return memory::from_bytes<Piece>(word);
  }

  template <int Count>
  TW_INLINE void read_row(Pair (&pairs)[Count], int outer) const {
    TW_UNROLL
    for (int i = 0; i < Count; i += ceil_div(piece, 2)) {
      if constexpr (piece == 1) {
        pairs[i] = Pair::of(read<T>(outer, 2 * i), read<T>(outer, 2 * i + 1));
      } else {
        const auto run = read<Run<Pair, piece / 2>>(outer, 2 * i);
        TW_UNROLL
        for (int j = 0; j < piece / 2; ++j) pairs[i + j] = run.values[j];
      }
    }
  }

  Offset<C> line_stride_, depth_stride_;
  const char* data_;
  int lines_, depth_;  ///< How many exist, from this lane's first on.
};

}  // namespace tilewave::matmul_kernel
