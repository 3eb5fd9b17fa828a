// A product with an epilogue gives the bits of the plain product followed by each step on its own.
#include <cmath>
#include <deque>
#include <numeric>
#include <random>

#include "cpu/matmul/executor.hpp"
#include "cuda/launch/matmul/executor.hpp"
#include "cuda/launch/matmul/program.hpp"
#include "cuda/runtime/compiler.hpp"
#include "cuda/runtime/device.hpp"
#include "matmul/gpu_kernels.hpp"
#include "matmul/random_trial.hpp"
#include "support/gpu.hpp"
#include "tilewave/graph.hpp"

namespace tilewave::test {
namespace {

using enum DType;
using elementwise::Expression;

/// How a side is made from a matrix of the result's shape.
enum class Spread : std::uint8_t { row, column, whole, transposed, misaligned, number };

struct Recipe {
  Expression expression;
  std::vector<Spread> sides;
};

constexpr int recipe_count = 5;

Recipe recipe(int index, DType product) {
  const DType wide = working_float_of(product);
  const DType complex = complex_of(product);
  const auto cast = std::nullopt;
  switch (index % recipe_count) {
    case 0:  // A transformer's: bias, activation and residual.
      return {{{product, product, product},
               {{Operation::add, product, {0, 1}},
                {cast, wide, {3}},
                {Operation::sigmoid, wide, {4}},
                {cast, product, {5}},
                {Operation::add, product, {6, 2}}}},
              {Spread::row, Spread::whole}};
    case 1:
      return {{{product, float32, float32},
               {{cast, float32, {0}},
                {Operation::multiply, float32, {3, 1}},
                {Operation::divide, float32, {4, 2}}}},
              {Spread::column, Spread::number}};
    case 2:
      return {{{product, product}, {{Operation::greater, boolean, {0, 1}}}}, {Spread::transposed}};
    case 3:
      return {
          {{product, int16},
           {{cast, int16, {0}}, {Operation::multiply, int16, {2, 2}}, {Operation::subtract, int16, {3, 1}}}},
          {Spread::misaligned}};
    default:  // Too heavy for a product's own kernel.
      return {{{product, wide},
               {{cast, complex, {0}},
                {Operation::sqrt, complex, {2}},
                {Operation::imag, wide, {3}},
                {Operation::remainder, wide, {1, 4}}}},
              {Spread::whole}};
  }
}

class FusedTrial {
 public:
  FusedTrial(const Trial& trial, int recipe_index, Device device)
      : plain_(trial, device), recipe_(recipe(recipe_index, trial.out.type)), out_(make_out(trial, device)) {
    // Sums of small integers are the same in every order, and so by every plan.
    std::mt19937 random(recipe_index);
    for (TrialArray* factor : {&plain_.a, &plain_.b})
      factor->fill([&](std::int64_t) { return static_cast<int>(random() % 3) - 1; });
    for (const Spread spread : recipe_.sides) {
      const Layout layout = side_layout(recipe_.expression.inputs[sides_.size() + 1], spread);
      sides_.emplace_back(layout, spread == Spread::misaligned ? 1 : 0).fill([&](std::int64_t) {
        return std::uniform_real_distribution<>(-4, 4)(random);
      });
    }
  }

  /// With the alignment that the arrays have.
  matmul_plan::Problem problem() const {
    std::vector<Layout> layouts;
    layouts.reserve(sides_.size());
    for (const GappedArray& side : sides_) layouts.push_back(side.view());
    matmul_plan::Problem problem = matmul_plan::problem_of(
        plain_.a.view(), plain_.b.view(), out_.view(), plain_.problem().type, recipe_.expression, layouts);
    std::vector<const GappedArray*> arrays{&out_, &plain_.a, &plain_.b};
    if (problem.swapped) std::swap(arrays[1], arrays[2]);
    for (const GappedArray& side : sides_) arrays.push_back(&side);
    for (std::size_t role = 0; role < arrays.size(); ++role)
      problem.arrays[role].address_alignment =
          alignment_of(reinterpret_cast<std::uintptr_t>(bytes(*arrays[role])));
    return problem;
  }

  testing::AssertionResult is_right_by(const matmul_plan::Executor& executor) const {
    std::vector<const std::byte*> sides;
    sides.reserve(sides_.size());
    for (const GappedArray& side : sides_) sides.push_back(bytes(side));
    executor.run(bytes(plain_.a), bytes(plain_.b), sides.data(), bytes(out_), {});
    const std::vector<double> results = out_.read();
    const std::vector<double> expected = step_by_step();
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (results[i] != expected[i] && !(std::isnan(results[i]) && std::isnan(expected[i]))) {
        return testing::AssertionFailure()
               << recipe_.expression << " by " << executor.describe() << ": result " << i << " is "
               << results[i] << ", not " << expected[i];
      }
    }
    return testing::AssertionSuccess();
  }

