// What an FFT kernel is compiled for. The host fills these structs in and prints them into the kernel's
// source.
//
// A block transforms several *lines* at once: whole signals, or the columns of one four-step pass. A *pass*
// is a list of *steps*, with a barrier between neighbours. A step is a number of *items*, dealt to the
// threads in turn; an item reads a few points from the source or from shared memory, transforms them in
// registers and writes them. It writes shared memory where it read it, so one barrier a step is enough.
//
// A kernel runs one pass, or several over a *tile*: a signal or a plane that stays in the shared memory of a
// block or of a cluster. Each block keeps its lines of the tile as rows, and the next pass's lines are the
// columns.
#pragma once

#include "tilewave/dtype.hpp"
#include "tilewave/padding.hpp"

namespace tilewave::fft_kernel {

/// The function sum(index / divisor * coefficient). Every weighted sum of an index's mixed-radix digits can
/// be written so, and needs no term for digits that continue one another.
struct Form {
  struct Term {
    unsigned divisor = 1;
    int coefficient = 0;
  };
  static constexpr int capacity = 8;
  Term terms[capacity];

  constexpr Term term(int index) const { return index < capacity ? terms[index] : Term{}; }
};

enum class Work : unsigned char {
  move,            ///< Nothing: the step only carries points between global and shared memory.
  forward,         ///< Twiddle factors, then a butterfly.
  forward_real,    ///< The only butterfly of a real signal's pairs of samples, which then become its bins.
  inverse,         ///< The same with conjugate roots.
  convolve,        ///< `forward`, a product with the spectrum, then the first butterfly of the inverse.
  convolve_pairs,  ///< The same for the bins of a real signal, which need two butterflies at once.
  untangle         ///< Pairs of mirrored points become bins of a real signal.
};

struct Step {
  Work work = Work::move;
  bool loads = false;   ///< From the source instead of shared memory.
  bool stores = false;  ///< To the target instead of shared memory.
  int items = 1;
  int group = 1;   ///< Items that a thread reads before it works on the first, to hide the latency.
  int radix = 1;   ///< Points in an item.
  int loaded = 0;  ///< How many of them the source has. The rest are Bluestein's padding.
  int stored = 0;  ///< How many of them the target has.
  int pairs = 0;   ///< For `untangle`, those of a line. An item has half as many as points.

  Form line;              ///< Item -> its line in the block.
  Form point;             ///< Item -> the index in the line of its first point, in natural order.
  int point_step = 0;     ///< From one point's index to the next's.
  Form offset;            ///< Item -> its first point in shared memory; for `move`, its line's start.
  int offset_step = 0;    ///< From one point in shared memory to the next.
  Form position;          ///< For `move` and the steps on pairs: point -> its distance from the line's start.
  int permutation = -1;   ///< Or where that distance is in the `positions` table.
  Form twiddle;           ///< Item -> which twiddle factor it needs.
  int twiddle_count = 1;  ///< How many different ones there are. A single one is 1, and not stored.
  int twiddle_start = 0;  ///< Of [slot][twiddle] in the `twiddles` table.
  int shift_slot = -1;    ///< Of [slot][line's shift] in the `shifts` table, in a later pass of a four-step.

