#include "attention/trial.hpp"
#include "cpu/attention/executor.hpp"
#include "elementwise/targets.hpp"

namespace tilewave::test {
namespace {

/// Makes its executor anew, so that it sees the instruction set in force.
void run_afresh(const AttentionInputs& inputs, const AttentionOutputs& outputs,
                const AttentionOptions& options) {
  const attention_plan::Problem problem = problem_of(inputs, outputs, options);
  cpu::make_attention_executor(problem)->run(problem, addresses_of(inputs, outputs), {});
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
