// With q = 0 every score is 0, so a query's result is the mean of the values that it sees.
#include "c/tensors.hpp"

namespace tilewave::test {
namespace {

using Integers = std::vector<std::int32_t>;

class CAttention : public testing::Test {
 protected:
  const Tensor zeros_{Device::cpu(), {1, 2, 1}, Floats{0, 0}};
  const Tensor keys_{Device::cpu(), {1, 3, 1}, Floats{0, 0, 1}};
  const Tensor values_{Device::cpu(), {1, 3, 1}, Floats{2, 4, 12}};
  tilewave_attention_inputs inputs_{zeros_.get(), keys_.get(), values_.get()};
  Floats lse_;

  /// From a call, with which a plan must agree.
  Floats result(const tilewave_attention_options& options = {}) {
    tilewave_tensor layouts[2]{};
    EXPECT_OK(tilewave_attention_layout(&inputs_, &options, &layouts[0], &layouts[1]));
    const Tensor out(layouts[0]);
    const Tensor planned(layouts[0]);
    const Tensor lse(layouts[1]);
    EXPECT_OK(tilewave_attention(&inputs_, &options, out.get(), nullptr, nullptr));

    tilewave_plan* plan = nullptr;
    EXPECT_OK(tilewave_attention_plan(&inputs_, &options, &layouts[0], &layouts[1], &plan));
    const auto& [q, k, v, mask, sinks, lengths, q_offsets, kv_offsets, pages] = inputs_;
    std::vector<const void*> data;
    for (const tilewave_tensor* tensor : {q, k, v, mask, sinks, lengths, q_offsets, kv_offsets, pages}) {
      if (tensor != nullptr) data.push_back(tensor->data);
    }
    run_once(plan, data, {planned.data(), lse.data()});
    EXPECT_EQ(planned.values(), out.values());
    lse_ = lse.values();
    return out.values();
  }
};

TEST_F(CAttention, OptionsChooseTheKeys) {
  const std::int64_t none = 0;
  EXPECT_TRUE(near(result(), {6, 6}));
  EXPECT_TRUE(near(result({.window_left = &none}), {8, 12}));
  EXPECT_TRUE(near(result({.window_right = &none}), {3, 6}));
  EXPECT_TRUE(near(result({.causal = TILEWAVE_CAUSAL_TOP_LEFT}), {2, 3}));
  EXPECT_TRUE(near(lse_, {0, std::log(2.0F)}));
}

TEST_F(CAttention, OptionsShapeTheScores) {
  const Tensor q(Device::cpu(), {1, 1, 1}, Floats{100});
  inputs_.q = q.get();
  const double zero = 0;
  const double log_two = std::log(2.0);
  EXPECT_TRUE(near(result(), {12}));
  EXPECT_TRUE(near(result({.scale = &zero}), {6}));
  EXPECT_TRUE(near(result({.softcap = &log_two}), {7.5}));
}

TEST_F(CAttention, AMaskAndSinks) {
  const Tensor mask(Device::cpu(), {3}, Floats{0, -1000, 0});
  const Tensor sinks(Device::cpu(), {1}, Floats{std::log(2.0F)});
  inputs_.mask = mask.get();
  inputs_.sinks = sinks.get();
  EXPECT_TRUE(near(result(), {3.5, 3.5}));
}

TEST_F(CAttention, PackedSequences) {
  const Tensor q(Device::cpu(), {2, 1, 1}, Floats{0, 0});
  const Tensor v(Device::cpu(), {3, 1, 1}, Floats{2, 4, 12});
  const Tensor q_offsets(Device::cpu(), {3}, Integers{0, 1, 2});
  const Tensor kv_offsets(Device::cpu(), {3}, Integers{0, 2, 3});
  inputs_ = {
      .q = q.get(), .k = v.get(), .v = v.get(), .q_offsets = q_offsets.get(), .kv_offsets = kv_offsets.get()};
  EXPECT_TRUE(near(result(), {3, 12}));
}

TEST_F(CAttention, APagedCache) {
  const Tensor q(Device::cpu(), {1, 1, 1, 1}, Floats{0});
  const Tensor v(Device::cpu(), {3, 1, 1, 1}, Floats{2, 4, 12});
  const Tensor lengths(Device::cpu(), {1}, Integers{2});
  const Tensor pages(Device::cpu(), {1, 3}, Integers{2, 0, 1});
  inputs_ = {
      .q = q.get(), .k = v.get(), .v = v.get(), .kv_lengths = lengths.get(), .page_table = pages.get()};
  EXPECT_TRUE(near(result(), {7}));
}

}  // namespace
}  // namespace tilewave::test
