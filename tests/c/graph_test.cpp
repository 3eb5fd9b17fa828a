// Graphs, and the signal functions that are made of them.
#include <complex>
#include <utility>

#include "c/tensors.hpp"

namespace tilewave::test {
namespace {

class CGraph : public testing::Test {
 protected:
  CGraph() { EXPECT_OK(tilewave_graph_create(&graph_)); }
  ~CGraph() override { tilewave_graph_destroy(graph_); }

  template <class Function, class... Arguments>
  tilewave_value step(Function function, Arguments... arguments) {
    tilewave_value result = 0;
    EXPECT_OK(function(graph_, arguments..., &result));
    return result;
  }

  tilewave_value input(const Tensor& tensor) {
    data_.push_back(tensor.data());
    return step(tilewave_graph_input, tensor.get());
  }

  /// In row-major order.
  Floats values_of(tilewave_value value) {
    tilewave_tensor found{};
    tilewave_tensor layout{};
    EXPECT_OK(tilewave_graph_layout(graph_, value, &found));
    EXPECT_OK(tilewave_contiguous(nullptr, found.dtype, found.device, found.rank, found.shape, &layout));
    const Tensor out(layout);
    tilewave_plan* plan = nullptr;
    EXPECT_OK(tilewave_graph_plan(graph_, &value, 1, &layout, &plan));
    run_once(plan, data_, {out.data()});
    return out.values();
  }

