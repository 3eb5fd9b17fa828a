// Building graphs and calling plans.
#include <gtest/gtest.h>

#include <vector>

#include "support/errors.hpp"
#include "tilewave/graph.hpp"

namespace tilewave::test {
namespace {

Layout floats(const Dims& shape) { return Layout::contiguous(DType::float32, shape); }

TEST(Graph, PlansThatShareAScheduleKeepTheirOwnNumbers) {
  const auto scaled_by = [](double factor) { return FusedPlan({Graph().input(floats({2})) * factor}); };
  const FusedPlan twice = scaled_by(2);
  const FusedPlan thrice = scaled_by(3);
  std::vector<float> x = {1, 5};
  twice({x.data()}, {x.data()});
  thrice({x.data()}, {x.data()});
  EXPECT_EQ(x, (std::vector<float>{6, 30}));
}

TEST(Graph, AResultMayOverlapAnInputThatALaterKernelReads) {
  const Value x = Graph().input(floats({3}));
  std::vector<float> first = {1, 2, 3};
  std::vector<float> second(3);
  FusedPlan({x + 1, slice(x, 0, {.step = -1}) * 2})({first.data()}, {first.data(), second.data()});
  EXPECT_EQ(first, (std::vector<float>{2, 3, 4}));
  EXPECT_EQ(second, (std::vector<float>{6, 4, 2}));
}

TEST(Graph, SlicesAreClampedAsInPython) {
  const Value x = Graph().input(floats({5}));
  const auto count = [&](const Slice& range) { return slice(x, 0, range).shape()[0]; };
  EXPECT_EQ(count({-100, 100}), 5);
  EXPECT_EQ(count({100, -100, -2}), 3);
  EXPECT_EQ(count({3, 1}), 0);
  EXPECT_EQ(count({.step = INT64_MIN}), 1);
}

TEST(Graph, DescribesItsKernelsAndTheirBytes) {
  Graph graph;
  const Value x = graph.input(floats({10, 64}));
  const Value h = graph.input(Layout::contiguous(DType::complex64, {64}));
  const std::string description = FusedPlan({abs(fft::ifft(fft::fft(x) * h))}).describe();
  EXPECT_TRUE(description.starts_with("1 kernel, 5632 bytes moved")) << description;
  EXPECT_NE(description.find("then ifft of 64 points"), std::string::npos) << description;
}

TEST(Graph, MistakesAreNamed) {
  const Value x = Graph().input(floats({4}));
  const Value foreign = Graph().input(floats({4}));
  EXPECT_TRUE(throws(ErrorKind::value, "different graphs", [&] { add(x, foreign); }));
  EXPECT_TRUE(throws(ErrorKind::value, "do not broadcast", [&] { add(x, slice(x, 0, {1})); }));
  EXPECT_TRUE(throws(ErrorKind::axis, "index 4 is out of bounds", [&] { select(x, 0, 4); }));
  EXPECT_TRUE(throws(ErrorKind::value, "too few elements", [&] { pad(x, 0, 4, 0, Padding::reflect); }));
  EXPECT_TRUE(throws(ErrorKind::value, "an earlier one is on cpu",
                     [&] { Graph(x).input(Layout::contiguous(DType::float32, {4}, Device::cuda())); }));
  float data[4]{};
  EXPECT_TRUE(
      throws(ErrorKind::value, "the plan has 1 inputs", [&] { FusedPlan({-x})({data, data}, {data}); }));
  EXPECT_TRUE(throws(ErrorKind::value, "overlaps an earlier result",
                     [&] { FusedPlan({-x, x})({data}, {data, data}); }));
}

TEST(Graph, HugeGraphsAreRefused) {
  const auto repeated = [](int count, Value (*step)(const Value&)) {
    Value x = Graph().input(floats({4}));
    for (int i = 0; i < count; ++i) x = step(x);
    return FusedPlan({x});
  };
  EXPECT_TRUE(throws(ErrorKind::value, "more than 4096 nodes",
                     [&] { repeated(10000, [](const Value& x) { return x * x; }); }));
  EXPECT_TRUE(throws(ErrorKind::value, "needs 200 kernels",
                     [&] { repeated(200, [](const Value& x) { return fft::fft(x); }); }));
}

}  // namespace
}  // namespace tilewave::test
