// Fused attention: softmax(scale * q k^T + mask) v, without the scores in memory.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "tilewave/device.hpp"
#include "tilewave/view.hpp"

namespace tilewave {

inline constexpr int max_head_dimension = 512;
inline constexpr std::int64_t max_sequence_length = std::int64_t{1} << 30;

/// Which key is a query's own, and so the last that it sees.
enum class Causal : std::uint8_t {
  none,
  bottom_right,  ///< The last query's is the last key of its sequence.
  top_left,      ///< The first query's is the first key.
};

struct AttentionOptions {
  Causal causal = Causal::none;
  /// How many keys a query sees before and after its own. Without `causal` they align to the bottom right.
  std::optional<std::int64_t> window_left{};
  std::optional<std::int64_t> window_right{};
  /// By default 1 / sqrt(dim).
  std::optional<double> scale{};
  /// Scores become softcap * tanh(score / softcap) before the mask is added.
  std::optional<double> softcap{};

  bool operator==(const AttentionOptions&) const = default;
};

/// q, k and v share one type of float16, bfloat16 and float32. Each head of k and v serves an equal run of
/// q's heads. Offsets, lengths and page numbers are int32 or int64; they are read on the device, and clamped
/// to what the arrays hold.
struct AttentionInputs {
  ConstView q;  ///< [batch..., heads, queries, dim]. Leading axes may be left out.
  ConstView k;  ///< [batch..., kv_heads, keys, dim]. Its batch axes broadcast to q's, as do v's.
  ConstView v;  ///< [batch..., kv_heads, keys, value_dim].
  /// Broadcasts to [batch..., heads, queries, keys]. A bool is true where a query attends; float32 or q's
  /// type is added to the scores.
  std::optional<ConstView> mask{};
  /// [heads], float32 or q's type: the score of one more key, whose value is zero.
  std::optional<ConstView> sinks{};
  /// [batch...]: how many keys each sequence has.
  std::optional<ConstView> kv_lengths{};

  /// [sequences + 1] each, for packed sequences: q, k and v are then [tokens, heads, dim], and sequence i is
  /// the tokens from offsets[i] up to offsets[i + 1]. They take neither `mask` nor `kv_lengths`.
  std::optional<ConstView> q_offsets{};
  std::optional<ConstView> kv_offsets{};

  /// [batch, pages of a sequence], for a paged cache: k and v are then [pages, kv_heads, page_size, dim]. It
  /// needs `kv_lengths` and takes no `mask`.
  std::optional<ConstView> page_table{};
};

/// A query that sees no key, or belongs to no sequence, gets 0. Both may overlap the inputs.
struct AttentionOutputs {
  View out;
  /// The natural logarithm of each query's softmax denominator, sink included.
  std::optional<View> lse{};
};

struct AttentionLayouts {
  Layout out;  ///< q's shape but for value_dim. It is dense, with its other axes in the order of q's strides.
  Layout lse;  ///< float32, with q's shape less its last axis, and row-major.
};

/// The types, shapes and device that the outputs must have; their strides are free. Reads no address, and
/// throws what the attention would.
TILEWAVE_EXPORT AttentionLayouts attention_layouts(const AttentionInputs& inputs,
                                                   const AttentionOptions& options = {});

/// Attention of every form. New lengths, batch sizes and strides need no new plan, and no call waits for a
/// GPU.
TILEWAVE_EXPORT void attention(const AttentionInputs& inputs, const AttentionOutputs& outputs,
                               const AttentionOptions& options = {}, const Context& context = {});

inline void attention(const ConstView& q, const ConstView& k, const ConstView& v, const View& out,
                      const AttentionOptions& options = {}, const Context& context = {}) {
  attention({.q = q, .k = k, .v = v}, {out}, options, context);
}

inline void attention_varlen(const ConstView& q, const ConstView& k, const ConstView& v,
                             const ConstView& q_offsets, const ConstView& kv_offsets, const View& out,
                             const AttentionOptions& options = {}, const Context& context = {}) {
  attention({.q = q, .k = k, .v = v, .q_offsets = q_offsets, .kv_offsets = kv_offsets}, {out}, options,
            context);
}

inline void attention_paged(const ConstView& q, const ConstView& k, const ConstView& v,
                            const ConstView& page_table, const ConstView& kv_lengths, const View& out,
                            const AttentionOptions& options = {}, const Context& context = {}) {
  attention({.q = q, .k = k, .v = v, .kv_lengths = kv_lengths, .page_table = page_table}, {out}, options,
            context);
}

/// The first element of each array of one call. Those that the call lacks are null.
struct AttentionAddresses {
  const void* q = nullptr;
  const void* k = nullptr;
  const void* v = nullptr;
  const void* mask = nullptr;
  const void* sinks = nullptr;
  const void* kv_lengths = nullptr;
  const void* q_offsets = nullptr;
  const void* kv_offsets = nullptr;
  const void* page_table = nullptr;
  void* out = nullptr;
  void* lse = nullptr;
};

TILEWAVE_EXPORT AttentionAddresses addresses_of(const AttentionInputs& inputs,
                                                const AttentionOutputs& outputs);

namespace detail {
class PreparedAttention;
}

/// An attention that is validated once, for any arrays of the given layouts. It may run on several threads at
/// once.
class TILEWAVE_EXPORT AttentionPlan {
 public:
  /// Reads no address.
  AttentionPlan(const AttentionInputs& inputs, const AttentionOutputs& outputs,
                const AttentionOptions& options = {});

  void operator()(const AttentionAddresses& addresses, const Context& context = {}) const;

  /// The kernels and their tiles, as text for people.
  std::string describe() const;

 private:
  std::shared_ptr<const detail::PreparedAttention> prepared_;
};

}  // namespace tilewave
