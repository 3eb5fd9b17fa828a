// Sizes at and beyond every limit are planned or refused, in little memory and with no overflow, which
// UndefinedBehaviorSanitizer would report.
#include <sys/resource.h>

#include <fstream>
#include <functional>
#include <limits>

#include "faults/jobs.hpp"
#include "faults/random_arrays.hpp"
#include "support/errors.hpp"
#include "support/sanitizers.hpp"
#include "tilewave/tilewave.hpp"

namespace tilewave::test {
namespace {

constexpr std::int64_t largest = std::numeric_limits<std::int64_t>::max();

constexpr std::int64_t two_to(int power) { return std::int64_t{1} << power; }

/// Lets the process grow by 256 MiB. A GPU's driver maps address space as it likes, so it gets no cap.
class Limits : public DeviceTest {
 protected:
  Limits() {
    getrlimit(RLIMIT_AS, &former_);
    if (has_sanitizer_heap() || !device().is_cpu()) return;
    rlim_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    const rlimit cap{pages * getpagesize() + (256 << 20), former_.rlim_max};
    setrlimit(RLIMIT_AS, &cap);
  }
  ~Limits() override { setrlimit(RLIMIT_AS, &former_); }

  /// One element, broadcast.
  static Layout repeated(DType type, const Dims& shape) {
    Layout layout{type, shape, shape, device()};
    std::ranges::fill(layout.byte_strides, 0);
    return layout;
  }

  static std::int64_t any_extent(Dice& dice) {
    if (dice.one_in(2)) return dice.one_of<std::int64_t>({0, 1, 1, 2, 3, 64, 1000});
    return two_to(dice.one_of({16, 20, 30, 31, 32, 40, 52, 55, 62})) + dice.one_of({-1, 0, 1});
  }

  static Layout any_layout(Dice& dice, DType type, const Dims& shape) {
    if (dice.one_in(3)) return dice.rearranged(Layout::contiguous(type, shape, device()));
    Layout layout = repeated(type, shape);
    if (dice.one_in(2)) {
      layout.byte_strides[dice.up_to(shape.size()) - 1] = dice.one_of<std::int64_t>(
          {1, -1, 4, two_to(32), -two_to(40), two_to(54), two_to(61), largest, -largest - 1});
    }
    return layout;
  }

  /// `plan(dice)` returns a description, or throws because an argument is wrong. Both must happen.
  static void expect_planned_or_refused(int tries, const std::function<std::string(Dice&)>& plan) {
    int refused = 0;
    for (int seed = 0; seed < tries; ++seed) {
      Dice dice(seed);
      try {
        EXPECT_NE(plan(dice), "");
      } catch (const Error& error) {
        ASSERT_EQ(error.kind(), ErrorKind::value) << error.what();
        ++refused;
      }
    }
    EXPECT_GT(refused, tries / 10);
    EXPECT_LT(refused, tries - tries / 10);
  }

