// Strided operands give what dense ones do, and nothing outside the result is written.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <random>
#include <tuple>
#include <utility>

#include "core/layout.hpp"
#include "core/parallel.hpp"
#include "cuda/launch/elementwise/executor.hpp"
#include "elementwise/arrangements.hpp"
#include "elementwise/running.hpp"
#include "elementwise/targets.hpp"

namespace tilewave::test {
namespace {

/// An operand's whole allocation on the host, full of random bytes. It ends with its last element.
struct Allocation {
  Allocation(const Storage& storage, const Dims& shape, unsigned seed) {
    std::tie(layout, first) = storage.layout(shape);
    bytes.resize(first + span_of(layout).end);
    std::minstd_rand random(seed);
    // With this bit clear no float is NaN, whose payload may differ; and half of all booleans are false.
    const unsigned mask = storage.type == DType::boolean ? 1 : 0xBF;
    for (std::byte& byte : bytes) byte = static_cast<std::byte>(random() >> 8 & mask);
  }

  /// Calls `visit(index, address)` in row-major order.
  template <class Visit>
  void for_each_element(const Visit& visit) {
    const std::int64_t count = layout.element_count();
    Dims position = layout.shape;
    std::ranges::fill(position, 0);
    for (std::int64_t index = 0, offset = first; index < count; ++index) {
      visit(index, bytes.data() + offset);
      for (int axis = layout.rank() - 1; axis >= 0; --axis) {
        offset += layout.byte_strides[axis];
        if (++position[axis] < layout.shape[axis]) break;
        offset -= layout.byte_strides[axis] * std::exchange(position[axis], 0);
      }
    }
  }

  Layout layout;
  std::int64_t first = 0;
  std::vector<std::byte> bytes;
};

/// Dense results are checked against exact ones elsewhere.
std::vector<std::byte> expected_bytes(const Arrangement& test, std::vector<Allocation>& inputs,
                                      Allocation out) {
  std::vector<Elements> dense;
  for (Allocation& input : inputs) {
    const int size = size_of(input.layout.dtype);
    std::byte* data = dense.emplace_back(input.layout.dtype, input.layout.element_count()).data();
    input.for_each_element(
        [&](std::int64_t i, const std::byte* at) { std::memcpy(data + i * size, at, size); });
  }
  const Elements result = run(test.operation, dense, test.out.type, Device::cpu());
  const int size = size_of(test.out.type);
  out.for_each_element(
      [&](std::int64_t i, std::byte* at) { std::memcpy(at, result.data() + i * size, size); });
  return out.bytes;
}

class Trial {
 public:
  explicit Trial(const Arrangement& test) : test_(test), out_(test.out, test.shape, 9) {
    for (const Storage& input : test.inputs) inputs_.emplace_back(input, test.shape, inputs_.size() + 1);
    expected_ = expected_bytes(test, inputs_, out_);
  }

  void check(Device device, std::optional<int> multiprocessors = {}) const {
    std::vector<Buffer> buffers;
    std::vector<Layout> layouts;
    const auto place = [&](const Allocation& allocation) {
      layouts.emplace_back(allocation.layout).device = device;
      const Buffer& buffer =
          buffers.emplace_back(upload(allocation.bytes.data(), allocation.bytes.size(), device));
      return static_cast<std::byte*>(buffer.data()) + allocation.first;
    };
    std::vector<const void*> data(inputs_.size());
    std::ranges::transform(inputs_, data.begin(), place);
    void* out = place(out_);
    const std::string plan =
        multiprocessors ? run_as_if_with(*multiprocessors, data, out) : run_by_plan(layouts, data, out);

    std::vector<std::byte> actual(expected_.size());
    copy_bytes(actual.data(), Device::cpu(), buffers.back().data(), device, actual.size());
    const auto first_wrong_byte = std::ranges::mismatch(actual, expected_).in1 - actual.begin();
    EXPECT_EQ(first_wrong_byte, std::ssize(actual)) << test_.name() << ": " << plan;
  }

 private:
  std::string run_by_plan(const std::vector<Layout>& layouts, const std::vector<const void*>& data,
                          void* out) const {
    const elementwise::Plan plan =
        plan_of(test_.operation, {layouts.begin(), layouts.end() - 1}, layouts.back());
    plan(data, out);
    return plan.describe();
  }

  /// With few multiprocessors, a small array takes the ways of a large one.
  std::string run_as_if_with(int multiprocessors, const std::vector<const void*>& data, void* out) const {
    const elementwise::Problem problem = test_.problem(Device::cuda());
    std::vector<std::byte*> starts{static_cast<std::byte*>(out) + problem.starts[0]};
    for (const void* input : data)
      starts.push_back(static_cast<std::byte*>(const_cast<void*>(input)) + problem.starts[starts.size()]);
    const auto executor = cuda::make_elementwise_executor(problem, 0, {.multiprocessors = multiprocessors});
    executor->run(starts, nullptr);
    return executor->describe();
  }

