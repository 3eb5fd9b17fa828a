// What all tasks of one call share, and the memory that each thread works in.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/attention/kernels.hpp"
#include "cpu/matmul/microkernels.hpp"
#include "cpu/matmul/sliced_product.hpp"
#include "cpu/transfer.hpp"
#include "plan/attention/cpu_plan.hpp"

namespace tilewave::cpu::attention {

/// Floats between the lines of a panel that has a row in each lane. An odd number of cache lines spreads them
/// over all the sets of a cache.
inline constexpr std::int64_t panel_pitch = attention_plan::most_panel_rows + 16;

/// The loops for one signature, on the best instruction set of this processor.
struct Tools {
  Tools(const attention_plan::Signature& signature, matmul::SlicedKernel sliced);

  const Kernels& kernels = find_kernels();
  const matmul::Microkernels<float>& products = matmul::find_microkernels<float>(DType::float32);
  const matmul::Microkernels<float>& stored_products;  ///< For k and v as they are.
  Transfer read;                                       ///< From the elements of q, k and v to floats.
  Transfer write;                                      ///< The other way.
  Transfer read_mask;
  matmul::Slicer slice_elements;
  matmul::Slicer slice_floats;
  matmul::SlicedKernel multiply_slices;
  Move move_mask;
  Move move_floats = find_move(sizeof(float));
};

struct Job {
  const Tools& tools;
  const attention_plan::Problem& problem;
  const attention_plan::CpuPlan& plan;
  const AttentionAddresses& addresses;
};

/// The state of the online softmax, for each row of a band.
struct Sums {
  float* values;  ///< Dense rows of weighted values.
  float* maxima;  ///< The scores that the weights are relative to.
  float* totals;  ///< Of the weights.

  static std::int64_t floats_for(std::int64_t rows, std::int64_t value_dim);
  static Sums in(float* memory, std::int64_t rows);
};

struct Scratch {
  /// The calling thread's own memory, valid until it asks again.
  static Scratch of_this_thread(const Job& job);

  float* queries;  ///< A band's, `panel_pitch` times their dimension for each panel.
  float* keys;     ///< These three hold a block.
  float* values;
  float* finite_values;
  float* scores;  ///< These two hold a panel by a block.
  float* mask;
  float* rows;  ///< A panel of q or of the mask, before it is transposed.
  float* sums;
  std::byte* staging;           ///< For a block of the mask.
  matmul::Slice* query_slices;  ///< These four are for AMX, in place of the queries, keys, values and scores.
  matmul::Slice* key_slices;
  matmul::Slice* value_slices;
  matmul::Slice* weight_slices;
  matmul::Lookahead& lookahead;
};

}  // namespace tilewave::cpu::attention
