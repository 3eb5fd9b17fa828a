// Every cast and every operation on every type, against exact references.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <random>

#include "core/text.hpp"
#include "elementwise/reference.hpp"
#include "elementwise/running.hpp"
#include "elementwise/samples.hpp"
#include "elementwise/targets.hpp"
#include "plan/elementwise/traits.hpp"

namespace tilewave::test {
namespace {

using elementwise::traits_of;
using elementwise::Typing;
using enum Operation;

struct Case {
  Operation operation;
  std::vector<DType> types;

  DType type() const { return types.back(); }
  DType result_type() const { return traits_of(operation).result_type(type()); }
  std::string name() const { return text(traits_of(operation).name, "(", join(types, ", "), ")"); }
};

/// Each operation on each type that it keeps. Promotion has tests of its own.
std::vector<Case> all_cases() {
  std::vector<Case> cases;
  for (int code = 0; code < elementwise::operation_count; ++code) {
    const auto operation = static_cast<Operation>(code);
    const elementwise::Traits& traits = traits_of(operation);
    for (const DType type : all_types()) {
      if (!traits.accepts(type) || traits.operand_type(type) != type) continue;
      cases.push_back({operation, std::vector(traits.arity, type)});
      if (operation == where) cases.back().types[0] = DType::boolean;
    }
    if (traits.typing != Typing::comparison) continue;
    cases.push_back({operation, {DType::int64, DType::uint64}});
    cases.push_back({operation, {DType::uint64, DType::int8}});
  }
  return cases;
}

bool is_transcendental(const Case& test) {
  return test.type() > DType::uint64 && (test.operation == pow || test.operation >= exp);
}

/// The most ulps by which a result may miss the exact one, as docs/elementwise.md states. None if it must be
/// correctly rounded.
std::optional<double> tolerance_of(const Case& test) {
  static const std::map<Operation, double> real = {{pow, 1.5}, {exp, 2},     {log, 1.5}, {log10, 2.5},
                                                   {tanh, 2},  {sigmoid, 4}, {gelu, 8}};
  static const std::map<Operation, double> complex = {{multiply, 2}, {divide, 4}, {abs, 1.5}, {sqrt, 2},
                                                      {pow, 8},      {exp, 4},    {log, 4},   {log10, 5},
                                                      {tanh, 8},     {sigmoid, 6}};
  if (test.type() <= DType::uint64) return std::nullopt;
  if (test.operation == floor_divide) return 2;
  const auto& tolerances = is_complex(test.type()) ? complex : real;
  if (!tolerances.contains(test.operation)) return std::nullopt;
  return size_of(test.type()) == 2 ? 0.501 : tolerances.at(test.operation);
}

bool is_finite(Exact z) { return std::isfinite(z.real()) && std::isfinite(z.imag()); }

/// How much a complex function magnifies a rounding of its own intermediate values.
long double condition_of(Operation operation, Exact a, Exact b, Exact result) {
  if (operation == pow) return 1 + (a == Exact() ? 0 : std::abs(b) * std::max(std::abs(std::log(a)), 1.0L));
  return operation == sigmoid ? std::max(std::abs(result), 1.0L) : 1;
}

/// The exact results of one case, and the distance of computed ones from them.
class Judge {
 public:
  explicit Judge(const Case& test)
      : test_(test),
        operands_(operand_inputs(test.types, tolerance_of(test) ? 40000 : 2000)),
        rounded_(test.result_type()) {
    if (!tolerance_of(test)) {
      rounded_ = rounded_result(test.operation, operands_, test.result_type());
      return;
    }
    for (std::int64_t i = 0; i < operands_[0].size(); ++i) {
      exact_.push_back(
          exact_result(test.operation, operands_.front()[i], operands_.back()[i], is_complex(test.type())));
      rounded_.push_rounded(exact_.back());
    }
  }

  Elements run_on(Device device) const {
    return run(test_.operation, operands_, test_.result_type(), device);
  }

  void check(const Elements& actual) const {
    const std::optional<double> tolerance = tolerance_of(test_);
    if (!tolerance) {
      EXPECT_TRUE(same(actual, rounded_, operands_)) << test_.name();
      return;
    }
    std::pair<long double, std::int64_t> worst{0, 0};
    for (std::int64_t i = 0; i < actual.size(); ++i) {
      const long double error =
          is_complex(test_.type()) ? complex_error(actual[i], i) : real_error(actual[i].real(), i);
      worst = std::max(worst, {std::isnan(error) ? INFINITY : error, i});
    }
    const auto [error, i] = worst;
    EXPECT_LE(error, *tolerance) << test_.name() << " of " << operands_.front().describe(i) << " and "
                                 << operands_.back().describe(i) << " is " << actual.describe(i) << ", not "
                                 << rounded_.describe(i);
    if (logging()) log_line(text("ulps of ", test_.name(), ": ", error));
  }

