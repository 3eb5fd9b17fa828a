// What the attention kernels are launched with. Strides are in bytes.
#pragma once

#include "math/divisor.hpp"
#include "tilewave/tile/tensor_map.hpp"

namespace tilewave::attention_kernel {

struct Array {
  char* data;  ///< Null if the call has no such array.
  long long batch, head, row, column;
  bool wide;  ///< Whether a table has the wider of its two types: int64, or float32 for sinks.
};

/// Numbers the pieces of work. A unit is the heads of one sequence that share tiles. Units come in sections,
/// whose keys fit the L2 cache together. A section's tiles run from the last rows to the first, so that
/// causal attention ends with its lightest work.
struct Schedule {
  unsigned count;
  unsigned units;
  int row_tiles;
  int teams;            ///< Of a block.
  unsigned team_bytes;  ///< Of shared memory.
  bool heads_first;     ///< Whether units run through the heads before the batch, or the reverse.
  Divisor section_works;
  Divisor section_units;
  Divisor inner_units;  ///< Of whichever they run through first.
  Divisor splits;       ///< The ranges that a tile's keys are cut into: `joined` times `merged`.
  Divisor joined;       ///< Those that one block or cluster runs, and joins in shared memory.
  Divisor merged;       ///< The partial results that are left for the merge.
  Divisor join_width;   ///< The runs of columns that a warp joins at once.
  Divisor tile_heads;   ///< A tile's rows run through so many heads of a group before the next query.
  Divisor group;
  unsigned* taken;  ///< If it is not null, persistent blocks count here the work that they take.
};

/// What a first pass has found in the mask: for each step of each tile the `Step` flags, and a bit for each
/// score. Tiles along which the mask is broadcast share theirs.
struct Survey {
  unsigned char* flags;  ///< Null if there was no such pass: then the mask is read for every step.
  unsigned* bits;
  long long steps;
  long long batch, unit, row_tile;  ///< Strides, in steps.
};

/// exp(peak) * total is the sum of the exponentials of some scores.
struct alignas(8) Denominator {
  float peak;
  float total;
};

/// The results over each range of keys, by [batch][head][query][split], where there are several.
struct Partials {
  float* rows;
  Denominator* denominators;
  int pitch;             ///< The floats of a row.
  unsigned count;        ///< Of all their runs of columns, with the splits taken as one.
  unsigned batch_heads;  ///< The heads from one sequence to the next: none if they are packed.
  Divisor width;         ///< The runs that a warp merges at once.
  Divisor column_runs, queries, heads;
};

struct Arguments {
  Array q, k, v, out, lse, mask, sinks, kv_lengths, q_offsets, kv_offsets, page_table;
  int batch, queries, keys, pages;
  Divisor page_size;
  int before, after;
  bool top_left;
  float scale, softcap, scale_over_softcap;
  Schedule schedule;
  Survey survey;
  Partials partials;
};

struct MappedArguments {
  tile::TensorMap q_map;  ///< Its axes are columns, heads, queries and the batch.
  tile::TensorMap k_map;  ///< Its axes, and v's, are columns, keys, heads and the batch or the pages.
  tile::TensorMap v_map;
  tile::TensorMap out_map;   ///< As q's, with a box of one warp's rows.
  tile::TensorMap bias_map;  ///< As q's, with keys for columns.
  bool has_out_map;
  int box_keys;  ///< What one copy from a paged cache moves.
  Arguments plain;
};

}  // namespace tilewave::attention_kernel
