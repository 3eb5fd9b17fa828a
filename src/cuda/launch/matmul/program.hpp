// From a plan to the launches that carry it out. None of this needs a GPU.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <vector>

#include "cuda/device/matmul/arguments.hpp"
#include "cuda/device/matmul/config.hpp"
#include "cuda/runtime/kernel.hpp"
#include "cuda/runtime/tensor_map.hpp"
#include "plan/matmul/gpu_plan.hpp"

namespace tilewave::cuda {

/// Where each array lies in the workspace, by its role. Without a value it is the caller's.
using MatmulPlaces = std::array<std::optional<std::size_t>, 3>;

/// Arguments lack their addresses and tensor maps, which differ from call to call.
struct MatmulLaunch {
  matmul_kernel::Arguments arguments;
  std::vector<matmul_kernel::Side> sides;
  KernelSource source;
  LaunchShape shape;
  MatmulPlaces places;

  struct Copies {
    MatrixStack stack;
    TensorBox box;
  };
  std::optional<Copies> a_copies;
  std::optional<Copies> b_copies;
};

struct PackLaunch {
  matmul_kernel::PackArguments arguments;
  KernelSource source;
  LaunchShape shape;
  MatmulPlaces places;  ///< Of the copies.
};

struct MatmulProgram {
  bool swapped;  ///< Whether its a is the caller's second factor.
  std::optional<PackLaunch> pack;
  std::vector<MatmulLaunch> launches;
  std::size_t workspace_bytes = 0;
};

MatmulProgram make_matmul_program(const matmul_plan::Problem& given, const matmul_plan::GpuPlan& plan,
                                  const GpuDescription& gpu);

}  // namespace tilewave::cuda
