// The adjoints of the nodes that Python reaches only in part. tests/python/test_gradients.py has the others.
#include "tilewave/gradient.hpp"

#include <gtest/gtest.h>

#include <functional>
#include <numeric>
#include <vector>

#include "tilewave/error.hpp"

namespace tilewave {
namespace {

using Numbers = std::vector<double>;
using Linear = std::function<Value(const Value&)>;

Numbers run(const Value& result, const Numbers& x, const Numbers& cotangent) {
  Numbers values(result.layout().element_count());
  FusedPlan({result}, {Layout::contiguous(DType::float64, result.shape())})({x.data(), cotangent.data()},
                                                                            {values.data()});
  return values;
}

/// Compares the gradient with the transpose of the function's matrix, found one column at a time. The numbers
/// are small integers, so both are exact.
void expect_transpose(const Dims& shape, const Linear& function) {
  Graph graph;
  const Value x = graph.input(Layout::contiguous(DType::float64, shape));
  const Value y = function(x);
  const Value dy = graph.input(Layout::contiguous(DType::float64, y.shape()));
  Numbers cotangent(y.layout().element_count());
  for (std::size_t i = 0; i < cotangent.size(); ++i) cotangent[i] = static_cast<double>(1 + i * i % 1009);

  const Numbers zeros(x.layout().element_count());
  Numbers expected;
  for (std::size_t column = 0; column < zeros.size(); ++column) {
    Numbers unit = zeros;
    unit[column] = 1;
    const Numbers image = run(y, unit, cotangent);
    expected.push_back(std::inner_product(image.begin(), image.end(), cotangent.begin(), 0.0));
  }
  EXPECT_EQ(run(gradients({y}, {dy}, {x})[0], zeros, cotangent), expected);
}

TEST(Gradient, OfEveryPaddingAndCropping) {
  for (const Padding mode : {Padding::zeros, Padding::reflect, Padding::edge, Padding::wrap}) {
    for (const int before : {-5, -2, 0, 1, 3}) {
      for (const int after : {-5, -1, 0, 3}) {
        if (before + 4 + after < 0) continue;
        SCOPED_TRACE(testing::Message() << static_cast<int>(mode) << " by " << before << ", " << after);
        expect_transpose({4, 2}, [&](const Value& x) { return pad(x, 0, before, after, mode); });
      }
    }
  }
}

TEST(Gradient, OfFramesAndTheirSums) {
  for (const int hop : {1, 2, 3, 5, 20}) {
    SCOPED_TRACE(hop);
    expect_transpose({2, 9, 2}, [&](const Value& x) { return frames(x, 1, 3, hop); });
    for (const int start : {-30, -2, 0, 4, 30})
      expect_transpose({4, 3, 2}, [&](const Value& x) { return overlap_add(x, 0, hop, start, 8); });
  }
}

TEST(Gradient, OfLongBroadcasts) {
  for (const int count : {1, 7, 4096, 8192, 10001})
    expect_transpose({2, 1}, [&](const Value& x) { return broadcast_to(x, {3, 2, count}); });
}

TEST(Gradient, AtAnInnerValueAndAtOneThatIsNotUsed) {
  Graph graph;
  const Value x = graph.input(Layout::contiguous(DType::float64, {2}));
  const Value dy = graph.input(x.layout());
  const Value inner = x + 1;
  const std::vector<Value> found = gradients({inner * inner}, {dy}, {inner, exp(x)});
  EXPECT_EQ(run(found[0], {1, 2}, {1, 10}), (Numbers{4, 60}));
  EXPECT_EQ(run(found[1], {1, 2}, {1, 10}), (Numbers{0, 0}));
}

TEST(Gradient, RefusesWhatDoesNotFit) {
  const Layout layout = Layout::contiguous(DType::float32, {2});
  const Value x = Graph().input(layout);
  const auto refusal = [](elementwise::List<Value> results, elementwise::List<Value> cotangents,
                          const Value& wanted) -> std::string {
    try {
      gradients(results, cotangents, {wanted});
    } catch (const Error& error) {
      return error.what();
    }
    return "";
  };
  EXPECT_EQ(refusal({x}, {x, x}, x), "tilewave.gradients: there are 1 results, but 2 cotangents");
  EXPECT_EQ(refusal({x}, {select(x, 0, 0)}, x),
            "tilewave.gradients: result 0 is [2], but its cotangent is []");
  EXPECT_EQ(refusal({x}, {x}, x > 0), "tilewave.gradients: a value of bool has no gradient");
  EXPECT_EQ(refusal({x}, {Graph().input(layout)}, x),
            "tilewave.gradients: the values belong to different graphs");
}

}  // namespace
}  // namespace tilewave
