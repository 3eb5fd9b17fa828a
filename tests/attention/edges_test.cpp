#include <algorithm>
#include <cmath>
#include <limits>

#include "attention/trial.hpp"

namespace tilewave::test {
namespace {

/// The shapes that take each kind of kernel.
constexpr std::pair<int, int> decode_and_prefill[] = {{1, 1100}, {130, 200}};

void fill_row(Values& array, const Dims& row, double value) {
  std::fill_n(&array.data[array.place(row)], array.shape[array.shape.size() - 1], value);
}

TEST_P(Attention, ARowMaskedByTheMostNegativeFloatIsTheMeanOfTheValues) {
  for (const DType type : {DType::float32, DType::bfloat16}) {
    for (const auto& [queries, keys] : decode_and_prefill) {
      const AttentionTrial trial{.type = type, .queries = queries, .keys = keys, .mask_type = DType::float32};
      AttentionValues values = values_of(trial);
      fill_row(values.mask, {0, 0, 0}, std::numeric_limits<float>::lowest());
      const AttentionResults results = run(trial, values, device());
      for (int column = 0; column < trial.value_dim; ++column) {
        double mean = 0;
        for (int key = 0; key < keys; ++key) mean += values.v[{0, 0, key, column}] / keys;
        ASSERT_NEAR(results.out[column], mean, type == DType::float32 ? 2e-7 : 1e-3) << trial;
      }
    }
  }
}

TEST_P(Attention, AWhollyMaskedRowIsZero) {
  for (const auto& [queries, keys] : decode_and_prefill) {
    const AttentionTrial trial{
        .type = DType::bfloat16, .queries = queries, .keys = keys, .mask_type = DType::boolean};
    AttentionValues values = values_of(trial);
    fill_row(values.mask, {0, 0, 0}, 0);
    const AttentionResults results = run(trial, values, device());
    EXPECT_EQ(std::count(results.out.begin(), results.out.begin() + 64, 0), 64);
    EXPECT_EQ(results.lse[0], -HUGE_VAL);
  }
}

TEST_P(Attention, WithoutKeysTheResultIsZero) {
  for (const Form form : {Form::dense, Form::packed, Form::paged}) {
    EXPECT_TRUE(passes({.type = DType::bfloat16,
                        .form = form,
                        .batch = 2,
                        .queries = 3,
                        .keys = 0,
                        .sinks_type = DType::float32},
                       device()));
  }
}

TEST_P(Attention, NanAndInfinityReachOnlyTheQueriesThatSeeThem) {
  for (const bool has_mask : {false, true}) {
    for (const int queries : {3, 130}) {
      AttentionTrial trial{.type = DType::bfloat16, .batch = 2, .queries = queries, .keys = 200};
      if (has_mask) trial.mask_type = DType::boolean;
      if (!has_mask) trial.options.causal = Causal::bottom_right;
      AttentionValues values = values_of(trial);
      values.k.data[values.k.place({0, 0, 199, 5})] = NAN;
      values.v.data[values.v.place({1, 0, 199, 6})] = NAN;
      values.v.data[values.v.place({1, 0, 198, 7})] = HUGE_VAL;
      EXPECT_TRUE(passes(trial, values, device()));
    }
  }
}

TEST_P(Attention, NanInAQueryStaysInItsRow) {
  const AttentionTrial trial{.type = DType::bfloat16, .batch = 3, .heads = 2, .queries = 20, .keys = 20};
  AttentionValues values = values_of(trial);
  fill_row(values.q, {1, 0, 19}, NAN);
  EXPECT_TRUE(passes(trial, values, device()));
}

TEST_P(Attention, TheUnusedPartOfACacheIsNotRead) {
  const AttentionTrial trial{.batch = 2, .keys = 3, .has_lengths = true};
  AttentionValues values = values_of(trial);
  values.kv_lengths.data = {1, 3};
  for (Values* cache : {&values.k, &values.v}) {
    std::ranges::fill(cache->data, 0.5);
    for (const int key : {1, 2}) fill_row(*cache, {0, 0, key}, NAN);
  }
  EXPECT_EQ(run(trial, values, device()).out, std::vector<double>(128, 0.5));
}

TEST_P(Attention, StridesDoNotChangeTheResult) {
  AttentionTrial trial{.type = DType::bfloat16, .heads = 2, .kv_heads = 2, .queries = 70, .keys = 90};
  const AttentionValues values = values_of(trial);
  const AttentionResults dense = run(trial, values, device());
  for (const Arrangement arrangement : {Arrangement::heads_inside, Arrangement::padded}) {
    trial.k = trial.v = arrangement;
    EXPECT_EQ(run(trial, values, device()).out, dense.out);
  }
  for (const Arrangement arrangement :
       {Arrangement::transposed, Arrangement::misaligned, Arrangement::scattered}) {
    trial.q = trial.k = trial.v = trial.out = arrangement;
    EXPECT_TRUE(passes(trial, device()));
  }
}

TEST_P(Attention, AScaleMayBeZeroNegativeOrLarge) {
  for (const auto& [queries, keys] : decode_and_prefill) {
    for (const double scale : {0.0, -0.3, 1000.0}) {
      EXPECT_TRUE(passes({.type = DType::bfloat16,
                          .queries = queries,
                          .keys = keys,
                          .options = {.causal = Causal::bottom_right, .scale = scale}},
                         device()));
    }
  }
}

TEST_P(Attention, AWindowMayBeOneKeyOrEndless) {
  for (const std::int64_t side :
       {std::int64_t{0}, max_sequence_length, std::numeric_limits<std::int64_t>::max()}) {
    for (const int keys : {100, 200}) {
      EXPECT_TRUE(passes({.type = DType::bfloat16,
                          .queries = 130,
                          .keys = keys,
                          .options = {.window_left = side, .window_right = side}},
                         device()));
    }
  }
}

constexpr double least_int32 = std::numeric_limits<std::int32_t>::min();

TEST_P(Attention, BadLengthsAndPageNumbersAreClamped) {
  for (const Form form : {Form::dense, Form::paged}) {
    for (const DType index_type : {DType::int32, DType::int64}) {
      const AttentionTrial trial{.type = DType::bfloat16,
                                 .form = form,
                                 .batch = 4,
                                 .queries = index_type == DType::int32 ? 2 : 70,
                                 .keys = 150,
                                 .options = {Causal::bottom_right},
                                 .has_lengths = true,
                                 .index_type = index_type};
      AttentionValues values = values_of(trial);
      const double huge = index_type == DType::int32 ? 0x1p31 - 1 : 0x1p32 + 1;
      values.kv_lengths.data = {huge, -1, 161, least_int32};
      if (form == Form::paged)
        std::ranges::copy(std::vector{-1.0, huge, 41.0, least_int32}, values.page_table.data.begin());
      EXPECT_TRUE(passes(trial, values, device()));
    }
  }
}

TEST_P(Attention, BadOffsetsAreClamped) {
  const AttentionTrial trial{.type = DType::bfloat16,
                             .form = Form::packed,
                             .batch = 3,
                             .heads = 2,
                             .queries = 70,
                             .keys = 90,
                             .index_type = DType::int64};
  AttentionValues values = values_of(trial);
  values.q_offsets.data = {-5, 30, 0x1p32 + 1, 0x1p62};
  values.kv_offsets.data = {80, -0x1p62, 0x1p40, 7};
  EXPECT_TRUE(passes(trial, values, device()));

  // Rows that several sequences claim may hold the result of any, but none is left unwritten.
  values.q_offsets.data = {60, 0, 0x1p40, 20};
  const AttentionResults results = run(trial, values, device());
  EXPECT_TRUE(std::ranges::all_of(results.out, [](double value) { return std::isfinite(value); }));
}

}  // namespace
}  // namespace tilewave::test
