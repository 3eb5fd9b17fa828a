// The kernel of sm_90. The steps of all a block's work are one stream. In its turn a warpgroup starts the
// scores of one step and the weighted sums of the step before; then it computes a softmax while the others
// take theirs.
#pragma once

#include "cuda/device/attention/epilogue.hpp"
#include "cuda/device/attention/producers.hpp"
#include "cuda/device/block.hpp"
#include "cuda/device/sequence.hpp"

namespace tilewave::attention_kernel {

using tile::Warpgroup;

/// Whatever lies beyond a sequence in a cache may well be NaN, which would cost all its rows a repair. Each
/// warpgroup clears it for itself.
template <class Shared>
TW_INLINE void clear_rows(const Shared& values, int first) {
  constexpr int threads = Warpgroup::warps * tile::warp_lanes;
  constexpr int width = sizeof(tile::Chunk) / Shared::element_bytes;
  constexpr int chunks = Shared::columns / width;
  TW_ROLLED
  for (unsigned index = first * chunks + threadIdx.x % threads; index < Shared::rows * chunks;
       index += threads)
    values.template at<tile::Chunk>(index / chunks, index % chunks * width) = {};
  Warpgroup::publish_shared_writes();
}

/// Hands a warp's results to the copy engine if it can write them, which frees the warp much sooner.
template <Config C>
TW_INLINE bool stage_results(const MappedArguments& maps, const Work& work, int first_row, unsigned staging,
                             const Sums<C>& results) {
  constexpr int rows = C.tiling.warp_rows();
  using Staging = Padded<C, rows, C.tiling.value_columns>;
  // A map knows nothing of where a packed sequence ends.
  if (!C.tiling.staged || !maps.has_out_map || (C.packed && work.row + first_row + rows > work.rows))
    return false;
  const Staging own{staging + first_row / rows * Staging::bytes};
  const tile::Coordinates origin = coordinates_of(maps.plain.out, work, row_of(maps.plain, work, first_row));
  tile::wait_for_stores();
  __syncwarp();
  tile::store(unpadded<C.tiling.value_columns>(own), results);
  Warpgroup::publish_shared_writes();
  __syncwarp();
  if (tile::elect_lane()) tile::store_async(maps.out_map, origin, own);
  return true;
}

template <Config C>
TW_INLINE void add_streamed_biases(const Arguments& arguments, Channels<C>& channels, int first_row,
                                   Scores<C>& scores) {
  constexpr int rows = C.tiling.warp_rows();
  const auto own = BiasTile<C>{channels.bias_tile()}.template part<rows, C.tiling.keys>(first_row, 0);
  channels.biases.wait();
  Scores<C> biases;
  tile::load(biases, own);
  scores = tile::map([&](float product, float bias) { return biased<C>(arguments, product, bias); }, scores,
                     biases);
  channels.biases.release(channels.biases.stage());
  channels.biases.advance();
}

template <Config C>
TW_INLINE void consume(const MappedArguments& maps, Channels<C> channels, int warp) {
  constexpr AttentionTiling tiling = C.tiling;
  const Arguments& arguments = maps.plain;
  const Stages<C> stages = channels.stages;
  const Messages& messages = channels.messages;
  auto& queries = channels.queries;
  auto& keys = channels.keys;
  auto& values = channels.values;
  const int warpgroup = warp / Warpgroup::warps;
  const int first_row = warp * tiling.warp_rows();
  const tile::Turns<tiling.warps / Warpgroup::warps> turns(warpgroup);
  Softmax<C> softmax;
  Weights<C> weights;
  Sums<C> sums;
  tile::clear(weights);
  tile::clear(sums);
  Step previous{};
  unsigned works = 0;
  TW_ROLLED
  for (unsigned count = 0;; ++count) {
    const Work& previous_work = messages.works[(works - 1) % Messages::count];
    keys.wait();
    const Step step = messages.receive(count);
    if (step.is(Step::first) && step.is(Step::exists)) {
      queries.wait();
      ++works;
    }
    Scorer<C> scorer(arguments, messages.works[(works - 1) % Messages::count], first_row, step);
    if (previous.is(Step::overhangs)) {
      values.wait();
      clear_rows(stages.values(values.stage()), previous_work.length - previous.key);
    }

    const auto start_sums = [&] {
      if (previous.is(Step::exists)) values.wait();
      Warpgroup::begin(sums, weights);
      Warpgroup::multiply_add(sums, weights, unpadded<tiling.value_columns>(stages.values(values.stage())));
      Warpgroup::commit();
      turns.pass();
    };
    const Softmax<C> finished = softmax;
    typename Softmax<C>::Rescaling rescaling{};
    turns.take();
    if (step.is(Step::exists)) {
      Scores<C> scores;
      Warpgroup::begin(scores);
      Warpgroup::multiply_add(
          scores, stages.queries(queries.stage()).template part<64, tiling.key_columns>(64 * warpgroup, 0),
          tile::transposed(unpadded<tiling.key_columns>(stages.keys(keys.stage()))), false);
      Warpgroup::commit();
      // Before the first step these sums mean nothing. A branch around them would serialise all products.
      start_sums();

      scorer.find_hidden();
      Warpgroup::wait<1>(scores);
      keys.release(keys.stage());
      keys.advance();
      if (step.is(Step::last)) {
        queries.release(queries.stage());
        queries.advance();
      }
      if (step.is(Step::first)) softmax = {};
      if constexpr (Channels<C>::streams_biases) {
        scorer.apply(scores, [&] { add_streamed_biases<C>(arguments, channels, first_row, scores); });
      } else {
        scorer.apply(scores);
      }
      // After the first step the peaks seldom rise, so it is cheaper to notice that in the weights than to
      // look for the highest scores. Biases often climb along the keys.
      bool is_raised = C.has_bias() || step.is(Step::first);
      if (is_raised) rescaling = softmax.raise(scores, arguments.scale);

      Warpgroup::wait(sums, weights);
      if (previous.is(Step::exists)) {
        values.release(values.stage());
        values.advance();
      }
      TW_ROLLED
      for (; !softmax.weigh(weights, scores, arguments.scale, is_raised); is_raised = true)
        rescaling = softmax.raise(scores, arguments.scale);
    } else {
      start_sums();
      Warpgroup::wait(sums, weights);
    }
    if (step.is(Step::first)) {
      const auto stage = [&](const Sums<C>& results) {
        return stage_results<C>(maps, previous_work, first_row, channels.staging, results);
      };
      if (previous.is(Step::exists))
        write_results<C>(arguments, previous_work, first_row, finished, sums, stage);
      if (!step.is(Step::exists)) break;
      tile::clear(sums);
    } else {
      rescaling.apply(sums);
    }
    previous = step;
  }
  turns.close();
  tile::wait_for_stores();
}

template <Config C>
TW_INLINE void warpgroups(const MappedArguments& arguments) {
  const int warp = tile::warp_index();
  if (warp == C.tiling.warps + 1 && tile::elect_lane()) {
    tile::prefetch(arguments.k_map);
    tile::prefetch(arguments.q_map);
    tile::prefetch(arguments.v_map);
    if (Channels<C>::streams_biases) tile::prefetch(arguments.bias_map);
    if (arguments.has_out_map) tile::prefetch(arguments.out_map);
  }
  const Channels<C> channels{tile::SharedArena(shared_memory())};
  take_turn_in_stream();

  constexpr int groups = C.tiling.warps / Warpgroup::warps;
  constexpr int kept = groups == 2 ? 40 : 32;
  if (warp >= C.tiling.warps) {
    Warpgroup::shrink_registers<kept>();
    if (warp == C.tiling.warps) return schedule_work<C>(arguments, channels);
    channels.open();
    if (warp == C.tiling.warps + 1) stream<C, Stream::keys>(arguments, channels);
    if (warp == C.tiling.warps + 2) stream<C, Stream::values>(arguments, channels);
    if constexpr (Channels<C>::streams_biases) {
      if (warp == C.tiling.warps + 3) stream<C, Stream::biases>(arguments, channels);
    }
  } else {
    Warpgroup::grow_registers<((groups == 2 ? 504 : 512) - kept) / groups>();
    channels.open();
    consume<C>(arguments, channels, warp);
  }
}

}  // namespace tilewave::attention_kernel
