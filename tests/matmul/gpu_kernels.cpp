#include "matmul/gpu_kernels.hpp"

#include <stdexcept>

namespace tilewave::test {

matmul_plan::GpuPlan KernelTrial::plan(const matmul_plan::Problem& problem, GpuDescription gpu) const {
  std::vector<matmul_plan::GpuPlan> found;
  // An sm_86 splits float32 into terms wherever an sm_80 widens it.
  if (method != MatmulMethod::warpgroups) gpu.architecture = in_doubles ? 80 : 86;
  for (const matmul_plan::GpuPlan& plan : matmul_plan::gpu_plans(problem, gpu)) {
    const MatmulTiling& tiling = plan.tiling;
    const int own_variant = tiling.uses_shared_tiles() ? tiling.cluster : tiling.across;
    if (!plan.transposes && tiling.method == method && tiling.rows == rows && tiling.columns == columns &&
        (variant == 0 || own_variant == variant) && (plan.splits > 1) == splits &&
        tiling.in_doubles == in_doubles) {
      found.push_back(plan);
    }
  }
  if (found.empty()) throw std::runtime_error("no plan matches " + name);
  return packs ? found.front() : found.back();
}

namespace {

using enum MatmulMethod;
using enum DType;

Storage padded(DType type, bool transposed = false, const Dims& batch = {}) {
  return {type, batch, transposed, 8};
}
Storage turned(DType type, const Dims& batch = {}) { return {type, batch, true}; }

std::vector<KernelTrial> usual_trials() {
  return {
      {"WarpgroupsInClusters",
       {270, 300, 200, padded(bfloat16), padded(bfloat16), padded(bfloat16)},
       warpgroups,
       128,
       256,
       2},
      {"WarpgroupsOnOddSizes",
       {131, 203, 77, turned(float16), turned(float16), {float16}},
       warpgroups,
       128,
       160,
       2},
      {"WarpgroupsOnManyTurns",
       {9, 21, 130, padded(bfloat16, false, {3, 1}), padded(bfloat16, true, {3, 180}), {bfloat16}},
       warpgroups,
       64,
       64},
      {"WarpgroupsOnSplitDepth",
       {20, 135, 1304, {bfloat16, {2}}, padded(bfloat16), {.type = float32, .step = 2}},
       warpgroups,
       64,
       128,
       0,
       true},
      {"WarpgroupsOnFewColumns",
       {140, 11, 100, padded(float16), padded(float16), {float16}},
       warpgroups,
       128,
       16},
      {"WarpgroupsOnFloat32", {140, 150, 100, {float32}, {float32}, {float32}}, warpgroups, 128, 128},
      {"WarpgroupsOnSkinnyFloat32",
       {132, 19, 300, turned(float32, {2}), turned(float32, {2}), {float32}},
       warpgroups,
       128,
       32,
       0,
       true},
      {"WarpsOnPackedRows",
       {140, 150, 201, turned(bfloat16), {bfloat16}, padded(bfloat16)},
       warps,
       128,
       128,
       0,
       false,
       true},
      {"WarpsOnHalfAlignedRows", dense_trial(bfloat16, 100, 100, 100, {2}), warps, 128, 128},
      {"WarpsOnUnalignedRows",
       {67, 71, 139, turned(float16, {2}), turned(float16, {2}), {float16}},
       warps,
       64,
       64},
      {"WarpsOnSkinnyRows",
       {19, 150, 330, {bfloat16}, {.type = bfloat16, .offset = 2}, {.type = float64, .offset = 1}},
       warps,
       16,
       128},
      {"WarpsOnFloat32", {130, 70, 101, {float16}, turned(float32), {float32}}, warps, 128, 64},
      {"FragmentsOnEvenSizes", dense_trial(bfloat16, 24, 24, 24, {9}), fragments, 32, 32},
      {"FragmentsOnOddSizes",
       {13, 35, 41, turned(float16, {5}), {float16, {5}, true, 1, 2}, {float32}},
       fragments,
       16,
       32},
      {"FragmentsOnFloat32", dense_trial(float32, 35, 40, 150, {2}), fragments, 32, 32, 0, true},
      {"FragmentsOnMixedTypes", {15, 9, 40, {float32, {2}}, {int8, {2}, true}, {float32}}, fragments, 16, 16},
      {"DotsAlongTheDepth", {1, 37, 2200, {bfloat16}, turned(bfloat16), {bfloat16}}, dots, 1, 1, 32},
      {"DotsAlongTheColumns", dense_trial(float32, 2, 44, 700), dots, 1, 4, 1, true},
      {"DotsOnTinyMatrices", dense_trial(float64, 3, 3, 3, {50}), dots, 1, 1, 1},
      {"FragmentsOnSlicedDepth",
       {19, 72, 600, padded(bfloat16, true), {bfloat16}, {bfloat16}},
       fragments,
       16,
       64,
       8},
      {"WarpgroupsOnWideTiles",
       {130, 152, 72, {float16}, turned(float16), {float16}},
       warpgroups,
       128,
       144,
       1},
  };
}

std::vector<KernelTrial> trials_in_doubles() {
  return {
      {"WarpsOnFloat64", {70, 67, 37, turned(float64), {float64}, {float16}}, warps, 64, 64},
      {"WarpgroupsOnFloat64", {140, 150, 50, {float64}, {float64}, {float64}}, warpgroups, 128, 128},
      {"WarpgroupsOnWidenedFloat32",
       {72, 36, 52, turned(float32), turned(float32), {float32}},
       warpgroups,
       64,
       32},
      {"FragmentsOnFloat64", {36, 34, 75, turned(float64), {float64}, {float16}}, fragments, 32, 32, 4},
      {"FragmentsOnWidenedFloat32", dense_trial(float32, 35, 28, 12, {2, 3}), fragments, 32, 32, 1},
  };
}

}  // namespace

const std::vector<KernelTrial>& kernel_trials() {
  static const std::vector<KernelTrial> all = [] {
    std::vector<KernelTrial> trials = usual_trials();
    for (const KernelTrial& kernel : trials_in_doubles()) trials.emplace_back(kernel).in_doubles = true;
    return trials;
  }();
  return all;
}

}  // namespace tilewave::test
