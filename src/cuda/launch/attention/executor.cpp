#include "cuda/launch/attention/executor.hpp"

#include <algorithm>
#include <future>
#include <numeric>
#include <tuple>
#include <type_traits>
#include <utility>

#include "core/cache.hpp"
#include "core/layout.hpp"
#include "core/text.hpp"
#include "core/workspace.hpp"
#include "cuda/launch/attention/kernel_source.hpp"
#include "cuda/launch/attention/program.hpp"
#include "cuda/launch/portable.hpp"
#include "cuda/runtime/device.hpp"
#include "cuda/runtime/memory.hpp"
#include "cuda/runtime/tensor_map.hpp"

namespace tilewave::cuda {
namespace {

using namespace attention_plan;
using attention_kernel::Config;

struct Needs {
  Config config;
  bool surveys;
  bool merges;

  bool operator==(const Needs&) const = default;
};

struct NeedsHash {
  std::size_t operator()(const Needs& needs) const {
    return hash_combine(needs.config.tiling.rows, needs.config.tiling.keys);
  }
};

struct Kernels {
  /// They compile side by side.
  Kernels(const Needs& needs, int device) {
    std::future<std::shared_ptr<const Kernel>> surveying;
    std::future<std::shared_ptr<const Kernel>> merging;
    if (needs.surveys)
      surveying = std::async(std::launch::async, Kernel::load, survey_source(needs.config), device);
    if (needs.merges)
      merging = std::async(std::launch::async, Kernel::load, merge_source(needs.config), device);
    attention = Kernel::load(attention_source(needs.config), device);
    if (needs.surveys) survey = surveying.get();
    if (needs.merges) merge = merging.get();
  }

  std::shared_ptr<const Kernel> survey, attention, merge;
};

attention_kernel::MappedArguments with_tensor_maps(const attention_kernel::Arguments& arguments,
                                                   const Problem& problem, const GpuPlan& plan, int device) {
  const auto axis = [](std::int64_t extent, std::int64_t stride, int box = 1) {
    return stride == 0
               ? TensorAxis{1, 16, box}
               : TensorAxis{static_cast<std::uint64_t>(extent), static_cast<std::uint64_t>(stride), box};
  };
  const auto head = [&](int dim) {
    return TensorRows{2, static_cast<std::uint64_t>(dim),
                      std::gcd(plan.tiling.pitch(round_up(dim, 16), 2), 128)};
  };
  const int bias_size = plan.tiling.bias_size;
  const TensorRows biases{bias_size, static_cast<std::uint64_t>(problem.keys),
                          std::gcd(plan.tiling.keys * bias_size, 128)};
  const auto map = [&](const attention_kernel::Array& array, TensorRows columns,
                       std::initializer_list<TensorAxis> axes) {
    return make_tensor_map(array.data, columns, axes, device);
  };
  const bool is_paged = problem.form == Form::paged;
  const int box_keys =
      is_paged ? static_cast<int>(std::gcd(problem.page_size, plan.tiling.keys)) : plan.tiling.keys;
  const auto by_keys = [&](const attention_kernel::Array& array, int dim) {
    return map(
        array, head(dim),
        {axis(is_paged ? problem.page_size : problem.keys, array.row, box_keys),
         axis(problem.kv_heads, array.head), axis(is_paged ? arguments.pages : problem.batch, array.batch)});
  };
  const auto by_queries = [&](const attention_kernel::Array& array, TensorRows columns, int rows) {
    const int heads = std::min(plan.tile_heads, rows);
    return map(array, columns,
               {axis(problem.heads, array.head, heads), axis(problem.queries, array.row, rows / heads),
                axis(problem.batch, array.batch)});
  };
  const bool has_out_map =
      plan.tiling.staged && plan.split.count() == 1 &&
      suits_tensor_copies(problem.out, 2, alignment_of(reinterpret_cast<std::uintptr_t>(arguments.out.data)));
  return {
      .q_map = by_queries(arguments.q, head(problem.key_dim), plan.tiling.rows),
      .k_map = by_keys(arguments.k, problem.key_dim),
      .v_map = by_keys(arguments.v, problem.value_dim),
      .out_map = has_out_map ? by_queries(arguments.out, head(problem.value_dim), plan.tiling.warp_rows())
                             : tile::TensorMap{},
      .bias_map = bias_size > 0 ? by_queries(arguments.mask, biases, plan.tiling.rows) : tile::TensorMap{},
      .has_out_map = has_out_map,
      .box_keys = box_keys,
      .plain = arguments};
}

/// The addresses from sequence `first` of a batch on.
AttentionAddresses from_sequence(AttentionAddresses addresses, const Problem& problem, std::int64_t first) {
  const auto skip = [&]<class Void>(Void*& address, const Strides& strides) {
    using Byte = std::conditional_t<std::is_const_v<Void>, const char, char>;
    address = static_cast<Byte*>(address) + first * strides.batch;
  };
  skip(addresses.q, problem.q);
  skip(addresses.out, problem.out);
  skip(addresses.mask, problem.mask);
  if (problem.lse) skip(addresses.lse, *problem.lse);
  if (problem.kv_lengths) skip(addresses.kv_lengths, problem.kv_lengths->strides);
  if (problem.page_table) {
    skip(addresses.page_table, problem.page_table->strides);
  } else {
    skip(addresses.k, problem.k);
    skip(addresses.v, problem.v);
  }
  return addresses;
}

class GpuExecutor final : public Executor {
 public:
  GpuExecutor(int device, AttentionPlanner planner)
      : planner_(std::move(planner)),
        device_(device),
        starts_early_(describe_device(device).architecture >= 90) {}

