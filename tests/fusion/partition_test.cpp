// Which work shares a kernel, and that the rest is right too. These run on the CPU: the partition is the same
// everywhere.
#include <random>

#include "fusion/graph_check.hpp"
#include "plan/fusion/schedule.hpp"

namespace tilewave::test {
namespace {

constexpr DType f32 = DType::float32;
constexpr DType c64 = DType::complex64;

testing::AssertionResult works(const GraphCase& given) { return computes_its_graph(given, Device::cpu()); }

TEST(Partition, ViewsAndBroadcastsJoinAChain) {
  EXPECT_TRUE(works({{{f32, {6, 9}}, {f32, {6}}}, [](const Values& in) -> Values {
                       const Value sum = swap_axes(in[0], 0, 1) + exp(in[1]);
                       return {select(slice(sum * sum, 0, {7, 0, -2}), 1, -2) - 3};
                     }}));
}

TEST(Partition, LightWorkIsRepeatedAndHeavyWorkIsStored) {
  const auto differences = [](const Value& y) { return Values{slice(y, 0, {1}) - slice(y, 0, {0, -1})}; };
  EXPECT_TRUE(works({{{f32, {40}}}, [&](const Values& in) { return differences(in[0] * 3); }, 1}));
  EXPECT_TRUE(works({{{f32, {40}}}, [&](const Values& in) { return differences(exp(in[0])); }, 2}));
}

TEST(Partition, ResultsMayBeInputsViewsOrRepeats) {
  EXPECT_TRUE(works({{{f32, {3, 8}}},
                     [](const Values& in) -> Values {
                       const Value bins = fft::rfft(in[0]);
                       return {in[0], bins, bins, swap_axes(bins, 0, 1), abs(bins), slice(bins, 0, {0, 0})};
                     },
                     5}));
}

TEST(Partition, ALongChainIsSplit) {
  const auto chain = [](const Values& in) -> Values {
    Value y = in[0];
    for (int i = 0; i < 150; ++i) y = in[1] - y;
    return {y};
  };
  EXPECT_TRUE(works({{{DType::int32, {5}}, {DType::int8, {5}}}, chain, 2}));
}

TEST(Partition, AFilterIsTransformedOnceForTheWholeBatch) {
  EXPECT_TRUE(works({{{f32, {5, 32}}, {f32, {7}}},
                     [](const Values& in) -> Values {
                       return {fft::irfft(fft::rfft(in[0]) * conj(fft::rfft(in[1], {.n = 32})))};
                     },
                     2}));
}

TEST(Partition, PlanesMeetInTheMiddle) {
  EXPECT_TRUE(works({{{f32, {2, 12, 10}}, {c64, {12, 6}}},
                     [](const Values& in) -> Values {
                       const fft::OptionsN plane{.axes = Dims{1, 2}};
                       return {abs(fft::irfftn(fft::rfftn(in[0] + 1, plane) * in[1], plane))};
                     },
                     3}));
}

TEST(Partition, AChangedSpectrumIsNoRoundTrip) {
  for (const Slice& range : {Slice{{}, {}, -1}, Slice{1}, Slice{0, 9}}) {
    EXPECT_TRUE(works(
        {{{c64, {3, 16}}},
         [&](const Values& in) -> Values { return {fft::ifft(slice(fft::fft(in[0]), 1, range), {.n = 16})}; },
         2}));
  }
}

TEST(Partition, AProductTakesATransposedEpilogue) {
  EXPECT_TRUE(works({{{f32, {2, 5, 7}}, {f32, {7, 3}}, {f32, {5}}}, [](const Values& in) -> Values {
                       return {abs(swap_axes(matmul(in[0], in[1]), 1, 2) + in[2])};
                     }}));
}

TEST(Partition, AGpuGetsAFactorWithAlignedRows) {
  const Value x = Graph().input(Layout::contiguous(f32, {3, 40, 201}, Device::cuda()));
  const Value product = matmul(abs(x), swap_axes(x, 1, 2));
  const fusion::Schedule schedule =
      fusion::schedule_of(*x.nodes(), std::array{product.index()}, std::array{result_layout(product)});
  EXPECT_EQ(std::get<fusion::ProductProblem>(schedule.stages.back().problem).a.byte_strides,
            (Dims{40 * 816, 816, 4}));
}

TEST(Partition, PaddingAloneIsACopyOfEachPiece) {
  for (const Padding mode : {Padding::zeros, Padding::reflect, Padding::edge, Padding::wrap}) {
    EXPECT_TRUE(works(
        {{{f32, {5, 3}}}, [&](const Values& in) -> Values { return {pad(in[0] + 1, 0, 4, 2, mode)}; }, 3}));
    EXPECT_TRUE(works(
        {{{f32, {5, 3}}}, [&](const Values& in) -> Values { return {pad(in[0], 0, -6, 4, mode)}; }, 1}));
  }
}

TEST(Partition, RandomGraphsAreRight) {
  std::mt19937 random(7);
  const auto below = [&](std::int64_t limit) { return static_cast<std::int64_t>(random() % limit); };
  const auto step = [&](const Values& values) -> Value {
    const Value& x = values[values.size() - 1 - below(2) * below(std::ssize(values))];
    const Value& y = values[below(std::ssize(values))];
    const std::int64_t axis = below(x.rank());
    const std::int64_t extent = x.shape()[static_cast<int>(axis)];
    switch (below(10)) {
      case 0:
        return x.shape() == y.shape() ? x * y : x * 0.5;
      case 1:
        return abs(x) + 1;
      case 2:
        return slice(x, axis, below(2) == 0 ? Slice{below(extent)} : Slice{{}, {}, -1 - below(2)});
      case 3:
        return swap_axes(x, axis, 0);
      case 4:
        return pad(x, axis, below(extent), below(extent), static_cast<Padding>(below(4)));
      case 5:
        return x.rank() < 4 ? frames(x, axis, 1 + below(extent), 1 + below(3)) : conj(x);
      case 6:
        return axis + 1 < x.rank() ? overlap_add(x, axis, 1 + below(4), -below(2), 1 + below(12)) : x - 2;
      case 7:
        return fft::fft(x, {.n = 1 + below(2 * extent), .axis = axis});
      case 8:
        return fft::ifft(fft::fft(x, {.axis = axis}) * (x + 2), {.axis = axis});
      default:
        return fft::irfft(fft::rfft(real(x), {.axis = axis}) + 3, {.n = extent, .axis = axis});
    }
  };
  for (int graph = 0; graph < 300; ++graph) {
    const auto build = [&](Values values) -> Values {
      for (int count = 0; count < 5; ++count) values.push_back(step(values));
      // The constant keeps a result that cancels to nothing from having a large relative error.
      const Value last = values.back() + 100;
      return below(3) == 0 ? Values{last, values[below(std::ssize(values))] + 100} : Values{last};
    };
    const Dims shape{1 + below(4), 1 + below(9)};
    ASSERT_TRUE(
        works({{{DType::float64, shape}, {DType::complex128, shape, {.transposed = true}}}, build, -1}))
        << graph;
  }
}

}  // namespace
}  // namespace tilewave::test