 private:
  rlimit former_{};
};

TEST_P(Limits, ALengthPastTheLongestTransformIsRefused) {
  const Layout x = repeated(DType::float32, {4});
  for (const std::int64_t n : {fft::max_length + 1, two_to(32) + 4, two_to(62), largest, -largest - 1}) {
    for (const fft::Kind kind : {fft::Kind::fft, fft::Kind::rfft, fft::Kind::irfft, fft::Kind::dct})
      EXPECT_TRUE(throws(ErrorKind::value, "n must be from 1 to", [&] { fft::Plan(kind, x, x, {.n = n}); }))
          << n;
  }
}

TEST_P(Limits, AResultWhoseSizeOverflowsIsRefused) {
  const Layout column = repeated(DType::float32, {two_to(32), 1});
  const Layout row = repeated(DType::float32, {1, two_to(32)});
  const auto is_refused = [](const auto& call) { return throws(ErrorKind::value, "4294967296", call); };
  EXPECT_TRUE(is_refused([&] { matmul_layout(column, row); }));
  EXPECT_TRUE(is_refused([&] {
    elementwise::result_layout(Operation::add, {elementwise::Operand(column), elementwise::Operand(row)});
  }));
  EXPECT_TRUE(is_refused([&] { fft::result_layout(fft::Kind::fft, column, {.n = fft::max_length}); }));
}

TEST_P(Limits, BatchesOfTransforms) {
  // The emulator would compile a kernel for each layout.
  expect_planned_or_refused(device().is_cpu() ? 2000 : 10, [](Dice& dice) {
    const auto kind = dice.one_of({fft::Kind::fft, fft::Kind::rfft, fft::Kind::irfft, fft::Kind::dct});
    const Layout x = any_layout(dice, DType::float32, {any_extent(dice), any_extent(dice)});
    const fft::Options options{.n = device().is_cpu() ? dice.one_of({1, 16, 83, 4096}) : 4};
    return fft::Plan(kind, x, dice.rearranged(fft::result_layout(kind, x, options)), options).describe();
  });
}

TEST_P(Limits, ElementwiseOperations) {
  expect_planned_or_refused(5000, [](Dice& dice) {
    const Dims shape{any_extent(dice), any_extent(dice)};
    const Layout a = any_layout(dice, dice.one_of({DType::uint8, DType::float32}), shape);
    const Layout b = any_layout(dice, DType::uint8, {dice.one_in(2) ? 1 : shape[0], shape[1]});
    const elementwise::Operand operands[] = {elementwise::Operand(a), elementwise::Operand(b)};
    const Layout out = dice.rearranged(elementwise::result_layout(Operation::add, operands));
    return elementwise::Plan(Operation::add, operands, out).describe();
  });
}

TEST_P(Limits, Products) {
  expect_planned_or_refused(3000, [](Dice& dice) {
    const DType type = dice.one_of({DType::bfloat16, DType::float32, DType::float64});
    const std::int64_t depth = any_extent(dice);
    const Layout a = any_layout(dice, type, {dice.one_in(4) ? any_extent(dice) : 1, any_extent(dice), depth});
    const Layout b = any_layout(dice, type, {depth, any_extent(dice)});
    return MatmulPlan(a, b, dice.rearranged(matmul_layout(a, b))).describe();
  });
}

TEST_P(Limits, Attention) {
  expect_planned_or_refused(3000, [](Dice& dice) {
    const auto length = [&] {
      return dice.one_in(2) ? dice.one_of({two_to(30), two_to(20), two_to(4)}) : any_extent(dice);
    };
    const std::int64_t batch = dice.one_in(3) ? any_extent(dice) : 1;
    const std::int64_t heads = dice.one_in(3) ? any_extent(dice) : 1;
    const std::int64_t dim = dice.one_in(10) ? max_head_dimension + 1 : 32;
    const Layout q = any_layout(dice, DType::float32, {batch, heads, length(), dim});
    const Layout k = any_layout(dice, DType::float32, {1, 1, length(), dim});
    const AttentionInputs inputs{{q}, {k}, {k}};
    AttentionOptions options{.causal = dice.any_until(Causal::top_left)};
    if (dice.one_in(3)) options.window_left = dice.one_in(2) ? largest : any_extent(dice);
    return AttentionPlan(inputs, {{attention_layouts(inputs, options).out}}, options).describe();
  });
}

TEST_P(Limits, Graphs) {
  expect_planned_or_refused(device().is_cpu() ? 3000 : 30, [](Dice& dice) {
    const auto count = [&] {
      return dice.one_in(10) ? dice.one_of({largest, -largest - 1}) : any_extent(dice);
    };
    Graph graph;
    const Value x = graph.input(
        any_layout(dice, DType::float32, {dice.one_in(2) ? 2 : any_extent(dice), any_extent(dice)}));
    const Value taps = graph.input(repeated(DType::float32, {1, 16}));
    const Value window = select(taps, 0, 0);
    const std::function<Value()> choices[] = {
        [&] { return signal::stft(x, window, {.n_fft = 16, .hop_length = count()}); },
        [&] {
          return signal::istft(signal::stft(x, window, {16}), window, {.n_fft = 16, .length = count()});
        },
        [&] { return signal::fftconvolve(x, taps); },
        [&] {
          return pad(slice(x, 1, {.start = count(), .step = count()}), 1, count(), 1, Padding::edge) + 1;
        },
        [&] { return overlap_add(frames(x, 1, 8, count()), 1, count(), -any_extent(dice), count()); },
        [&] { return tanh(matmul(x, swap_axes(x, 0, 1))); }};
    return FusedPlan({choices[dice.up_to(std::ssize(choices)) - 1]()}).describe();
  });
}

TEST_ON_EACH_DEVICE(Limits);

}  // namespace
}  // namespace tilewave::test