  void run(const Problem& problem, const AttentionAddresses& addresses,
           const Context& context) const override {
    const GpuPlan plan = planner_(problem, alignments_of(addresses));
    if (plan.works <= most_works && problem.heads <= most_works) {
      launch(problem, plan, addresses, context);
    } else if (problem.batch > 1 && problem.form != Form::packed) {
      Problem part = problem;
      part.batch = problem.batch / 2;
      run(part, addresses, context);
      part.batch = problem.batch - part.batch;
      run(part, from_sequence(addresses, problem, problem.batch / 2), context);
    } else {
      fail(ErrorKind::value, "attention", problem.heads, " heads of ", problem.queries,
           " queries are too many for one sequence, or one packed call, on a GPU");
    }
  }

  std::string describe(const Problem& problem) const override { return planner_(problem, {}).describe(); }

 private:
  void launch(const Problem& problem, const GpuPlan& plan, const AttentionAddresses& addresses,
              const Context& context) const {
    const AttentionTiling& tiling = plan.tiling;
    const AttentionProgram program(problem, plan, addresses);
    // Few queries are split and surveyed once their keys have grown, and nothing should be compiled then.
    const bool surveys = program.survey_blocks() > 0;
    const Needs needs{.config = config_of(problem, plan, addresses),
                      .surveys = surveys || (problem.mask_type && problem.queries <= 16),
                      .merges = program.merge_blocks() > 0 || problem.queries <= 16};
    const auto kernels = kernels_.get(needs, [&] { return std::make_shared<Kernels>(needs, device_); });
    const Workspace workspace(program.workspace_bytes(), Device::cuda(device_), context, pool_allocator());
    const attention_kernel::Arguments arguments = program.arguments(workspace.data());

    if (surveys)
      kernels->survey->launch({program.survey_blocks(), attention_kernel::survey_threads}, &arguments,
                              context.stream);
    const LaunchShape shape{plan.blocks, tiling.threads(plan.teams), plan.shared_bytes(),
                            surveys && starts_early_, plan.split.blocks};
    if (tiling.uses_warpgroups()) {
      const auto mapped = with_tensor_maps(arguments, problem, plan, device_);
      kernels->attention->launch(shape, &mapped, context.stream);
    } else {
      kernels->attention->launch(shape, &arguments, context.stream);
    }
    if (program.merge_blocks() > 0) {
      kernels->merge->launch({program.merge_blocks(), attention_kernel::merge_threads, 0, starts_early_},
                             &arguments, context.stream);
    }
  }

  AttentionPlanner planner_;
  int device_;
  bool starts_early_;
  mutable Cache<Needs, Kernels, NeedsHash> kernels_{256};
};

}  // namespace

std::unique_ptr<Executor> make_attention_executor(const Signature& signature) {
  const int device = signature.device.index;
  return make_attention_executor(
      device, [gpu = gpu_to_plan_for(device)](const Problem& problem, Alignments alignments) {
        // A search takes microseconds, and the layers of a model repeat one problem.
        thread_local std::tuple<Problem, Alignments, int> last_given;
        thread_local GpuPlan last_plan;
        if (const auto given = std::tie(problem, alignments, gpu.architecture); given != last_given) {
          last_plan = choose_gpu_plan(problem, alignments, gpu);
          last_given = given;
        }
        return last_plan;
      });
}

std::unique_ptr<Executor> make_attention_executor(int device, AttentionPlanner planner) {
  return std::make_unique<GpuExecutor>(device, std::move(planner));
}

}  // namespace tilewave::cuda