  /// Only transcendental functions may differ between devices and instruction sets.
  void check_agreement(const Elements& actual, const Elements& other) const {
    EXPECT_TRUE(is_transcendental(test_) ? testing::AssertionSuccess() : same(actual, other, operands_))
        << test_.name();
  }

 private:
  long double real_error(long double actual, std::int64_t i) const {
    const long double rounded = rounded_[i].real();
    if (std::isnan(rounded)) return std::isnan(actual) ? 0 : INFINITY;
    if (std::signbit(actual) != std::signbit(rounded)) return INFINITY;
    // Quotients that a float holds with digits to spare are exact.
    const bool must_match = test_.operation == floor_divide &&
                            std::abs(rounded) * spacing_at(working_float_of(test_.type()), 1) < 0.25;
    if (std::isinf(rounded) || must_match) return actual == rounded ? 0 : INFINITY;
    return std::abs(actual - exact_[i].real()) / spacing_at(test_.type(), std::abs(rounded));
  }

  /// In ulps of the magnitude. Infinite parts have their own test, and products may overflow on the way.
  long double complex_error(Exact actual, std::int64_t i) const {
    const Exact a = operands_.front()[i];
    const Exact b = operands_.back()[i];
    const long double ulp = spacing_at(test_.type(), 1);
    const long double condition = condition_of(test_.operation, a, b, exact_[i]);
    const bool overflows = !is_finite(Elements::of(test_.type(), {2.0L * exact_[i]})[0]);
    const bool has_few_digits =
        test_.operation == divide && std::min(std::abs(a), std::abs(b)) * ulp < spacing_at(test_.type(), 0);
    if (!is_finite(a) || !is_finite(b) || overflows || has_few_digits || condition * ulp > 0.01) return 0;
    return std::abs(actual - exact_[i]) / spacing_at(test_.type(), std::abs(exact_[i])) / condition;
  }

  Case test_;
  std::vector<Elements> operands_;
  std::vector<Exact> exact_;
  Elements rounded_;
};

TEST(Operations, AreExactOrWithinTheirUlpsOnEveryInstructionSet) {
  for (const Case& test : all_cases()) {
    const Judge judge(test);
    const Elements best = judge.run_on(Device::cpu());
    on_every_target([&] {
      const Elements actual = judge.run_on(Device::cpu());
      judge.check(actual);
      judge.check_agreement(actual, best);
    });
  }
}

/// One negative lane sends a whole pack to the slow way, so the mixed samples above say little about the fast
/// one.
template <class T>
void check_square_roots() {
  using Limits = std::numeric_limits<T>;
  std::mt19937_64 random(1);
  std::uniform_real_distribution<T> significand(1, 2);
  std::vector<T> x;
  for (int exponent = Limits::min_exponent - Limits::digits; exponent < Limits::max_exponent; ++exponent) {
    for (int i = 0; i < 128; ++i) x.push_back(i % 50 == 0 ? -T{} : std::ldexp(significand(random), exponent));
    // The roots of these lie just beside the midpoints between floats.
    for (int i = -32; i < 32; ++i) x.push_back(std::ldexp(1 + i * Limits::epsilon() / 2, exponent));
  }
  std::vector<T> roots(x.size());
  on_every_target([&] {
    const Layout layout = Layout::contiguous(dtype_of<T>(), {std::ssize(x)});
    const void* inputs[] = {x.data()};
    plan_of(sqrt, {layout}, layout)(inputs, roots.data());
    for (std::size_t i = 0; i < x.size(); ++i) {
      ASSERT_EQ(roots[i], std::sqrt(x[i])) << x[i];
      ASSERT_EQ(std::signbit(roots[i]), std::signbit(x[i]));
    }
  });
}

TEST(Operations, RoundSquareRootsCorrectlyAtEveryExponent) {
  check_square_roots<float>();
  check_square_roots<double>();
}

using GpuValues = GpuTest;

TEST_F(GpuValues, OperationsAreExactOrWithinTheirUlpsAndAgreeWithTheCpu) {
  check_on_gpu(all_cases(), 5, [](const Case& test) {
    const Judge judge(test);
    const Elements actual = judge.run_on(Device::cuda());
    judge.check(actual);
    judge.check_agreement(actual, judge.run_on(Device::cpu()));
  });
}

TEST_F(GpuValues, CastsBetweenEveryPairOfTypesAreExact) {
  std::vector<std::pair<Elements, DType>> cases;
  for (const DType from : all_types()) {
    const Elements x = cast_inputs(from);
    for (const DType to : all_types()) cases.emplace_back(x, to);
  }
  check_on_gpu(cases, 13, [](const std::pair<Elements, DType>& test) {
    const auto& [x, to] = test;
    EXPECT_TRUE(same(run(std::nullopt, {x}, to, Device::cuda()), x.cast_to(to), {x}));
  });
}

}  // namespace
}  // namespace tilewave::test
