// Choosing the kernels of a product on a GPU.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "math/matmul_tiling.hpp"
#include "plan/gpu.hpp"
#include "plan/matmul/problem.hpp"

namespace tilewave::matmul_plan {

/// Up to three kernels: one that packs factors, the product itself, and one that joins partial sums.
struct GpuPlan {
  MatmulTiling tiling;
  bool transposes = false;  ///< Whether the rest applies to the transposed problem.
  bool packs_a = false;
  bool packs_b = false;
  std::int64_t splits = 1;  ///< The ranges of the depth that are summed apart. None if there is no depth.
  std::int64_t split_depth = 0;
  bool joins = false;
  double microseconds = 0;  ///< As estimated.

  bool packs(Role role) const { return role == a ? packs_a : packs_b; }
  std::string describe(DType type) const;
};

/// Also the name of its kernel and of that kernel's header.
const char* name_of(MatmulMethod method);

/// Whether b is split into planes of bfloat16 terms as it is packed.
constexpr bool packs_terms(const MatmulTiling& tiling, DType type) {
  return tiling.has_terms(type) && tiling.uses_shared_tiles();
}

/// Whether an epilogue is short and narrow enough for the registers that a product's kernel can spare. If
/// not, it runs in the kernel that joins partial sums.
bool is_light(const Problem& problem);

/// Whether one of the steps of `epilogue` is a GELU that is only rounded to 16 bits, and so may be rougher.
bool is_narrow_gelu(const elementwise::Expression& epilogue, const elementwise::Step& step);

/// The tiling of the kernel that joins `splits` partial sums.
MatmulTiling joining_tiling(std::int64_t splits);

/// The lines of a factor's packed copy, in the order of the original's.
Lines packed_lines(const Lines& original, DType type);

/// The distance between the matrices of a factor's tensor map, which reaches all its batch axes through one.
std::int64_t matrix_stride(const Problem& problem, Role role);

/// Every plan worth considering. Those for `warpgroups` need an sm_90.
std::vector<GpuPlan> gpu_plans(const Problem& given, const GpuDescription& gpu);

/// The one of them that is estimated to be fastest.
GpuPlan choose_gpu_plan(const Problem& problem, const GpuDescription& gpu);

}  // namespace tilewave::matmul_plan
