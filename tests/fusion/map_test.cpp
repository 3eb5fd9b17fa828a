// Elementwise graphs give the same bits fused and one operation at a time.
#include <cmath>
#include <deque>
#include <random>

#include "cuda/launch/elementwise/source.hpp"
#include "cuda/runtime/compiler.hpp"
#include "fusion/graph_check.hpp"
#include "plan/elementwise/gpu_plan.hpp"
#include "plan/elementwise/traits.hpp"
#include "tilewave/error.hpp"

namespace tilewave::test {
namespace {

using Map = OnEachDevice;
INSTANTIATE_ON_EACH_DEVICE(Map);

/// A graph whose every value is also computed at once, on its own.
class Twins {
 public:
  explicit Twins(Device device) : device_(device) {}

  int count() const { return static_cast<int>(values_.size()); }

  int input(DType type, const Dims& shape, const Arrangement& arrangement = {}) {
    TestArray& array = arrays_.emplace_back(type, shape, device_, arrangement);
    array.randomise(arrays_.size());
    inputs_.push_back(array.view().data);
    values_.push_back(graph_.input(array.view()));
    return count() - 1;
  }

  /// A negative operand stands for that number.
  int apply(Operation operation, const std::vector<int>& operands) {
    std::vector<Term> terms;
    std::deque<View> views;
    std::vector<elementwise::Operand> eager;
    for (const int operand : operands) {
      terms.push_back(operand < 0 ? Term(operand) : Term(values_[operand]));
      eager.push_back(operand < 0 ? elementwise::Operand(operand)
                                  : views.emplace_back(arrays_[operand].view()));
    }
    elementwise::apply(operation, eager, add(tilewave::apply(operation, terms)));
    return count() - 1;
  }

  int cast(int value, DType type) {
    astype(arrays_[value].view(), add(astype(values_[value], type)));
    return count() - 1;
  }

  /// Which NaN an operation gives is left open.
  testing::AssertionResult agree(const Arrangement& arrangement = {}) const {
    const Value& last = values_.back();
    const TestArray out(last.dtype(), last.shape(), device_, arrangement);
    const FusedPlan plan({last}, {Layout(out.view())});
    plan(inputs_, {out.view().data});
    const auto is_same = [](long double a, long double b) {
      return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
    };
    const auto are_same = [&](Exact a, Exact b) {
      return is_same(a.real(), b.real()) && is_same(a.imag(), b.imag());
    };
    if (std::ranges::equal(out.values(), arrays_.back().values(), are_same) && out.has_clean_gaps())
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << plan.describe();
  }

 private:
  View add(const Value& value) {
    values_.push_back(value);
    return arrays_.emplace_back(value.dtype(), value.shape(), device_).view();
  }

