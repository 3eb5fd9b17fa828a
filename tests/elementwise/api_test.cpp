// The C++ functions as their users call them.
#include <gtest/gtest.h>

#include <array>
#include <complex>
#include <cstdint>
#include <numeric>
#include <vector>

#include "support/errors.hpp"
#include "tilewave/tilewave.hpp"

namespace tilewave::test {
namespace {

using elementwise::Operand;
using Floats = std::vector<float>;

TEST(ElementwiseApi, BroadcastsViewsAndTakesNumbers) {
  const std::vector<std::int8_t> column{0, 1, 2};
  const Floats row{10, 20};
  Floats sums(6);
  const View out = view(sums.data(), {3, 2});
  add(view(column.data(), {3, 1}), view(row.data(), {2}), out);
  EXPECT_EQ(sums, (Floats{10, 20, 11, 21, 12, 22}));

  std::array<bool, 6> small{};
  less(out, 15, view(small.data(), {3, 2}));
  where(view(small.data(), {3, 2}), -0.5, out, out);
  EXPECT_EQ(sums, (Floats{-0.5, 20, -0.5, 21, -0.5, 22}));

  std::vector<std::complex<float>> turned(2);
  multiply(view(row.data(), {2}), std::complex(0.0F, 1.0F), view(turned.data(), {2}));
  EXPECT_EQ(turned[1], std::complex(0.0F, 20.0F));
}

TEST(ElementwiseApi, CastsIntoTheLayoutThatIsAskedFor) {
  std::vector<std::uint8_t> bytes(6);
  std::iota(bytes.begin(), bytes.end(), 1);
  const View x = view(bytes.data(), {2, 3});
  Floats columns(6);
  astype(x, {elementwise::cast_layout(x, DType::float32, elementwise::Order::column_major), columns.data()});
  EXPECT_EQ(columns, (Floats{1, 4, 2, 5, 3, 6}));
}

TEST(ElementwiseApi, RunsAPlanOnOtherArrays) {
  const Layout layout = Layout::contiguous(DType::float32, {2});
  const elementwise::Plan plan(Operation::subtract, {100, Operand(layout)}, layout);
  for (const float first : {1.0F, 5.0F}) {
    Floats x{first, 2};
    plan({x.data()}, x.data());
    EXPECT_EQ(x, (Floats{100 - first, 98}));
  }
  EXPECT_EQ(plan.describe(), "subtract(x0, x1) in 1 tiles of 1 x 2");
  Floats out(2);
  EXPECT_TRUE(throws(ErrorKind::value, "made for 1 arrays, but is given 2",
                     [&] { plan({out.data(), out.data()}, out.data()); }));
}

TEST(ElementwiseApi, UpdatesALongRaggedArrayInPlaceOnce) {
  std::vector<float> x(100'003);
  std::iota(x.begin(), x.end(), 0.0F);
  const View all = view(x.data() + 1, {std::ssize(x) - 1});
  add(all, 0.5, all);
  for (std::size_t i = 1; i < x.size(); ++i) ASSERT_EQ(x[i], i + 0.5);
  EXPECT_EQ(x[0], 0);
}

TEST(ElementwiseApi, RefusesWhatPythonCannotSay) {
  Floats values(4);
  const View x = view(values.data(), {4});
  View malformed = x;
  malformed.byte_strides = {};
  EXPECT_TRUE(throws(ErrorKind::value, "x2 has the shape [4] and the byte strides []",
                     [&] { add(x, malformed, x); }));
  EXPECT_TRUE(throws(ErrorKind::value, "it takes 2 operands, but has 1",
                     [&] { elementwise::apply(Operation::add, {x}, x); }));
  EXPECT_TRUE(throws(ErrorKind::value, "it takes 2 operands, but has 4",
                     [&] { elementwise::result_layout(Operation::add, {x, x, x, x}); }));
  EXPECT_TRUE(throws(ErrorKind::value, "tilewave.astype: out has the shape [2, 2]",
                     [&] { astype(x, view(values.data(), {2, 2})); }));
  const Layout tall{DType::uint8, {std::int64_t{1} << 40, 1}, {0, 0}};
  const Layout wide{DType::uint8, {std::int64_t{1} << 40}, {0}};
  EXPECT_TRUE(throws(ErrorKind::value, "no uint8 array can have the shape",
                     [&] { elementwise::result_layout(Operation::add, {Operand(tall), Operand(wide)}); }));
}

}  // namespace
}  // namespace tilewave::test