 private:
  static std::byte* bytes(const GappedArray& array) { return static_cast<std::byte*>(array.view().data); }

  GappedArray make_out(const Trial& trial, Device device) const {
    Storage storage = trial.out;
    storage.type = recipe_.expression.steps.back().type;
    const Dims& shape = plain_.out.view().shape;
    storage.batch = {shape.begin(), shape.end() - 2};
    return TrialArray(storage, trial.rows, trial.columns, device);
  }

  Layout side_layout(DType type, Spread spread) const {
    if (spread == Spread::number) return Layout::contiguous(type, {});
    Layout layout = Layout::contiguous(type, out_.view().shape, out_.view().device);
    std::int64_t* strides = layout.byte_strides.end() - 2;
    if (spread == Spread::row) std::fill(layout.byte_strides.begin(), strides + 1, 0);
    if (spread == Spread::column || spread == Spread::transposed) {
      strides[0] = size_of(type);
      strides[1] = spread == Spread::column ? 0 : layout.shape.end()[-2] * size_of(type);
    }
    return layout;
  }

  std::vector<double> step_by_step() const {
    const View& out = out_.view();
    // The CPU's product is exact too, and spares the emulator a kernel.
    std::deque<GappedArray> computed;
    const auto make = [&](DType type, Device device) -> GappedArray& {
      return computed.emplace_back(Layout::contiguous(type, out.shape, device), 0);
    };
    const auto on_cpu = [&](const GappedArray& factor) {
      GappedArray& copy = computed.emplace_back(Layout::contiguous(float64, factor.view().shape), 0);
      copy.fill([values = factor.read()](std::int64_t i) { return values[i]; });
      return copy.view();
    };
    const GappedArray& exact = make(float64, Device::cpu());
    matmul(on_cpu(plain_.a), on_cpu(plain_.b), exact.view());
    GappedArray& product = make(recipe_.expression.inputs[0], out.device);
    product.fill([values = exact.read()](std::int64_t i) { return values[i]; });

    std::vector<View> values{product.view()};
    for (const GappedArray& side : sides_) values.push_back(side.view());
    for (const elementwise::Step& step : recipe_.expression.steps) {
      const View result = make(step.type, out.device).view();
      std::vector<elementwise::Operand> operands;
      operands.reserve(step.arguments.size());
      for (const int argument : step.arguments) operands.emplace_back(values[argument]);
      if (const std::optional<Operation> operation = step.operation) {
        elementwise::apply(*operation, operands, result);
      } else {
        astype(values[step.arguments[0]], result);
      }
      values.push_back(result);
    }
    return computed.back().read();
  }

