#include "cuda/launch/fusion/overlap_add.hpp"

#include "core/cache.hpp"
#include "core/layout.hpp"
#include "core/text.hpp"
#include "math/integers.hpp"

namespace tilewave::cuda {
namespace {

using fusion::OverlapWalk;
using overlap_kernel::block_threads;
using std::int64_t;

static_assert(overlap_kernel::most_axes == max_rank);

/// What divides the distance in bytes between any two runs of `run` elements, or 0 if the elements of a run
/// are not side by side in both arrays and in the same frames.
int stride_alignment(const OverlapWalk& walk, int run) {
  const int size = size_of(walk.type);
  const Axis<3>& first = walk.axes[0];
  const bool is_along_time = first.strides[OverlapWalk::time] != 0;
  const int64_t step = is_along_time ? walk.sample_stride : first.strides[OverlapWalk::frames];
  if (run > 1 && (first.strides[OverlapWalk::result] != size || step != size || first.extent % run != 0))
    return 0;
  if (is_along_time && (walk.hop | walk.start | walk.frame_length) % run != 0) return 0;

  int64_t bits = run * size | walk.frame_stride | walk.sample_stride * (is_along_time ? run : 1);
  for (const Axis<3>& axis : walk.axes)
    bits |=
        (axis.strides[OverlapWalk::result] | axis.strides[OverlapWalk::frames]) * (&axis == &first ? run : 1);
  return alignment_of(bits);
}

class Executor final : public fusion::Executor {
 public:
  Executor(const fusion::OverlapAddProblem& problem, int device) : walk_(problem), device_(device) {}

  void run(std::span<const std::byte* const> operands, std::span<std::byte* const> results,
           const Context& context) const override {
    const int alignment = alignment_of(reinterpret_cast<std::uintptr_t>(operands[0]) |
                                       reinterpret_cast<std::uintptr_t>(results[0]));
    const auto loaded = loaded_.get(alignment, [&] {
      const OverlapAddLaunch launch(walk_, alignment);
      return std::make_shared<Loaded>(Loaded{launch, Kernel::load(launch.source, device_)});
    });
    overlap_kernel::Arguments arguments = loaded->launch.arguments;
    arguments.frames = reinterpret_cast<const unsigned char*>(operands[0]);
    arguments.divisors = walk_.divides ? operands[1] : nullptr;
    arguments.result = reinterpret_cast<unsigned char*>(results[0]);
    loaded->kernel->launch(loaded->launch.shape, &arguments, context.stream);
  }

  std::string describe() const override {
    const OverlapAddLaunch launch(walk_, 16);
    return text(launch.shape.blocks, " blocks of ", block_threads, " threads, each with a run of ",
                launch.run);
  }

 private:
  struct Loaded {
    OverlapAddLaunch launch;
    std::shared_ptr<const Kernel> kernel;
  };

  OverlapWalk walk_;
  int device_;
  mutable Cache<int, Loaded> loaded_{8};
};

}  // namespace

OverlapAddLaunch::OverlapAddLaunch(const OverlapWalk& walk, int alignment) : run(16 / size_of(walk.type)) {
  while (stride_alignment(walk, run) == 0) run /= 2;
  arguments = {.runs = 1,
               .start = walk.start,
               .covered = walk.frame_count == 0 ? 0 : (walk.frame_count - 1) * walk.hop + walk.frame_length,
               .frame_count = walk.frame_count,
               .frame_length = walk.frame_length,
               .sample_stride = walk.sample_stride,
               .term_stride = walk.frame_stride - walk.hop * walk.sample_stride,
               .hop = Divisor(walk.hop)};
  for (int index = 0; index < walk.axes.size(); ++index) {
    const auto& [extent, strides] = walk.axes[index];
    const int step = index == 0 ? run : 1;
    arguments.axes[index] = {Divisor(extent / step), strides[OverlapWalk::result] * step,
                             strides[OverlapWalk::frames] * step, strides[OverlapWalk::time] * step};
    arguments.runs *= extent / step;
  }
  shape = {ceil_div<int64_t>(arguments.runs, block_threads), block_threads};

  const DType real = real_of(walk.type);
  const bool is_wide =
      std::max<int64_t>({arguments.runs, arguments.covered, walk.hop}) >= int64_t{Divisor::narrow_limit};
  source = {"overlap_add_kernel",
            text(R"(#include "cuda/device/fusion/overlap_add.hpp"
using namespace tilewave::overlap_kernel;
extern "C" __global__ void __launch_bounds__(block_threads)
    overlap_add_kernel(const __grid_constant__ Arguments arguments) {
  overlap_add<)",
                 real == DType::float32 ? "float" : "double", ", ", run * size_of(walk.type) / size_of(real),
                 ", ", std::min(alignment, stride_alignment(walk, run)), ", ", walk.axes.size(), ", ",
                 is_wide ? "unsigned long long" : "unsigned", ">(arguments);\n}\n")};
}

std::unique_ptr<const fusion::Executor> make_overlap_add_executor(const fusion::OverlapAddProblem& problem,
                                                                  int device) {
  return std::make_unique<Executor>(problem, device);
}

}  // namespace tilewave::cuda
