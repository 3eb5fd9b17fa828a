// What an FFT kernel is told at launch.
#pragma once

#include "math/divisor.hpp"
#include "math/fold.hpp"

namespace tilewave::fft_kernel {

/// Where a line is in the source or the target, or how far one step along an axis moves it.
struct Place {
  long long bytes = 0;  ///< To the start of its signal.
  int index = 0;        ///< Of its first point in that signal.
};

struct LineAxis {
  Divisor extent;
  Place source;
  Place target;
  int shift = 0;  ///< What one step adds to the line's index in the `shifts` table.
};

struct PortArguments {
  long long stride = 0;    ///< Bytes between a signal's elements.
  int count = 0;           ///< Elements in a signal.
  int step = 1;            ///< Points of the signal between a line's points.
  bool conjugate = false;  ///< An inverse transform is a forward one between two conjugations.

  // The source's chirp and the target's are one table. Knowing that, the compiler would keep it in registers.
  const void* chirp = nullptr;         ///< By point of the signal, zero past its end.
  const void* point_roots = nullptr;   ///< A tangled bin's root is this, by point of the line,
  const void* column_roots = nullptr;  ///< times this, by the index of the line's first point.

  // As in TrigSide, for a port with folds.
  const void* weights = nullptr;
  Fold real;
  Fold imaginary;
  int samples = 0;
  bool alternates = false;  ///< Whether odd woven samples change their sign.
};

/// Complex constants in the kernel's precision, but for `positions`.
struct Tables {
  const void* twiddles = nullptr;
  const void* shifts = nullptr;
  const void* spectrum = nullptr;  ///< By source point. In a real round trip, the roots that untangle it.
  const unsigned short* positions = nullptr;
};

/// A block asks L2 for `share` bytes of the source, those of a block that will soon start.
struct ReadAhead {
  long long start = 0;  ///< Of block 0's.
  long long limit = 0;
  int share = 0;
};

struct PassArguments {
  PortArguments source;
  PortArguments target;
  Tables tables;
  double scale = 1;
  double forward_scale = 1;           ///< Of the bins in the middle of a round trip.
  unsigned long long line_count = 0;  ///< Mirrored pairs count as one.
  int shift_count = 0;                ///< In each slot of the table.
  int bin_step = 1;                   ///< The product of the earlier passes' lengths.
  int half_length = 0;                ///< Of a real signal. Bin k's mirror is half_length - k,
  int mirror_point = 0;               ///< and half_length is mirror_point * target.step + mirror_column.
  int mirror_column = 0;
  unsigned first_extent = 0;  ///< Of the first axis, before it was rounded up.
  ReadAhead ahead;
};

/// The host packs these by hand, for any number of passes, axes and words.
template <int Passes, int Rank, int Words>
struct Arguments {
  char* source;
  char* target;
  struct {
    PassArguments pass;
    LineAxis axes[Rank];
  } passes[Passes];
  long long words[Words];  ///< For fused work.
};

}  // namespace tilewave::fft_kernel