  tilewave_graph* graph_ = nullptr;
  std::vector<const void*> data_;
  const Tensor ramp_{Device::cpu(), {4}, Floats{1, 2, 3, 4}};
  const Tensor square_{Device::cpu(), {2, 2}, Floats{1, 2, 3, 4}};
};

TEST_F(CGraph, APlanOutlivesItsGraphAndHasSeveralResults) {
  const tilewave_operand operands[] = {{.kind = TILEWAVE_INTEGER_NUMBER, .integer = 10},
                                       {.value = input(ramp_)}};
  const tilewave_value difference = step(tilewave_graph_elementwise, TILEWAVE_SUBTRACT, operands, 2);
  const tilewave_value results[] = {step(tilewave_graph_astype, difference, TILEWAVE_INT32), difference};
  tilewave_plan* plan = nullptr;
  EXPECT_OK(tilewave_graph_plan(graph_, results, 2, nullptr, &plan));
  tilewave_graph_destroy(std::exchange(graph_, nullptr));
  const Tensor integers(Device::cpu(), {4}, std::vector<std::int32_t>(4));
  const Tensor floats(*ramp_.get());
  run_once(plan, data_, {integers.data(), floats.data()});
  EXPECT_EQ(integers.values<std::int32_t>(), (std::vector{9, 8, 7, 6}));
  EXPECT_EQ(floats.values(), (Floats{9, 8, 7, 6}));
}

TEST_F(CGraph, Views) {
  const tilewave_value x = input(ramp_);
  const std::int64_t two = 2;
  const std::int64_t swapped[] = {1, 0};
  const std::int64_t shape[] = {4, 2};
  const tilewave_value frames = step(tilewave_graph_frames, x, 0, 3, 1);
  EXPECT_EQ(values_of(step(tilewave_graph_slice, x, 0, &two, nullptr, -1)), (Floats{3, 2, 1}));
  EXPECT_EQ(values_of(step(tilewave_graph_pad, x, 0, 2, -1, TILEWAVE_PAD_WRAP)), (Floats{3, 4, 1, 2, 3}));
  EXPECT_EQ(values_of(step(tilewave_graph_transpose, frames, swapped, 2)), (Floats{1, 2, 2, 3, 3, 4}));
  EXPECT_EQ(values_of(step(tilewave_graph_select, frames, 0, 1)), (Floats{2, 3, 4}));
  EXPECT_EQ(values_of(step(tilewave_graph_overlap_add, frames, 0, 2, 1, 6)), (Floats{0, 1, 2, 5, 3, 4}));
  EXPECT_EQ(values_of(step(tilewave_graph_broadcast_to, step(tilewave_graph_expand_dims, x, 1), 2, shape)),
            (Floats{1, 1, 2, 2, 3, 3, 4, 4}));
  const tilewave_value odd = step(tilewave_graph_select, frames, 0, 0);
  EXPECT_EQ(values_of(step(tilewave_graph_fftshift, odd, nullptr, 0)), (Floats{3, 1, 2}));
  EXPECT_EQ(values_of(step(tilewave_graph_ifftshift, odd, nullptr, 0)), (Floats{2, 3, 1}));
}

TEST_F(CGraph, TransformsProductsAndAttention) {
  const tilewave_value x = input(square_);
  const tilewave_operand one{.kind = TILEWAVE_REAL_NUMBER, .real = 1};
  const tilewave_value ones = step(tilewave_graph_full, &one, TILEWAVE_FLOAT32, 2, square_.get()->shape);
  const tilewave_fft_options type_one{.type = 1};
  EXPECT_TRUE(near(values_of(step(tilewave_graph_fft, TILEWAVE_DCT, x, &type_one)), {3, -1, 7, -1}));
  EXPECT_EQ(values_of(step(tilewave_graph_matmul, x, ones, nullptr)), (Floats{3, 3, 7, 7}));

  const tilewave_attention_values inputs{.q = x, .k = ones, .v = x};
  const double zero = 0;
  const tilewave_attention_options options{.causal = TILEWAVE_CAUSAL_TOP_LEFT, .scale = &zero};
  tilewave_value out = 0;
  tilewave_value lse = 0;
  EXPECT_OK(tilewave_graph_attention(graph_, &inputs, &options, &out, &lse));
  EXPECT_TRUE(near(values_of(out), {1, 2, 2, 3}));
  EXPECT_TRUE(near(values_of(lse), {0, std::log(2.0F)}));
}

TEST_F(CGraph, SignalSteps) {
  const tilewave_value x = input(ramp_);
  const tilewave_stft_options forward{.n_fft = 4};
  const tilewave_istft_options backward{.n_fft = 4};
  const tilewave_convolve_options valid{.mode = TILEWAVE_MODE_VALID};
  const tilewave_value spectrum = step(tilewave_graph_stft, x, x, &forward);
  EXPECT_TRUE(near(values_of(step(tilewave_graph_istft, spectrum, x, &backward)), {1, 2, 3, 4}));
  EXPECT_TRUE(near(values_of(step(tilewave_graph_fftconvolve, x, x, &valid)), {20}));
}

TEST_F(CGraph, Gradients) {
  const tilewave_value x = input(ramp_);
  const tilewave_operand operands[] = {{.value = x}, {.value = x}};
  const tilewave_value squares = step(tilewave_graph_elementwise, TILEWAVE_MULTIPLY, operands, 2);
  const tilewave_value cotangent = step(tilewave_graph_slice, x, 0, nullptr, nullptr, -1);
  EXPECT_EQ(values_of(step(tilewave_graph_gradients, &squares, &cotangent, 1, &x, 1)),
            (Floats{8, 12, 12, 8}));
}

TEST_F(CGraph, AFailedStepLeavesItUsable) {
  const tilewave_value x = input(ramp_);
  tilewave_value result = 0;
  EXPECT_TRUE(failed(tilewave_graph_select(graph_, x + 1, 0, 0, &result), TILEWAVE_ERROR_VALUE,
                     "2, in x, is no value"));
  EXPECT_TRUE(failed(tilewave_graph_select(graph_, x, 1, 0, &result), TILEWAVE_ERROR_AXIS, "axis"));
  EXPECT_TRUE(
      failed(tilewave_graph_input(graph_, ramp_.get(), nullptr), TILEWAVE_ERROR_VALUE, "result is null"));
  EXPECT_TRUE(
      failed(tilewave_graph_select(nullptr, x, 0, 0, &result), TILEWAVE_ERROR_VALUE, "graph is null"));
  EXPECT_EQ(values_of(x), (Floats{1, 2, 3, 4}));
}

TEST(CSignal, AShortTimeTransformAndItsInverse) {
  const Tensor x(Device::cpu(), {4}, Floats{1, 2, 3, 4});
  const Tensor window(Device::cpu(), {2}, Floats{1, 2});
  const tilewave_stft_options forward{.n_fft = 2, .hop_length = 2, .uncentered = 1};
  tilewave_tensor layout{};
  EXPECT_OK(tilewave_stft_layout(x.get(), window.get(), &forward, &layout));
  EXPECT_EQ(layout.dtype, TILEWAVE_COMPLEX64);
  const Tensor spectrum(Device::cpu(), {layout.shape[0], layout.shape[1]},
                        std::vector<std::complex<float>>(4));
  EXPECT_OK(tilewave_stft(x.get(), window.get(), &forward, spectrum.get(), nullptr));
  EXPECT_EQ(spectrum.values<std::complex<float>>(), (std::vector<std::complex<float>>{5, 11, -3, -5}));

  const std::int64_t length = 3;
  const std::int32_t yes = 1;
  const tilewave_istft_options backward{
      .n_fft = 2, .hop_length = 2, .uncentered = 1, .onesided = &yes, .length = &length};
  EXPECT_OK(tilewave_istft_layout(spectrum.get(), window.get(), &backward, &layout));
  const Tensor back(layout);
  EXPECT_OK(tilewave_istft(spectrum.get(), window.get(), &backward, back.get(), nullptr));
  EXPECT_TRUE(near(back.values(), {1, 2, 3}));
}

TEST(CSignal, TheOtherOptionsOfAShortTimeTransform) {
  const Tensor x(Device::cpu(), {3}, Floats{2, 4, 6});
  const Tensor spectrum(Device::cpu(), {4, 1}, std::vector<std::complex<float>>(4));
  const std::int32_t no = 0;
  const std::int32_t zeros = TILEWAVE_PAD_ZEROS;
  const tilewave_stft_options options{
      .n_fft = 4, .hop_length = 4, .win_length = 2, .normalized = 1, .onesided = &no, .pad_mode = &zeros};
  EXPECT_OK(tilewave_stft(x.get(), nullptr, &options, spectrum.get(), nullptr));
  EXPECT_EQ(spectrum.values<std::complex<float>>(), (std::vector<std::complex<float>>{1, -1, 1, -1}));
}

TEST(CSignal, AConvolutionAlongOneAxis) {
  const Tensor x(Device::cpu(), {2, 2}, Floats{1, 2, 3, 4});
  const Tensor filter(Device::cpu(), {2, 2}, Floats{1, -1, 1, 1});
  const std::int64_t last = -1;
  const tilewave_convolve_options options{.axis_count = 1, .axes = &last};
  tilewave_tensor layout{};
  EXPECT_OK(tilewave_fftconvolve_layout(x.get(), filter.get(), &options, &layout));
  const Tensor out(layout);
  EXPECT_OK(tilewave_fftconvolve(x.get(), filter.get(), &options, out.get(), nullptr));
  EXPECT_TRUE(near(out.values(), {1, 1, -2, 3, 7, 4}));
}

}  // namespace
}  // namespace tilewave::test
