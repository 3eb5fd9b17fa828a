// A validated attention, as the planners and the back ends see it.
//
// For query i and key j of one sequence and head:
//   score = scale * dot(q[i], k[j]), then softcap * tanh(score / softcap), then plus an additive mask.
//   j is hidden unless own - before <= j <= own + after, where own is i, plus (keys - queries) of that
//   sequence unless `top_left`. A mask of false or -infinity hides it too.
//   lse = log(exp(sink) + the sum of exp(score)), and out = the sum of exp(score - lse) * v[j], over the keys
//   that are not hidden. With none, out is 0 and lse is the sink or -infinity.
// Whatever k and v hold for a hidden key, NaN included, has no effect.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "tilewave/attention.hpp"

namespace tilewave::attention_plan {

/// How a sequence finds its rows.
enum class Form : std::uint8_t {
  /// Sequence b has every query of batch entry b, and its first kv_lengths[b] keys, clamped to [0, keys].
  dense,
  /// Sequence b has the rows from offsets[b], clamped to [0, total], up to offsets[b + 1], clamped to [that,
  /// total]. The totals are `queries` and `keys`, and the batch strides are 0. The rows of out before the
  /// first offset and from the last one on get 0, and those of lse -infinity.
  packed,
  /// As `dense`, but key j is row j % page_size of page page_table[b][j / page_size], clamped to [0, pages).
  /// The batch strides of k and v step over pages.
  paged,
};

/// What an executor is made for. It holds nothing that changes while a model generates.
struct Signature {
  Device device;
  DType type = DType::float32;  ///< Of q, k, v and out.
  Form form = Form::dense;
  int key_dim = 0;  ///< Both are 1 to max_head_dimension.
  int value_dim = 0;
  std::optional<DType> mask_type;  ///< boolean, float32 or `type`.
  bool has_softcap = false;

  bool operator==(const Signature&) const = default;
};

/// In bytes, and 0 along an axis that is missing, broadcast or of extent 1. They may be negative or
/// misaligned.
struct Strides {
  std::int64_t batch = 0;
  std::int64_t head = 0;
  std::int64_t row = 0;     ///< Over queries; in k and v over keys.
  std::int64_t column = 0;  ///< Over the head dimension; in the mask over keys; in the page table over pages.

  bool operator==(const Strides&) const = default;
};

/// One of the small arrays, whose type is not part of the signature.
struct Table {
  DType type;
  Strides strides;

  bool operator==(const Table&) const = default;
};

/// `before` or `after` without a limit. A position plus or minus this still fits in 64 bits, but not in 32.
inline constexpr std::int64_t unlimited = max_sequence_length;

/// All of one call but its addresses. It is made anew for each call.
struct Problem : Signature {
  std::int64_t batch = 0;  ///< This, the heads and `queries` are at least 1, but a packed batch may be 0.
  std::int64_t heads = 0;
  std::int64_t kv_heads = 0;
  std::int64_t queries = 0;
  std::int64_t keys = 0;  ///< The most that a sequence can have. It may be 0.
  std::int64_t pages = 0;
  std::int64_t page_size = 0;

  Strides q, k, v, out;
  Strides mask;
  std::optional<Strides> lse;       ///< float32.
  std::optional<Table> sinks;       ///< float32 or `type`, by head.
  std::optional<Table> kv_lengths;  ///< This and the rest are int32 or int64, by batch.
  std::optional<Table> q_offsets;
  std::optional<Table> kv_offsets;
  std::optional<Table> page_table;

  float scale = 1;    ///< Finite, and may be zero or negative.
  float softcap = 0;  ///< Positive if `has_softcap`.
  /// The window, from 0 to `unlimited`. Causal attention has an `after` of 0.
  std::int64_t before = unlimited;
  std::int64_t after = unlimited;
  bool top_left = false;

  /// Query head h reads head h / group() of k and v.
  std::int64_t group() const { return heads / kv_heads; }

  bool operator==(const Problem&) const = default;
};

/// A back end's state for one signature, such as its loaded kernels. It may run on several threads at once.
class Executor {
 public:
  virtual ~Executor() = default;

  /// Called for every step of a generation, each time with other lengths, so whatever it decides must be
  /// quick and must not be cached by length. The addresses have any alignment, and the outputs overlap no
  /// input.
  virtual void run(const Problem& problem, const AttentionAddresses& addresses,
                   const Context& context) const = 0;
  virtual std::string describe(const Problem& problem) const = 0;
};

}  // namespace tilewave::attention_plan
