// No CPU kernel touches a byte beyond its arrays. AddressSanitizer alone cannot show that, since it sees no
// masked, gathered or streaming access.
#include <gtest/gtest.h>

#include <functional>
#include <list>

#include "core/layout.hpp"
#include "emulator/guarded_memory.hpp"
#include "faults/random_arrays.hpp"
#include "plan/elementwise/traits.hpp"
#include "tilewave/tilewave.hpp"

namespace tilewave::test {
namespace {

enum class Edge { start, end };

/// Arrays that each start or end at an inaccessible page.
class GuardedArrays {
 public:
  explicit GuardedArrays(Edge edge) : edge_(edge) {}

  /// Its bytes make moderate numbers in every type of float.
  View add(const Layout& layout) {
    const ByteSpan span = span_of(layout);
    unsigned char* bytes = memory_.emplace_back(span.size(), edge_ == Edge::end ? 1 : getpagesize()).data();
    for (std::int64_t i = 0; i < span.size(); ++i)
      bytes[i] = layout.dtype == DType::boolean ? i % 3 % 2 : 0x38 + i % 7;
    return {layout, bytes - span.begin};
  }

  std::string last_contents() const {
    return {memory_.back().data(), memory_.back().data() + memory_.back().size()};
  }

 private:
  Edge edge_;
  std::list<emulator::GuardedMemory> memory_;
};

/// `call(dice, arrays)` adds its result last. Calls that the library refuses must be few.
void expect_no_stray_access(int calls, const std::function<void(Dice&, GuardedArrays&)>& call) {
  int refused = 0;
  for (int seed = 0; seed < calls; ++seed) {
    const auto result_at = [&](Edge edge) {
      Dice dice(seed);
      GuardedArrays arrays(edge);
      call(dice, arrays);
      return arrays.last_contents();
    };
    try {
      ASSERT_TRUE(result_at(Edge::start) == result_at(Edge::end)) << "with seed " << seed;
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_LT(refused, calls / 3);
}

/// Up to three axes, of which one may be long.
Dims any_shape(Dice& dice) {
  Dims shape;
  for (std::int64_t axis = dice.up_to(3); axis > 0; --axis) shape.push_back(dice.up_to(dice.one_of({3, 20})));
  shape[dice.up_to(shape.size()) - 1] = dice.one_in(4)
                                            ? std::int64_t{1} << dice.up_to(10)
                                            : dice.up_to(shape.size() == 1 ? 6000 : dice.one_of({40, 300}));
  return shape;
}

DType any_float(Dice& dice) {
  return dice.one_of({DType::float32, DType::float32, DType::float64, DType::float16, DType::bfloat16});
}

TEST(GuardPages, Transforms) {
  expect_no_stray_access(1500, [](Dice& dice, GuardedArrays& arrays) {
    const fft::Kind kind = dice.any_until(fft::Kind::idst);
    const bool is_real = kind == fft::Kind::rfft || kind == fft::Kind::ihfft || dice.one_in(3);
    const DType type = is_real ? any_float(dice) : complex_of(any_float(dice));
    const View x = arrays.add(dice.layout(type, any_shape(dice)));
    fft::OptionsN options{.type = static_cast<int>(dice.up_to(4))};
    if (!dice.one_in(4)) options.axes = Dims{dice.one_in(2) ? -1 : -dice.up_to(x.rank())};
    if (options.axes && dice.one_in(4)) options.s = Dims{dice.up_to(200)};
    fft::transform_n(kind, x, arrays.add(dice.rearranged(fft::result_layout_n(kind, x, options))), options);
  });
}

TEST(GuardPages, ShortTransformsOfDenseArrays) {
  expect_no_stray_access(1500, [](Dice& dice, GuardedArrays& arrays) {
    const fft::Kind kind = dice.any_until(fft::Kind::irfft);
    const DType real = dice.one_of({DType::float32, DType::float64});
    const DType type = kind == fft::Kind::rfft || dice.one_in(5) ? real : complex_of(real);
    const View x = arrays.add(Layout::contiguous(type, {1 + dice.up_to(20), 1 + dice.up_to(70)}));
    const int axis = dice.one_in(3) ? 0 : 1;
    const std::int64_t length = kind == fft::Kind::irfft ? 2 * x.shape[axis] - dice.up_to(2) : x.shape[axis];
    const fft::OptionsN options{.s = Dims{length}, .axes = Dims{axis}};
    fft::transform_n(kind, x, arrays.add(fft::result_layout_n(kind, x, options)), options);
  });
}

TEST(GuardPages, Casts) {
  expect_no_stray_access(1500, [](Dice& dice, GuardedArrays& arrays) {
    const DType type = dice.any_until(DType::complex128);
    const View x = arrays.add(dice.layout(type, any_shape(dice)));
    astype(x, arrays.add(dice.layout(dice.one_in(3) ? type : dice.any_until(DType::complex128), x.shape)));
  });
}

TEST(GuardPages, ElementwiseOperations) {
  expect_no_stray_access(1500, [](Dice& dice, GuardedArrays& arrays) {
    const Dims shape = any_shape(dice);
    const auto operand = [&] {
      Dims own = shape;
      for (std::int64_t& extent : own) extent = dice.one_in(4) ? 1 : extent;
      return arrays.add(
          dice.layout(dice.one_in(2) ? DType::float32 : dice.any_until(DType::complex128), own));
    };
    const View views[] = {operand(), operand(), operand()};
    const Operation operation = dice.any_until(Operation::gelu);
    const elementwise::Operand all[] = {views[0], views[1], views[2]};
    const elementwise::Operands operands(all, elementwise::traits_of(operation).arity);
    const Layout result = elementwise::result_layout(operation, operands);
    elementwise::apply(operation, operands, arrays.add(dice.rearranged(result)));
  });
}

TEST(GuardPages, Products) {
  expect_no_stray_access(1000, [](Dice& dice, GuardedArrays& arrays) {
    const auto side = [&] { return dice.up_to(dice.one_of({2, 20, 150})); };
    const std::int64_t batch = dice.up_to(3);
    const std::int64_t depth = side();
    const DType type = any_float(dice);
    const View a = arrays.add(dice.layout(type, {batch, side(), depth}));
    const View b = arrays.add(dice.layout(type, {dice.one_in(2) ? 1 : batch, depth, side()}));
    matmul(a, b, arrays.add(dice.rearranged(matmul_layout(a, b))));
  });
}

/// Offsets, lengths and page numbers are far out of range, which the kernels must clamp.
TEST(GuardPages, Attention) {
  expect_no_stray_access(600, [](Dice& dice, GuardedArrays& arrays) {
    const DType type = dice.one_of({DType::float32, DType::float16, DType::bfloat16});
    const auto array = [&](DType dtype, const Dims& shape) { return arrays.add(dice.layout(dtype, shape)); };
    const std::int64_t batch = dice.up_to(2);
    const std::int64_t kv_heads = dice.up_to(2);
    const std::int64_t heads = kv_heads * dice.up_to(3);
    const std::int64_t queries = dice.up_to(dice.one_of({1, 40}));
    const std::int64_t keys = dice.up_to(100);
    const std::int64_t dim = dice.up_to(70);
    AttentionInputs inputs{array(type, {batch, heads, queries, dim}),
                           array(type, {batch, kv_heads, keys, dim}),
                           array(type, {batch, kv_heads, keys, dice.up_to(70)})};
    if (dice.one_in(3)) inputs.sinks = array(type, {heads});
    if (dice.one_in(2)) {
      inputs.mask = array(dice.one_of({DType::boolean, DType::float32, type}), {queries, keys});
    } else if (dice.one_in(2)) {
      inputs.kv_lengths = array(DType::int32, {batch});
      if (dice.one_in(2)) inputs.page_table = array(DType::int64, {batch, 3});
    }
    const AttentionOptions options{.causal = dice.any_until(Causal::top_left)};
    const AttentionLayouts layouts = attention_layouts(inputs, options);
    const View lse = arrays.add(dice.rearranged(layouts.lse));
    attention(inputs, {arrays.add(dice.rearranged(layouts.out)), lse}, options);
  });
}

TEST(GuardPages, Graphs) {
  expect_no_stray_access(900, [](Dice& dice, GuardedArrays& arrays) {
    Graph graph;
    std::vector<const void*> inputs;
    const auto input = [&](const Dims& shape) {
      const View array = arrays.add(dice.layout(any_float(dice), shape));
      inputs.push_back(array.data);
      return graph.input(array);
    };
    const std::int64_t rows = dice.up_to(dice.one_of({2, 20}));
    const std::int64_t length = dice.up_to(dice.one_of({70, 700, 3000}));
    const std::int64_t width = dice.up_to(std::min<std::int64_t>(length, 100));
    const std::int64_t hop = dice.up_to(width);
    const Value x = input({rows, length});
    const auto spectrogram = [&] {
      return signal::stft(
          x, input({width}),
          {.n_fft = width,
           .hop_length = hop,
           .pad_mode = dice.one_of({Padding::zeros, Padding::reflect, Padding::edge, Padding::wrap})});
    };
    const std::function<Value()> choices[] = {
        [&] { return abs(spectrogram()); },
        [&] { return signal::istft(spectrogram(), {}, {.n_fft = width, .hop_length = hop}); },
        [&] { return signal::fftconvolve(x, input({1, width}), {dice.any_until(signal::Mode::valid)}); },
        [&] { return astype(abs(fft::ifft(fft::fft(x) * input({length}))), any_float(dice)); },
        [&] { return gelu(matmul(x, input({length, width})) + input({width})); },
        [&] { return pad(x * input({rows, 1}), 1, width, -hop, Padding::wrap) - 1; }};
    const Value result = choices[dice.up_to(std::ssize(choices)) - 1]();
    const View out = arrays.add(dice.rearranged(result_layout(result)));
    FusedPlan({result}, {out})(inputs, {out.data});
  });
}

}  // namespace
}  // namespace tilewave::test