  TrialArrays plain_;
  Recipe recipe_;
  GappedArray out_;
  std::vector<GappedArray> sides_;
};

TEST(CpuEpilogue, FollowsEveryKindOfProduct) {
  std::vector<Trial> trials{dense_trial(float32, 600, 70, 20),     dense_trial(float32, 100, 300, 1300),
                            dense_trial(float32, 9, 10, 60000),    dense_trial(float32, 3, 4, 5, {2, 700}),
                            dense_trial(float64, 20, 30, 7, {40}), dense_trial(bfloat16, 70, 1, 300),
                            dense_trial(float16, 5, 70, 0)};
  std::mt19937 random(5);
  while (trials.size() < 40) trials.push_back(random_trial(random, 2e5));
  for (const Trial& trial : trials) {
    for (int index = 0; index < recipe_count; ++index) {
      const FusedTrial fused(trial, index, Device::cpu());
      ASSERT_TRUE(fused.is_right_by(*cpu::make_matmul_executor(fused.problem()))) << trial;
    }
  }
}

/// The recipe for a kind of kernel, when there is time for only one.
int own_recipe(const KernelTrial& kernel) {
  return static_cast<int>(std::ranges::find(kernel_trials(), kernel.name, &KernelTrial::name) -
                          kernel_trials().begin());
}

class GpuEpilogue : public testing::TestWithParam<KernelTrial> {};

TEST_P(GpuEpilogue, GivesTheBitsOfItsSteps) {
  SKIP_WITHOUT_GPU();
  const KernelTrial& kernel = GetParam();
  const GpuDescription& gpu = cuda::describe_device(0);
  if (kernel.method == MatmulMethod::warpgroups && gpu.architecture != 90)
    GTEST_SKIP() << "this needs an sm_90";
  if (is_emulated() && own_recipe(kernel) % 4 == 3) GTEST_SKIP() << "this one is left to a real GPU";
  for (int more = 0; more < (is_emulated() ? 1 : recipe_count); ++more) {
    const FusedTrial fused(kernel.trial, own_recipe(kernel) + more, Device::cuda());
    const matmul_plan::Problem problem = fused.problem();
    EXPECT_TRUE(fused.is_right_by(*cuda::make_matmul_executor(problem, kernel.plan(problem, gpu), 0)));
  }
}

INSTANTIATE_TEST_SUITE_P(Each, GpuEpilogue, testing::ValuesIn(kernel_trials()),
                         testing::PrintToStringParamName());

using GpuNarrowGelu = GpuTest;

TEST_F(GpuNarrowGelu, RoundsAlmostCorrectlyEverywhere) {
  for (const auto& [type, digits, least] : {std::tuple(float16, 11, 0x1p-24), {bfloat16, 8, 4e-37}}) {
    // Every code of the type, times one.
    std::vector<std::uint16_t> codes(1 << 16);
    std::iota(codes.begin(), codes.end(), 0);
    const DeviceArray<std::uint16_t> factor(codes);
    const Layout layout = Layout::contiguous(type, {1 << 16, 1}, Device::cuda());
    GappedArray one(Layout::contiguous(type, {1, 1}, Device::cuda()), 0);
    one.fill([](std::int64_t) { return 1; });
    const GappedArray out(layout, 0);
    Graph graph;
    const Value x = graph.input(layout);
    FusedPlan({tilewave::gelu(matmul(x, graph.input(one.view())))})({factor.data(), one.view().data},
                                                                    {out.view().data});

    std::vector<double> arguments(codes.size());
    astype({Layout::contiguous(type, {1 << 16}), codes.data()}, view(arguments.data(), {1 << 16}));
    const std::vector<double> results = out.read();
    for (std::size_t i = 0; i < results.size(); ++i) {
      const double at = arguments[i];
      const double exact = std::isinf(at) ? std::max(at, 0.0) : at * std::erfc(-at / std::sqrt(2.0)) / 2;
      if (results[i] == exact || (std::isnan(at) && std::isnan(results[i]))) continue;
      ASSERT_NEAR(results[i], exact,
                  std::max(least, 0.53 * std::ldexp(2.0, std::ilogb(std::abs(exact) + 1e-300) - digits)))
          << at;
    }
  }
}

class GpuRandomEpilogue : public testing::TestWithParam<int> {};

TEST_P(GpuRandomEpilogue, IsRightByAnyPlan) {
  SKIP_WITHOUT_GPU();
  if (is_emulated()) GTEST_SKIP() << "this is left to a real GPU";
  std::mt19937 random(GetParam());
  const Trial trial = random_trial(random, 2e7);
  const FusedTrial fused(trial, GetParam(), Device::cuda());
  const std::vector<matmul_plan::GpuPlan> plans =
      matmul_plan::gpu_plans(fused.problem(), cuda::describe_device(0));
  EXPECT_TRUE(
      fused.is_right_by(*cuda::make_matmul_executor(fused.problem(), plans[random() % plans.size()], 0)))
      << trial;
}

INSTANTIATE_TEST_SUITE_P(Seed, GpuRandomEpilogue, testing::Range(0, 30));

TEST(MatmulPlanner, KeepsTheWidestTilesForAnEpilogue) {
  for (const auto& [rows, columns, depth] :
       {std::tuple(2048, 2048, 2048), {8192, 1536, 384}, {16384, 3072, 768}}) {
    const Layout out = Layout::contiguous(bfloat16, {rows, columns}, Device::cuda());
    const matmul_plan::Problem problem = matmul_plan::problem_of(
        Layout::contiguous(bfloat16, {rows, depth}), Layout::contiguous(bfloat16, {depth, columns}), out,
        bfloat16, recipe(0, bfloat16).expression, std::vector{out, out});
    const matmul_plan::GpuPlan plan = choose_gpu_plan(problem, {});
    EXPECT_TRUE(plan.tiling.columns == 256 && plan.tiling.staged) << plan.describe(bfloat16);
  }
}

TEST(CompiledEpilogue, HasNoSpillsOrWarnings) {
  if (is_emulated() || !cuda::has_compiler()) GTEST_SKIP() << "this needs the real NVRTC";
  for (const auto& [index, recipe_index] :
       {std::pair(0, 0), {0, 1}, {0, 4}, {1, 0}, {2, 0}, {5, 0}, {7, 0}, {12, 0}, {17, 0}, {21, 0}}) {
    const KernelTrial& kernel = kernel_trials()[index];
    const GpuDescription gpu{.architecture = kernel.method == MatmulMethod::warpgroups ? 90 : 80};
    const matmul_plan::Problem problem = FusedTrial(kernel.trial, recipe_index, Device::cpu()).problem();
    const cuda::MatmulProgram program = cuda::make_matmul_program(problem, kernel.plan(problem, gpu), gpu);
    const cuda::Compilation result = cuda::compile(program.launches.back().source, gpu.architecture);
    EXPECT_EQ(result.spill_bytes, 0) << kernel.name << result.log;
    for (const char* word : {"warning", "C75"})
      EXPECT_EQ(result.log.find(word), std::string::npos) << result.log;
  }
}

}  // namespace
}  // namespace tilewave::test
