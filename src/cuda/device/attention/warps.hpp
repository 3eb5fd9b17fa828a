// The portable kernel: the warps of a team copy the keys and values of later steps while they work on this
// one's.
#pragma once

#include "cuda/device/attention/epilogue.hpp"
#include "cuda/device/attention/fetch.hpp"
#include "cuda/device/attention/join.hpp"
#include "cuda/device/attention/products.hpp"
#include "cuda/device/sequence.hpp"

namespace tilewave::attention_kernel {

/// A team's copies. Those of keys and of values alternate, and each is a group of its own.
template <Config C>
class Loader {
 public:
  TW_INLINE Loader(const Arguments& arguments, const Work& work, Stages<C> stages)
      : arguments_(arguments), work_(work), stages_(stages) {}

  TW_INLINE void fetch_queries() const {
    const auto address = [&](int row) {
      return row_address(arguments_.q, work_, row_of(arguments_, work_, row));
    };
    fetch<C, C.q, C.tiling.key_columns>(
        stages_.queries(0),
        SourceRows<1, false, decltype(address)>{arguments_.q, address, work_.rows - work_.row, C.key_dim});
  }

  TW_INLINE void fetch_keys(Step step, int stage) const {
    fetch_step<C.k, C.tiling.key_columns>(stages_.keys(stage), arguments_.k, step, 0, C.key_dim);
  }

  TW_INLINE void fetch_values(Step step, int stage) const {
    const int column = C.value_parts() > 1 ? work_.column : 0;
    fetch_step<C.v, C.tiling.value_columns>(stages_.values(stage), arguments_.v, step, column, C.value_dim);
  }

  /// Waits for the oldest copy, and until the whole team is done with the tile that it used before.
  static TW_INLINE void wait() {
    tile::wait_for_copies<2 * (C.tiling.stages - 1)>();
    synchronize();
  }

  static TW_INLINE void synchronize() {
    if constexpr (C.tiling.warps == 1) {
      __syncwarp();
    } else {
      __syncthreads();
    }
  }

 private:
  template <Access How, int Columns, class Shared>
  TW_INLINE void fetch_step(const Shared& target, const Array& array, Step step, int column, int dim) const {
    if (step.is(Step::exists)) {
      const auto address = [&](int row) {
        return key_address<C>(arguments_, array, work_, step.key + row) + column * array.column;
      };
      fetch<C, How, Columns>(target,
                             SourceRows<C.paged ? C.page_rows : Shared::rows, true, decltype(address)>{
                                 array, address, work_.keys.end - step.key, dim - column});
    }
    tile::commit_copies();
  }

  const Arguments& arguments_;
  const Work& work_;
  Stages<C> stages_;
};

template <Config C>
TW_INLINE void warps(const Arguments& arguments) {
  constexpr AttentionTiling tiling = C.tiling;
  constexpr int depth = tiling.stages;
  const int warp = tile::warp_index();
  const int team = tiling.warps == 1 ? warp : 0;
  const int first_row = tiling.warps > 1 ? warp * tiling.warp_rows() : 0;
  const unsigned index = blockIdx.x * arguments.schedule.teams + team;
  take_turn_in_stream();
  if (index >= arguments.schedule.count) return;
  const Work work = locate<C>(arguments, index);
  if (!work.exists()) return;

  // What the main loop seldom needs waits here, to spare registers.
  Work& kept = reinterpret_cast<Work*>(shared_memory())[warp];
  if (tile::lane_index() == 0) kept = work;
  __syncwarp();
  const Stages<C> stages(team_memory(arguments, team));
  const Loader<C> loader(arguments, kept, stages);
  Steps<C> steps(arguments, work);
  Step coming[depth];
  TW_UNROLL
  for (int stage = 0; stage < depth; ++stage) {
    coming[stage] = steps.next();
    if (stage == 0 && coming[0].is(Step::exists)) loader.fetch_queries();
    loader.fetch_keys(coming[stage], stage);
    if (stage + 1 < depth) loader.fetch_values(coming[stage], stage);
  }
  if (C.has_bias() && coming[0].is(Step::biased))
    prefetch_biases<C>(arguments, kept, first_row, coming[0].key);

  const auto queries = stages.queries(0).template part<tiling.warp_rows(), tiling.key_columns>(first_row, 0);
  Softmax<C> softmax;
  Sums<C> sums;
  tile::clear(sums);
  TW_ROLLED
  for (int stage = 0; coming[0].is(Step::exists); stage = stage + 1 == depth ? 0 : stage + 1) {
    Scorer<C> scorer(arguments, kept, first_row, coming[0]);
    loader.wait();
    loader.fetch_values(coming[depth - 1], stage == 0 ? depth - 1 : stage - 1);
    Scores<C> scores;
    tile::clear(scores);
    add_product(scores, queries, tile::transposed(unpadded<tiling.key_columns>(stages.keys(stage))));
    scorer.find_hidden();
    scorer.apply(scores);

    TW_UNROLL
    for (int i = 1; i < depth; ++i) coming[i - 1] = coming[i];
    coming[depth - 1] = steps.next();
    loader.wait();
    loader.fetch_keys(coming[depth - 1], stage);
    softmax.raise(scores, arguments.scale).apply(sums);
    Weights<C> weights;
    softmax.weigh(weights, scores, arguments.scale, true);
    add_product(sums, weights, unpadded<tiling.value_columns>(stages.values(stage)));
  }
  if (is_joined<C>(arguments)) loader.synchronize();
  write_results<C>(arguments, kept, first_row, softmax, sums, [](const Sums<C>&) { return false; });
  if (is_joined<C>(arguments)) join_teams<C>(arguments, kept, warp - team);
}

}  // namespace tilewave::attention_kernel
