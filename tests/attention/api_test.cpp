#include <cmath>

#include "attention/trial.hpp"
#include "support/errors.hpp"

namespace tilewave::test {
namespace {

/// Checking reads no address.
ConstView array(const Dims& shape, DType type = DType::float32) { return {Layout::contiguous(type, shape)}; }

testing::AssertionResult is_refused(const AttentionInputs& inputs, std::string_view fragment,
                                    ErrorKind kind = ErrorKind::value) {
  return throws(kind, fragment, [&] { attention_layouts(inputs); });
}

TEST(AttentionApi, ErrorsShowTheShapes) {
  const ConstView q = array({2, 12, 77, 64});
  const ConstView k = array({2, 4, 80, 64});
  EXPECT_TRUE(is_refused({q, array({2, 5, 77, 64}), array({2, 5, 77, 64})},
                         "tilewave.attention: q has 12 heads, which is not a multiple of k's 5 (q is [2, 12, "
                         "77, 64], k is [2, 5, 77, 64]"));
  EXPECT_TRUE(is_refused({q, k, k, array({77, 77})},
                         "mask is [77, 77], which does not broadcast to the scores' [2, 12, 77, 80]"));
  EXPECT_TRUE(
      is_refused({q, k, array(k.shape, DType::float16)}, "v is float16[2, 4, 80, 64]", ErrorKind::type));
}

TEST(AttentionApi, FormsDoNotMix) {
  const ConstView tokens = array({9, 2, 8});
  const ConstView offsets = array({3}, DType::int32);
  EXPECT_TRUE(is_refused({.q = tokens, .k = tokens, .v = tokens, .q_offsets = offsets},
                         "need q_offsets and kv_offsets"));
  EXPECT_TRUE(is_refused({.q = tokens,
                          .k = tokens,
                          .v = tokens,
                          .kv_lengths = offsets,
                          .q_offsets = offsets,
                          .kv_offsets = offsets},
                         "take no mask, kv_lengths"));
  const ConstView pages = array({3, 2, 4, 8});
  EXPECT_TRUE(is_refused({.q = pages, .k = pages, .v = pages, .page_table = array({3, 1}, DType::int32)},
                         "needs kv_lengths"));
}

TEST(AttentionApi, LseIsCheckedLikeOut) {
  std::vector<float> memory(16);
  const View x = view(memory.data(), {2, 4});
  EXPECT_TRUE(throws(ErrorKind::value, "lse must be float32[2] on cpu, but is float32[4]",
                     [&] { attention({x, x, x}, {x, view(memory.data() + 8, {4})}); }));
}

TEST(AttentionApi, APlanServesOtherArraysOfItsLayouts) {
  std::vector<float> q{0, 0};
  std::vector<float> k{1, 2, 3, 4};
  std::vector<float> out(2);
  float lse = 0;
  const AttentionPlan plan({array({1, 2}), array({2, 2}), array({2, 2})},
                           {{array({1, 2})}, View{array({1})}});
  plan({.q = q.data(), .k = k.data(), .v = k.data(), .out = out.data(), .lse = &lse});
  EXPECT_EQ(out, (std::vector<float>{2, 3}));
  EXPECT_FLOAT_EQ(lse, std::log(2.0F));
  EXPECT_NE(plan.describe().find("blocks of"), std::string::npos);
}

TEST_P(Attention, OutMayBeAnyInput) {
  const AttentionTrial trial{.type = DType::bfloat16, .heads = 2, .kv_heads = 2, .queries = 300, .keys = 300};
  for (const auto member : {&AttentionInputs::q, &AttentionInputs::k, &AttentionInputs::v}) {
    EXPECT_TRUE(passes(trial, device(), [&](const auto& inputs, const auto& outputs, const auto& options) {
      const ConstView& input = inputs.*member;
      attention(inputs, {{input, const_cast<void*>(input.data)}, outputs.lse}, options);
      copy_bytes(outputs.out.data, device(), input.data, device(), 2 * input.element_count());
    }));
  }
}

}  // namespace
}  // namespace tilewave::test
