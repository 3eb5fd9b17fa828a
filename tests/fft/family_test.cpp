// Hermitian, cosine and sine transforms, and all kinds over several axes.
#include "fft/check.hpp"

namespace tilewave::test {
namespace {

using fft::Kind;

using FftFamily = OnEachDevice;

constexpr Kind trig_kinds[] = {Kind::dct, Kind::idct, Kind::dst, Kind::idst};

DType usual_type(Kind kind, DType precision) {
  return kind == Kind::rfft || kind == Kind::ihfft || kind >= Kind::dct ? precision : complex_of(precision);
}

FftCase over(Kind kind, const Dims& shape, const Dims& axes, DType precision = DType::float32) {
  return {.kind = kind,
          .type = usual_type(kind, precision),
          .shape = shape,
          .over_axes = fft::OptionsN{.axes = axes}};
}

TEST_P(FftFamily, HermitianTransformsAreRight) {
  std::vector<FftCase> cases;
  for (const std::int64_t n : {1, 2, 15, 240, 167, 334, 65536}) {
    cases.push_back({.kind = Kind::hfft, .shape = {3, n / 2 + 1}, .options = {.n = n}});
    cases.push_back({.kind = Kind::ihfft, .type = DType::float32, .shape = {3, n}});
  }
  expect_correct(cases, device());
}

TEST_P(FftFamily, EveryTypeOfCosineAndSineTransformIsRight) {
  std::vector<FftCase> cases;
  for (const std::int64_t n : {1, 2, 3, 4, 15, 64, 167, 514}) {
    if (is_slow() && n != 1 && n != 15 && n != 64) continue;
    for (int i = 0; i < 16; ++i) {
      const fft::Options options{.norm = static_cast<fft::Norm>((i + n) % 3), .type = 1 + i / 4};
      if (n == 1 && i < 2) continue;  // A cosine transform of type 1 needs two points.
      cases.push_back({.kind = trig_kinds[i % 4],
                       .type = n == 15 ? DType::float64 : DType::float32,
                       .shape = {5, n},
                       .options = options});
    }
  }
  expect_correct(cases, device());
}

TEST_P(FftFamily, CosineAndSineTransformsTakeAnyInput) {
  std::vector<FftCase> cases;
  for (int type = 1; type <= 4; ++type) {
    const Kind kind = trig_kinds[type - 1];
    cases.push_back({.kind = kind,
                     .type = DType::int16,
                     .shape = {50, 9},
                     .options = {.n = 83, .axis = 0, .type = type, .orthogonalize = true},
                     .out = {.step = -2}});
    cases.push_back({.kind = kind,
                     .type = DType::complex64,
                     .shape = {3, 50},
                     .options = {.n = 24, .norm = fft::Norm::ortho, .type = type, .orthogonalize = false}});
    cases.push_back({.kind = Kind::dct,
                     .type = DType::float32,
                     .shape = {2, is_under_qemu() ? 4096 : 65536},
                     .options = {.type = type}});
  }
  for (const int offset : {0, 4, 8})
    cases.push_back(
        {.kind = Kind::idst, .type = DType::float32, .shape = {3, 1000}, .out = {.offset = offset}});
  expect_correct(cases, device());
}

TEST_P(FftFamily, TheOrthonormalSineTransformOfAnImpulseIsKnown) {
  TestArray x(DType::float64, {4}, device());
  x.assign({1, 0, 0, 0});
  fft::dst(x.view(), x.view(), {.norm = fft::Norm::ortho});
  EXPECT_LT(relative_error(x.values(), {0.270598L, 0.5L, 0.653281L, 0.5L}), 1e-6);
}

TEST_P(FftFamily, PlanesOfEverySizeAreRight) {
  std::vector<FftCase> cases;
  for (const Kind kind : {Kind::fft, Kind::rfft, Kind::irfft, Kind::dct}) {
    for (const Dims& shape : {Dims{37, 8, 8}, Dims{3, 30, 45}, Dims{2, 256, 256}, Dims{1, 210, 330}})
      cases.push_back(over(kind, shape, {1, 2}));
  }
  // 257 columns of bins fill no whole number of blocks, and Rader's algorithm keeps the two axes apart.
  cases.push_back(over(Kind::irfft, {3, 97, 512}, {1, 2}));
  cases.push_back(over(Kind::ifft, {2, 128, 128}, {1, 2}, DType::float64));
  cases.push_back({.kind = Kind::rfft,
                   .type = DType::float16,
                   .shape = {528, 422},
                   .over_axes = fft::OptionsN{.axes = Dims{0, 1}}});
  expect_correct(cases, device());
}

TEST_P(FftFamily, AnyAxesLengthsAndStridesAreRight) {
  std::mt19937 random(3);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  std::vector<FftCase> cases;
  for (int i = 0; i < (is_slow() ? 30 : 100); ++i) {
    Dims shape;
    Dims axes;
    for (int axis = below(3); axis < 4; ++axis) {
      axes.push_back(shape.size());
      shape.push_back(2 + below(11));
    }
    std::ranges::shuffle(axes, random);
    axes.truncate(2 + below(2));
    FftCase test =
        over(static_cast<Kind>(i % 10), shape, axes, below(3) == 0 ? DType::float64 : DType::float32);
    fft::OptionsN& options = test.over_axes.value();
    options.norm = static_cast<fft::Norm>(below(3));
    options.type = 1 + below(4);
    if (below(2) == 0) {
      options.s.emplace();
      for (int axis = 0; axis < axes.size(); ++axis) options.s->push_back(2 + below(15));
    }
    test.in = {.transposed = below(3) == 0, .step = below(3) == 0 ? -2 : 1};
    test.out = {.transposed = below(3) == 0, .step = below(3) == 0 ? -1 : 1};
    cases.push_back(test);
  }
  expect_correct(cases, device());
}

TEST_P(FftFamily, NoAxesGiveTheInputAndAnEmptyAxisIsPadded) {
  FftCase padded = over(Kind::irfft, {0, 3, 5}, {0, 1, 2});
  padded.over_axes.value().s = Dims{2, 3, 8};
  expect_correct({over(Kind::fft, {}, {}), over(Kind::fft, {3, 4}, {}), over(Kind::dct, {3, 4}, {}), padded},
                 device());
}

TEST_P(FftFamily, ACubeAlignedToOneRealNumberOnlyIsRight) {
  TestArray x(DType::float64, {35, 35, 35}, device(), {.offset = 8});
  x.assign(ExactSignal(42875, 1));
  const TestArray out(DType::complex128, {35, 35, 18}, device());
  fft::rfftn(x.view(), out.view());
  ExactSignal expected(std::size_t{35} * 35 * 18);
  expected[0] = 42875;
  EXPECT_LT(relative_error(out.values(), expected), tolerance_of(DType::float64));
}

TEST_P(FftFamily, OutMayBeTheInput) {
  for (const Dims& shape : {Dims{5, 6, 7}, Dims{2, 256, 256}}) {
    TestArray x(DType::complex64, shape, device());
    x.randomise(1);
    const ExactSignal expected = expected_values_n(Kind::fft, shape, x.values(), {.axes = Dims{0, 1, 2}});
    fft::fftn(x.view(), x.view());
    EXPECT_LT(relative_error(x.values(), expected), tolerance_of(DType::complex64)) << shape;
  }
}

RUN_ON_EACH_DEVICE(FftFamily);

}  // namespace
}  // namespace tilewave::test
