// Choosing how a product is cut into blocks on a CPU.
#pragma once

#include <cstdint>
#include <string>

#include "plan/matmul/problem.hpp"

namespace tilewave::matmul_plan {

/// How many bfloat16 numbers add up to any of a type.
constexpr int slices_of(DType type) { return type == DType::bfloat16 ? 1 : type == DType::float16 ? 2 : 3; }

/// Of a tile of pairs. Three cover a square of slices, and their sums fit the registers.
inline constexpr int pair_rows = 11;

struct CpuMachine {
  int lanes;
  int tile_columns;  ///< Of the widest register tile.
  int sweep_rows;
  int dot_rows;  ///< Of a tile of dot products.
  std::int64_t l2_bytes;
  bool has_amx = false;
  bool has_pairs = false;
  bool is_intel = false;             ///< The makers' cores want different prefetches.
  double multiply_add_cycles = 0.5;  ///< For a vector.
};

enum class CpuMethod : std::uint8_t {
  tiles,   ///< Vectors run along the rows of b.
  stream,  ///< The same for few rows of a, so b is read once, a few long rows at a time.
  sweeps,  ///< The same for so few that a's part stays in registers.
  dots,    ///< Vectors run along the depth.
  amx,     ///< The matrix unit multiplies bfloat16 slices of the factors.
  pairs,   ///< Vectors multiply bfloat16 factors, in the same layout, two along the depth at once.
};

/// How b reaches the kernels.
enum class CpuForm : std::uint8_t { in_place, lines, panels };

/// A thread takes a block of the result at a time, and goes through it in steps whose factors fit its cache.
/// Nothing here depends on the number of threads, so neither does the order of any sum.
struct CpuPlan {
  CpuMethod method = CpuMethod::tiles;
  bool transposes = false;  ///< Whether the rest applies to the transposed problem.
  bool copies_a = false;
  CpuForm b_form = CpuForm::in_place;
  bool has_native_b = false;      ///< Whether its elements are aligned, and of the sums' type.
  bool buffers_out = false;       ///< Whether sums are kept apart from the result until they are complete.
  bool rounds_in_kernel = false;  ///< Whether the sums go from their registers to a bfloat16 result.
  std::int64_t block_rows = 0;
  std::int64_t block_columns = 0;
  std::int64_t step_rows = 0;
  std::int64_t step_columns = 0;
  std::int64_t step_depth = 0;
  std::int64_t step_matrices = 1;  ///< Small ones go through each kernel several at a time.
  std::int64_t splits = 1;         ///< The ranges of the depth that threads may sum apart.
  int slices = 0;                  ///< Of each factor, with the last two methods.
  bool prefetches_a = false;       ///< Whether a step may fetch the next one's part into the L2 cache.
  bool prefetches_b = false;
  bool prefetches_out = false;
  std::int64_t b_lines_ahead = 0;  ///< How far ahead the kernels fetch b into the L1 cache.
  std::int64_t b_elements_ahead = 0;
  double cycles = 0;  ///< An estimate for all matrices, on one thread.
  double bytes = 0;   ///< Of all arrays.

  bool is_dots() const { return method == CpuMethod::dots; }
  std::string describe() const;
};

CpuPlan choose_cpu_plan(const Problem& given, const CpuMachine& machine);

/// Whether a kernel that walks along its lines in place meets a new cache line, and no recent one, each time.
bool is_scattered(const Lines& lines);

}  // namespace tilewave::matmul_plan
