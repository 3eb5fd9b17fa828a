// What one thread block does to its lines in a pass of a GPU transform.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace tilewave {

enum class BlockCore : std::uint8_t {
  forward,
  inverse,
  convolution,  ///< Forward, a product with a spectrum, and back through the same radices in reverse.
  rader,        ///< A convolution of p - 1 permuted points, after the butterflies of p's cofactor.
};

/// What lies between two barriers.
struct BlockPhase {
  enum class Kind : std::uint8_t {
    move,
    cofactor,
    forward,
    inverse,
    convolve,
    convolve_pairs,
    backward,
    untangle
  };

  Kind kind;
  int digit;  ///< Which of the radices, or of the cofactor's radices, it transforms.
  int radix;
  int items;  ///< In a line, or in a mirrored pair of lines if it `takes_pairs`. Points, for a move.
  bool twiddled = false;
  bool loads = false;
  bool stores = false;
  bool holds = false;  ///< Whether it must have all of its points in registers at once.

  bool takes_pairs() const { return kind == Kind::untangle || kind == Kind::convolve_pairs; }
};

/// The cost of fused elementwise work, for each element.
struct FusedCost {
  int instructions = 0;
  int accesses = 0;  ///< Beyond the one that a plain transform has.
  double bytes = 1;  ///< Of memory traffic, as a share of a plain transform's.
};

/// Where a block's lines come from or go to.
struct BlockSide {
  bool on_chip = false;  ///< In a tile that the kernel's passes share.
  bool across =
      false;  ///< Whether a point's neighbour in memory is the next line's rather than its own line's.
  bool half = false;     ///< Whether only the first half of a line is there: the rest is padding or symmetry.
  bool real = false;     ///< Whether a point is one real number.
  bool tangled = false;  ///< Whether memory holds a real signal's bins.
  bool folded = false;   ///< Whether it holds the rows of a cosine or sine transform.
  bool woven = false;    ///< Whether it holds them as Format::woven_samples, which then need no folding.
  int alignment = 128;   ///< Of the rows, or of the columns' rows, up to a cache line.
  FusedCost fused;
};

struct BlockWork {
  BlockCore core = BlockCore::forward;
  int point_bytes = 8;
  std::vector<int> radices;
  std::vector<int> cofactor;  ///< Rader's.
  BlockSide source;
  BlockSide target;
  bool shifted = false;   ///< Whether it continues the stages of an earlier pass.
  bool mirrored = false;  ///< Whether it needs its lines in pairs, to untangle them.
  bool paired = false;    ///< Whether its convolution is of a real signal, whose bins need pairs of points.
  std::optional<FusedCost> middle;  ///< Of a round trip.
  int tile_lines = 1;               ///< The lines, or pairs, of one tile. A pass on its own has tiles of one.

  /// Points in a line.
  int length() const;
  /// In a line, or in a mirrored pair of lines, if the target is tangled or woven.
  int bin_pairs() const;
  /// Whether one butterfly has all of a real row's points, and so makes its bins too. Stored pair by pair,
  /// the bins of such short rows would fill no sector of memory.
  bool untangles_in_registers() const;
  std::vector<BlockPhase> phases() const;
};

/// How a kernel is laid over the hardware.
struct KernelShape {
  int tiles = 0;    ///< In a block.
  int cluster = 1;  ///< Blocks to a tile.
  int threads = 0;
  int resident = 0;   ///< Blocks on one multiprocessor, which caps their registers.
  int set_aside = 0;  ///< The shared memory of those blocks together. The rest is L1 cache.

  int lines(const BlockWork& work) const;
  /// A phase's items in one block.
  int items(const BlockPhase& phase, const BlockWork& work) const;
  /// How many of a phase's items each thread reads before it works on the first.
  int group(const BlockPhase& phase, const BlockWork& work) const;
};

int product_of(const std::vector<int>& radices);

}  // namespace tilewave
