#include "attention/trial.hpp"
#include "cpu/attention/executor.hpp"
#include "elementwise/targets.hpp"
#include "support/emulated_amx.hpp"

namespace tilewave::test {
namespace {

/// Makes its executor anew, so that it sees the instruction set in force, and without AMX.
void run_afresh(const AttentionInputs& inputs, const AttentionOutputs& outputs,
                const AttentionOptions& options) {
  const attention_plan::Problem problem = problem_of(inputs, outputs, options);
  cpu::make_attention_executor(problem, nullptr)->run(problem, addresses_of(inputs, outputs), {});
}

void run_on_amx(const AttentionInputs& inputs, const AttentionOutputs& outputs,
                const AttentionOptions& options) {
  const attention_plan::Problem problem = problem_of(inputs, outputs, options);
  const auto executor = cpu::make_attention_executor(problem, amx_or_emulation());
  EXPECT_NE(executor->describe(problem).find("AMX"), std::string::npos);
  executor->run(problem, addresses_of(inputs, outputs), {});
}

/// Random in its features, and large enough for AMX in any type.
AttentionTrial amx_trial(std::mt19937& random) {
  AttentionTrial trial = varied(random_signature(random), random, 1e7);
  if (trial.form == Form::paged) trial.form = Form::dense;
  trial.batch = trial.kv_heads = 1;
  trial.heads = 1 + random() % 2;
  trial.queries = 195 + random() % 20;
  trial.keys = 165 + random() % 100;
  trial.key_dim = 77 + random() % 8;
  trial.value_dim = 77 + random() % 24;
  return trial;
}

TEST(CpuAttention, RandomFeaturesOnAmx) {
  const int usual = num_threads();
  std::mt19937 random(6);
  for (int round = 0; round < 12; ++round) {
    const AttentionTrial trial = amx_trial(random);
    // The keys that nobody sees are NaN here, so their blocks are left to the vectors.
    EXPECT_TRUE(passes(trial, Device::cpu(), run_on_amx));
    AttentionValues values = values_of(trial);
    if (round % 2 == 0)
      values.v.data[values.v.data.size() / 2] = 0x1p-14 * (trial.type == DType::float16 ? 1 : 0x1p-100);
    set_num_threads(1);
    const AttentionResults alone = run(trial, values, Device::cpu(), run_on_amx);
    set_num_threads(5);
    EXPECT_TRUE(alone.out == run(trial, values, Device::cpu(), run_on_amx).out) << trial;
  }
  set_num_threads(usual);
}

TEST(CpuAttention, RandomFeaturesOnEveryInstructionSet) {
  on_every_target([] {
    std::mt19937 random(3);
    for (int round = 0; round < 80; ++round)
      EXPECT_TRUE(passes(varied(random_signature(random), random, 4e6), Device::cpu(), run_afresh));
  });
}

TEST(CpuAttention, EveryPanelHeightOnEveryInstructionSet) {
  on_every_target([] {
    for (int queries = 1; queries <= 70; ++queries) {
      const AttentionTrial trial{.queries = queries,
                                 .keys = 60,
                                 .key_dim = 17,
                                 .value_dim = queries,
                                 .options = {.causal = Causal::bottom_right, .window_left = 20}};
      EXPECT_TRUE(passes(trial, Device::cpu(), run_afresh));
    }
  });
}

/// With so few keys, the scores' own sums make most of the error.
TEST(CpuAttention, FewKeysStayAccurateOnEveryInstructionSet) {
  on_every_target([] {
    std::mt19937 random(1);
    for (int round = 0; round < 300; ++round) {
      const AttentionTrial trial = varied(random_signature(random), random, 1e6);
      if (trial.type != DType::float32 || trial.keys > 16) continue;
      EXPECT_TRUE(passes(trial, Device::cpu(), run_afresh));
    }
  });
}

TEST(CpuAttention, BitsDoNotDependOnTheNumberOfThreads) {
  const int usual = num_threads();
  std::mt19937 random(4);
  for (int round = 0; round < 30; ++round) {
    const AttentionTrial trial = varied(random_signature(random), random, 1e8);
    const AttentionValues values = values_of(trial);
    set_num_threads(1);
    const AttentionResults alone = run(trial, values, Device::cpu());
    set_num_threads(5);
    const AttentionResults shared = run(trial, values, Device::cpu());
    EXPECT_TRUE(alone.out == shared.out && alone.lse == shared.lse) << trial;
  }
  set_num_threads(usual);
}

}  // namespace
}  // namespace tilewave::test