  Arrangement test_;
  Allocation out_;
  std::vector<Allocation> inputs_;
  std::vector<std::byte> expected_;
};

void check_on_cpu(const std::vector<Arrangement>& tests) {
  for (const Arrangement& test : tests) {
    const Trial trial(test);
    on_every_target([&] { trial.check(Device::cpu()); });
  }
}

void check_one_on_gpu(const Arrangement& test) { Trial(test).check(Device::cuda()); }
void check_as_if_large(const Arrangement& test) { Trial(test).check(Device::cuda(), 0); }

void check_at_some_scale(const Arrangement& test) {
  const auto count = static_cast<int>(Layout::contiguous(DType::uint8, test.shape).element_count());
  const int choices[] = {0, 0, count / 4096 + 1, count};
  Trial(test).check(Device::cuda(), choices[std::hash<std::string>()(test.name()) % std::size(choices)]);
}

/// The same with enough elements for full blocks on every multiprocessor, or for several threads.
std::vector<Arrangement> enlarged(std::vector<Arrangement> tests) {
  for (Arrangement& test : tests) {
    std::int64_t& longest = *std::ranges::max_element(test.shape);
    longest *= 2'500'000 / Layout::contiguous(DType::uint8, test.shape).element_count() | 1;
  }
  return tests;
}

TEST(Layouts, ChosenOnesAreRight) { check_on_cpu(chosen_arrangements()); }
TEST(Layouts, RandomOnesAreRight) { check_on_cpu(random_arrangements(3000)); }

TEST(Layouts, ShortAxesAreRight) {
  using enum DType;
  using enum Operation;
  // clang-format off
  check_on_cpu({
      {subtract,     {2501, 4, 2, 5},   {float32, "abcd"},      {{float32, "bDac"}, {float32, "bd"}}},
      {less,         {51, 32, 2, 4},    {boolean, "abcd"},      {{int16, "abcd"}, {int16, "bd", 1}}},
      {std::nullopt, {3, 5, 9001, 2},   {float16, "abcd"},      {{float32, "cbda"}}},
      {std::nullopt, {7, 3, 300, 2, 3}, {complex128, "abcde"},  {{complex128, "cedba"}}},
      {subtract,     {40, 3, 2, 3},     {uint8, "abcd", 0, 1},  {{uint8, "dcba"}, {uint8, "ac"}}},
  });
  for (std::int64_t columns = 2; columns <= 130; ++columns) {
    for (const DType type : {uint8, float64})
      check_on_cpu({{subtract, {5, columns}, {type, "ab", 0, 8}, {{type, "ab", 0, 16}, {type, "a"}}}});
  }
  // clang-format on
}

TEST(Layouts, LargeOnesAreRightOnSeveralThreads) {
  const int before = num_threads();
  set_num_threads(3);
  for (const Arrangement& test : enlarged(chosen_arrangements())) Trial(test).check(Device::cpu());
  set_num_threads(before);
}

TEST(Layouts, PlainLoopsOverManyTilesAreRight) {
  using enum DType;
  // clang-format off
  check_on_cpu({
      {std::nullopt,        {70'001}, {float16, "a", 2}, {{float64, "a"}}},
      {std::nullopt,        {70'001}, {uint8, "a", 1},   {{int64, "a"}}},
      {Operation::subtract, {70'001}, {float32, "a", 4}, {{float32, ""}, {float32, "a"}}},
  });
  // clang-format on
}

TEST(Layouts, OnesThatBypassTheCacheAreRight) {
  using enum DType;
  const ThreadLimit one_thread(1);
  // clang-format off
  check_on_cpu({
      {Operation::subtract, {1'500'001},  {float32, "a", 4},      {{float32, "a"}, {float32, "a", 8}}},
      {std::nullopt,        {1001, 1700}, {float16, "ab", 2, 56}, {{float64, "ab"}}},
      {std::nullopt,        {1'100'001},  {float64, "a", 3},      {{float64, "a"}}},
  });
  // clang-format on
}

using GpuLayouts = GpuTest;

TEST_F(GpuLayouts, ChosenOnesAreRight) { check_on_gpu(chosen_arrangements(), 1, check_as_if_large); }
TEST_F(GpuLayouts, LargeOnesAreRight) { check_on_gpu(enlarged(chosen_arrangements()), 9, check_one_on_gpu); }
TEST_F(GpuLayouts, RandomOnesAreRight) { check_on_gpu(random_arrangements(120), 2, check_at_some_scale); }

}  // namespace
}  // namespace tilewave::test