  /// Of each slot in the table. The mirror of butterfly 0 needs one more.
  constexpr int twiddle_entries() const { return twiddle_count + int{work == Work::convolve_pairs}; }
};

/// How the complex points that are transformed relate to the elements in memory.
enum class Format : unsigned char {
  points,         ///< One element each. A real element has no imaginary part.
  sample_pairs,   ///< Two neighbouring samples of a real signal of even length.
  tangled_bins,   ///< The spectrum of such pairs; memory holds the bins of the real signal.
  half_bins,      ///< For a source: the lower half of a real signal's bins, the upper half folded onto it.
  woven_samples,  ///< For a target: pairs of the even samples, then of the odd ones backward.
};

/// The source or the target of a kernel.
struct Port {
  Format format = Format::points;
  DType type = DType::complex64;
  bool is_inner = false;  ///< Whether it holds points between two passes, which need no scale or conjugation.
  int alignment = 1;      ///< Of each access.
  bool contiguous = false;  ///< Whether the stride is the element's size.
  bool paired = false;      ///< Whether one access moves both samples of a pair.
  bool bounded = false;     ///< Whether the points can reach past the elements.
  bool chirped = false;     ///< Whether points are multiplied by Bluestein's chirp.
  bool split = false;       ///< Whether lines are parts of the signals in memory.
  bool streaming = false;   ///< Whether accesses bypass the L1 cache.
  int folds = 0;            ///< In a cosine or sine transform, how many real samples make up an element.
  int tile_pitch = 0;       ///< Bytes between the rows of a tile; 0 for global memory.
  int tile_rows = 0;        ///< For a source, the rows of one tile that each block holds.
};

/// What a kernel does before its first pass.
struct Start {
  bool warms_tables = false;
  bool takes_turn = false;  ///< Whether it may overlap its neighbours in the stream.
};

struct Block {
  int threads = 1;
  int lines = 1;
  int cluster = 1;        ///< Blocks that share a tile.
  int tile_lines = 1;     ///< Lines in a tile, where mirrored pairs count as one.
  int rank = 1;           ///< Of the axes that number the lines. The first runs through a tile.
  bool wide = false;      ///< Whether line numbers need 64 bits.
  bool split = false;     ///< Whether lines are parts of signals.
  bool ragged = false;    ///< Whether the first axis is rounded up to whole blocks.
  bool backward = false;  ///< Whether the first blocks take the last lines.
  bool reads_ahead = false;
  int mirrored_axis = -1;  ///< The axis, if any, whose columns the block's two halves take in mirrored pairs.
  int shift_axes = 0;  ///< If that axis pairs shifts instead, the axes after `rank` that then find each line.
  int length = 1;      ///< Points in a line.
  int line_offset = 0;   ///< From one line in shared memory to the next.
  int zero_offset = -1;  ///< In Rader's algorithm, where a convolution's row keeps the point it leaves out.
  int first_kept_slot = 0;  ///< The shifts of the steps after the first are copied to shared memory,
  int kept_slots = 0;
  int kept_offset = 0;  ///< to here, so that those steps do not each wait for global memory.
};

/// How the points in the middle of a round trip relate to the bins that its work sees.
enum class Bins : unsigned char {
  all,      ///< They are the same.
  folded,   ///< The bins are the lower half of the points of a real signal of odd length.
  tangled,  ///< As Format::tangled_bins.
};

/// The words of the arguments that give an address or a position for each element of each line: its value at
/// the start, its step from one element to the next, and one step for each axis of the lines.
struct Track {
  static constexpr int start = 0;
  static constexpr int step = 1;
  static constexpr int extra = 2;  ///< A position's limit, or the bytes that it moves a padded array by.
  static constexpr int rows = 3;
};

enum class Reach : unsigned char {
  number,    ///< Its value stands in place of its track's start and step.
  per_line,  ///< One element serves a line.
  contiguous,
  strided,
};

/// An array that fused work reads or writes.
struct Operand {
  DType type = DType::float32;
  Reach reach = Reach::number;
  int word = 0;         ///< Where its track is.
  int alignment = 1;    ///< Of each access.
  bool paired = false;  ///< Whether one access can move both samples of a pair.
  bool is_padded = false;
};

struct SideConfig {
  int word = 0;  ///< Where its first element and their count are, and then the track of its boundary.
  int rank = 1;  ///< These two are the Block's.
  bool wide = false;
  bool cropped = false;  ///< Whether it is given other elements too.
  bool has_boundary = false;
  Padding padding = Padding::zeros;
};

}  // namespace tilewave::fft_kernel
