// Every argument of the C API reaches its operation. The operations' own suites test their arithmetic.
#include <complex>
#include <numbers>

#include "c/tensors.hpp"

namespace tilewave::test {
namespace {

using CApi = OnEachDevice;

TEST_P(CApi, ElementwiseOperandsBroadcastAndKeepTheirOrder) {
  const Tensor column(device(), {2, 1}, Floats{10, 20});
  const Tensor row(device(), {3}, Floats{1, 2, 3});
  const tilewave_operand operands[] = {{.tensor = column.get()}, {.tensor = row.get()}};
  tilewave_tensor layout;
  EXPECT_OK(tilewave_elementwise_layout(TILEWAVE_SUBTRACT, operands, 2, &layout));
  const Tensor out(layout);
  EXPECT_OK(tilewave_elementwise(TILEWAVE_SUBTRACT, operands, 2, out.get(), nullptr));
  EXPECT_EQ(out.values(), (Floats{9, 8, 7, 19, 18, 17}));

  tilewave_plan* plan = nullptr;
  EXPECT_OK(tilewave_elementwise_plan(TILEWAVE_SUBTRACT, operands, 2, &layout, &plan));
  EXPECT_OK(tilewave_clear_plan_cache());
  const Tensor other(device(), {3}, Floats{0, 10, 20});
  run_once(plan, {column.data(), other.data()}, {out.data()});
  EXPECT_EQ(out.values(), (Floats{10, 0, -10, 20, 10, 0}));
}

template <class T>
T plus_number(T value, const tilewave_operand& number) {
  const Tensor x(Device::cpu(), {}, std::vector{value});
  const tilewave_operand operands[] = {number, {.tensor = x.get()}};
  tilewave_plan* plan = nullptr;
  EXPECT_OK(tilewave_elementwise_plan(TILEWAVE_ADD, operands, 2, x.get(), &plan));
  run_once(plan, {x.data()}, {x.data()});
  return x.values<T>()[0];
}

TEST(CNumbers, TakeTheTypeOfTheTensor) {
  EXPECT_EQ(plus_number<std::int8_t>(5, {.kind = TILEWAVE_BOOL_NUMBER, .integer = 7}), 6);
  EXPECT_EQ(plus_number<std::int8_t>(5, {.kind = TILEWAVE_INTEGER_NUMBER, .integer = -7}), -2);
  EXPECT_EQ(plus_number<std::uint64_t>(1, {.kind = TILEWAVE_UNSIGNED_NUMBER, .integer = -2}), UINT64_MAX);
  EXPECT_EQ(plus_number(1.0F, {.kind = TILEWAVE_REAL_NUMBER, .real = 0.5}), 1.5F);
  EXPECT_EQ(plus_number(std::complex(1.0F), {.kind = TILEWAVE_COMPLEX_NUMBER, .real = 2, .imag = 3}),
            std::complex(3.0F, 3.0F));
}

TEST_P(CApi, ACastFollowsStridesInBytes) {
  const Tensor x(device(), {3}, Floats{-1, 2.5, 300});
  tilewave_tensor reversed = *x.get();
  reversed.data = static_cast<float*>(x.data()) + 2;
  reversed.byte_strides[0] = -4;
  tilewave_tensor layout;
  EXPECT_OK(tilewave_astype_layout(x.get(), TILEWAVE_UINT8, &layout));
  const Tensor out(layout);
  EXPECT_OK(tilewave_astype(&reversed, out.get(), nullptr));
  EXPECT_EQ(out.values<std::uint8_t>(), (std::vector<std::uint8_t>{255, 2, 0}));

  tilewave_plan* plan = nullptr;
  EXPECT_OK(tilewave_astype_plan(x.get(), &layout, &plan));
  run_once(plan, {x.data()}, {out.data()});
  EXPECT_EQ(out.values<std::uint8_t>(), (std::vector<std::uint8_t>{0, 2, 255}));
}

Floats transformed(tilewave_fft_kind kind, const Tensor& x, const tilewave_fft_options* options) {
  tilewave_tensor layout;
  EXPECT_OK(tilewave_fft_layout(kind, x.get(), options, &layout));
  const Tensor out(layout);
  const Tensor planned(layout);
  EXPECT_OK(tilewave_fft(kind, x.get(), options, out.get(), nullptr));
  tilewave_plan* plan = nullptr;
  EXPECT_OK(tilewave_fft_plan(kind, x.get(), options, &layout, &plan));
  run_once(plan, {x.data()}, {planned.data()});
  EXPECT_EQ(planned.values(), out.values());
  return out.values();
}

TEST_P(CApi, ATransformTakesTheLastAxisByDefault) {
  const Tensor bins(device(), {2, 3}, Floats{4, 0, 0, 0, 0, 8});
  EXPECT_TRUE(near(transformed(TILEWAVE_IRFFT, bins, nullptr), {1, 1, 1, 1, 2, -2, 2, -2}));
}

TEST(CTransforms, FollowTheirOptions) {
  const Tensor x(Device::cpu(), {2, 2}, Floats{1, 2, 3, 4});
  const auto dct = [&](const tilewave_fft_options& options) {
    return transformed(TILEWAVE_DCT, x, &options);
  };
  const std::int64_t first = 0;
  const std::int64_t one = 1;
  const std::int32_t no = 0;
  const float half_root = std::numbers::sqrt2_v<float> / 2;
  EXPECT_TRUE(near(dct({.type = 1}), {3, -1, 7, -1}));
  EXPECT_TRUE(near(dct({.axes = &first, .type = 1}), {4, 6, -2, -2}));
  EXPECT_TRUE(near(dct({.axis_count = 2, .norm = TILEWAVE_NORM_FORWARD, .type = 1}), {2.5, -0.5, -1, 0}));
  EXPECT_TRUE(near(dct({.lengths = &one}), {2, 6}));
  EXPECT_TRUE(near(dct({.norm = TILEWAVE_NORM_ORTHO, .orthogonalize = &no}), {3, -half_root, 7, -half_root}));
}

TEST(CTransforms, ShiftAndFindFastLengths) {
  const Tensor x(Device::cpu(), {2, 3}, Floats{0, 1, 2, 3, 4, 5});
  const Tensor out(*x.get());
  const std::int64_t last = -1;
  EXPECT_OK(tilewave_fftshift(x.get(), nullptr, 0, out.get(), nullptr));
  EXPECT_EQ(out.values(), (Floats{5, 3, 4, 2, 0, 1}));
  EXPECT_OK(tilewave_ifftshift(x.get(), &last, 1, out.get(), nullptr));
  EXPECT_EQ(out.values(), (Floats{1, 2, 0, 4, 5, 3}));
  std::int64_t length = 0;
  EXPECT_OK(tilewave_next_fast_len(1021, 0, &length));
  EXPECT_EQ(length, 1024);
}

TEST_P(CApi, AProductIsRoundedToTheTypeOfOut) {
  const Tensor a(device(), {2, 2}, Floats{1, 2, 3, 4});
  const Tensor b(device(), {2, 2}, Floats{0, 1, 1, 0});
  tilewave_tensor layout;
  EXPECT_OK(tilewave_matmul_layout(a.get(), b.get(), &layout));
  const Tensor out(layout);
  tilewave_plan* plan = nullptr;
  EXPECT_OK(tilewave_matmul_plan(a.get(), b.get(), &layout, &plan));
  run_once(plan, {b.data(), a.data()}, {out.data()});
  EXPECT_EQ(out.values(), (Floats{3, 4, 1, 2}));

  const Tensor wide(device(), {2, 2}, std::vector<double>(4));
  EXPECT_OK(tilewave_matmul(a.get(), b.get(), wide.get(), nullptr));
  EXPECT_EQ(wide.values<double>(), (std::vector<double>{2, 1, 4, 3}));
}

RUN_ON_EACH_DEVICE(CApi);

}  // namespace
}  // namespace tilewave::test