  Device device_;
  Graph graph_;
  std::vector<const void*> inputs_;
  std::deque<TestArray> arrays_;
  Values values_;
};

DType random_type(std::mt19937& random) {
  using enum DType;
  constexpr DType types[] = {boolean,  int8,    int32,   uint16,  bfloat16,
                             bfloat16, float32, float32, float64, complex64};
  return types[random() % std::size(types)];
}

Arrangement random_arrangement(std::mt19937& random) {
  constexpr Arrangement all[] = {
      {}, {}, {}, {.transposed = true}, {.step = -1}, {.step = 2, .gap = 3, .offset = 1}};
  return all[random() % std::size(all)];
}

TEST_P(Map, RandomGraphsKeepTheirBits) {
  for (int seed = 0; seed < (GetParam().is_cpu() ? 150 : is_quick() ? 8 : 1); ++seed) {
    std::mt19937 random(seed);
    const auto up_to = [&](int most) { return 1 + static_cast<int>(random() % most); };
    const std::int64_t rows = up_to(40);
    const std::int64_t columns = up_to(seed % 3 == 0 ? 1500 : 70);
    Twins twins(GetParam());
    for (int left = up_to(6); left > 0; --left) {
      const Dims shapes[] = {{rows, columns}, {rows, columns}, {columns}, {rows, 1}};
      twins.input(random_type(random), shapes[random() % 4], random_arrangement(random));
    }
    for (const int end = twins.count() + up_to(GetParam().is_cpu() ? 40 : 12); twins.count() < end;) {
      const auto operation = static_cast<Operation>(random() % elementwise::operation_count);
      std::vector<int> operands{twins.count() - 1};
      while (std::ssize(operands) < elementwise::traits_of(operation).arity)
        operands.push_back(random() % 5 == 0 ? -up_to(3) : up_to(twins.count()) - 1);
      std::ranges::shuffle(operands, random);
      try {
        twins.apply(operation, operands);
      } catch (const Error&) {  // The operation is not defined for these types.
        twins.cast(twins.count() - 1, random_type(random));
      }
    }
    ASSERT_TRUE(twins.agree(random_arrangement(random))) << seed;
  }
}

TEST_P(Map, TakesTheMostInputsInAnyLayout) {
  const Dims tangled{2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 3};
  for (const Dims& shape : {Dims{130, 150}, tangled}) {
    Twins twins(GetParam());
    for (int input = 0; input < elementwise::most_inputs; ++input)
      twins.input(DType::float32, shape, {.transposed = input % 2 == 0});
    for (int input = 1, sum = 0; input < elementwise::most_inputs; ++input)
      sum = twins.apply(Operation::subtract, {input, sum});
    EXPECT_TRUE(twins.agree());
    if (!is_quick()) break;
  }
}

TEST_P(Map, ASharedStepIsComputedOnce) {
  Twins twins(GetParam());
  int value = twins.input(DType::float64, {3000}, {.offset = 8});
  for (int step = 0; step < elementwise::most_steps; ++step)
    value = twins.apply(Operation::add, {value, value});
  EXPECT_TRUE(twins.agree({.offset = 8}));
}

TEST_P(Map, HoldsTheMostValuesAtOnce) {
  if (!is_quick()) GTEST_SKIP() << "the emulator has no registers to run out of";
  Twins twins(GetParam());
  const int x = twins.input(DType::complex128, {5, 300});
  constexpr int held = elementwise::most_steps / 2;
  for (int power = 0; power < held; ++power) twins.apply(Operation::multiply, {power, x});
  for (int power = held - 1, sum = held; power >= 0; --power) sum = twins.apply(Operation::add, {sum, power});
  EXPECT_TRUE(twins.agree());
}

TEST_P(Map, ASumOfSquaredPartsKeepsItsBitsAndItsSteps) {
  if (!is_quick()) GTEST_SKIP() << "only a CPU has a loop of its own for this";
  for (const DType type : {DType::complex64, DType::complex128}) {
    Twins twins(GetParam());
    const int z = twins.input(type, {7, 201});
    const int re = twins.apply(Operation::real, {z});
    const int im = twins.apply(Operation::imag, {z});
    const int square = twins.apply(Operation::multiply, {re, re});
    const int power = twins.apply(Operation::add, {square, twins.apply(Operation::multiply, {im, im})});
    EXPECT_TRUE(twins.agree());
    twins.apply(Operation::divide, {square, power});
    EXPECT_TRUE(twins.agree());
  }
}

TEST(MapKernel, SpillsNothingAtItsLimits) {
  if (is_emulated() || !cuda::has_compiler()) GTEST_SKIP() << "this needs the real NVRTC";
  for (const DType type : {DType::uint8, DType::bfloat16, DType::complex128}) {
    elementwise::Expression expression{std::vector(elementwise::most_inputs, type), {}};
    for (int step = 0; step < elementwise::most_steps; ++step)
      expression.steps.push_back(
          {Operation::multiply, type, {expression.value_count() - 1, step % elementwise::most_inputs}});
    const Layout layout = Layout::contiguous(type, {4096, 4096}, Device::cuda());
    const std::vector operands(elementwise::most_inputs, elementwise::Operand(layout));
    const elementwise::GpuPlan plan = plan_for_gpu(make_problem(expression, operands, layout), {}, {});
    const cuda::Compilation compiled = cuda::compile(cuda::elementwise_source(plan.walk, expression), 90);
    EXPECT_EQ(compiled.stack_bytes, 0) << compiled.log;
  }
}

}  // namespace
}  // namespace tilewave::test
