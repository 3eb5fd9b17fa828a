#include "api/attention_checks.hpp"

#include <cmath>
#include <limits>

#include "core/layout.hpp"
#include "core/text.hpp"

namespace tilewave::attention_plan {
namespace {

/// Whether `shape`, less its last `skipped` axes, broadcasts to `target` less as many.
bool broadcasts(const Dims& shape, const Dims& target, int skipped = 0) {
  if (shape.size() > std::max(target.size(), skipped)) return false;
  for (int from_end = skipped + 1; from_end <= shape.size(); ++from_end) {
    const std::int64_t extent = shape[shape.size() - from_end];
    if (extent != 1 && extent != target[target.size() - from_end]) return false;
  }
  return true;
}

Dims without_last(Dims shape, int count) {
  shape.truncate(std::max(shape.size() - count, 0));
  return shape;
}

class InputChecker {
 public:
  explicit InputChecker(const AttentionInputs& inputs)
      : inputs_(inputs), form_(form_of(inputs)), operation_(operation_of(form_)) {}

  void check() const {
    check_array("q", inputs_.q);
    check_array("k", inputs_.k);
    check_array("v", inputs_.v);
    check_types();
    check_ranks();
    check_matrices();
    if (form_ == Form::packed) check_offsets();
    if (inputs_.page_table) check_pages(*inputs_.page_table);
    if (form_ == Form::dense) check_batches();
    if (inputs_.mask) check_mask(*inputs_.mask);
    if (inputs_.sinks) check_sinks(*inputs_.sinks);
    if (inputs_.kv_lengths) check_lengths(*inputs_.kv_lengths);
  }

 private:
  template <class... Reason>
  [[noreturn]] void refuse(const Reason&... reason) const {
    fail(ErrorKind::value, operation_, reason..., " (q is ", inputs_.q.shape, ", k is ", inputs_.k.shape,
         ", v is ", inputs_.v.shape, ")");
  }

  void check_array(const char* name, const Layout& array) const {
    check_layout(operation_, name, array);
    if (array.device != inputs_.q.device)
      fail(ErrorKind::value, operation_, "q is on ", inputs_.q.device, ", but ", name, " is on ",
           array.device);
  }

  void check_integers(const char* name, const Layout& array) const {
    check_array(name, array);
    if (array.dtype != DType::int32 && array.dtype != DType::int64)
      fail(ErrorKind::type, operation_, name, " must be int32 or int64, but is ", array.dtype, array.shape);
  }

  bool is_score_type(DType type) const { return type == DType::float32 || type == inputs_.q.dtype; }

  void check_types() const {
    const Layout& q = inputs_.q;
    const Layout& k = inputs_.k;
    const Layout& v = inputs_.v;
    const bool is_known =
        q.dtype == DType::float16 || q.dtype == DType::bfloat16 || q.dtype == DType::float32;
    if (is_known && k.dtype == q.dtype && v.dtype == q.dtype) return;
    fail(ErrorKind::type, operation_, "q, k and v must all be float16, all bfloat16 or all float32 (q is ",
         q.dtype, q.shape, ", k is ", k.dtype, k.shape, ", v is ", v.dtype, v.shape, ")");
  }

  void check_ranks() const {
    const auto [least, most] = std::minmax({inputs_.q.rank(), inputs_.k.rank(), inputs_.v.rank()});
    if (form_ == Form::packed && (least != 3 || most != 3)) refuse("q, k and v must be [tokens, heads, dim]");
    if (form_ == Form::paged && (least != 4 || most != 4))
      refuse("q must be [batch, heads, length, dim], and k and v [pages, heads, page_size, dim]");
    if (least < 2) refuse("q, k and v need at least the axes [length, dim]");
    if (most > inputs_.q.rank()) refuse("k and v cannot have more axes than q");
  }

  void check_matrices() const {
    const std::int64_t dim = extent_at(inputs_.q, 1);
    if (extent_at(inputs_.k, 1) != dim)
      refuse("q has a head dimension of ", dim, ", but k has ", extent_at(inputs_.k, 1));
    for (const std::int64_t each : {dim, extent_at(inputs_.v, 1)}) {
      if (each < 1 || each > max_head_dimension)
        refuse("a head dimension must be 1 to ", max_head_dimension, ", but is ", each);
    }

    const std::int64_t heads = extent_at(inputs_.q, head_axis(form_));
    const std::int64_t kv_heads = extent_at(inputs_.k, head_axis(form_));
    if (extent_at(inputs_.v, head_axis(form_)) != kv_heads)
      refuse("k has ", kv_heads, " heads, but v has ", extent_at(inputs_.v, head_axis(form_)));
    if (heads != 0 && (kv_heads == 0 || heads % kv_heads != 0))
      refuse("q has ", heads, " heads, which is not a multiple of k's ", kv_heads);

    const std::int64_t keys = extent_at(inputs_.k, row_axis(form_));
    if (extent_at(inputs_.v, row_axis(form_)) != keys)
      refuse("k has a length of ", keys, ", but v has ", extent_at(inputs_.v, row_axis(form_)));
    if (std::max(keys, extent_at(inputs_.q, row_axis(form_))) > max_sequence_length)
      refuse("a length must be at most ", max_sequence_length);
  }

  void check_batches() const {
    if (!broadcasts(inputs_.k.shape, inputs_.q.shape, 3) || !broadcasts(inputs_.v.shape, inputs_.q.shape, 3))
      refuse("the batch of k and v does not broadcast to q's");
  }

  void check_offsets() const {
    if (!inputs_.q_offsets || !inputs_.kv_offsets) refuse("packed sequences need q_offsets and kv_offsets");
    if (inputs_.mask || inputs_.kv_lengths || inputs_.page_table)
      refuse("packed sequences take no mask, kv_lengths or page_table");
    const Layout& q_offsets = *inputs_.q_offsets;
    const Layout& kv_offsets = *inputs_.kv_offsets;
    check_integers("q_offsets", q_offsets);
    check_integers("kv_offsets", kv_offsets);
    if (q_offsets.rank() != 1 || q_offsets.shape[0] == 0 || kv_offsets.shape != q_offsets.shape) {
      refuse("q_offsets and kv_offsets must both be [sequences + 1], but are ", q_offsets.shape, " and ",
             kv_offsets.shape);
    }
  }

  void check_pages(const Layout& table) const {
    if (!inputs_.kv_lengths || inputs_.mask) refuse("a paged cache needs kv_lengths, and takes no mask");
    check_integers("page_table", table);
    if (table.rank() != 2 || table.shape[0] != inputs_.q.shape[0])
      refuse("page_table must be [batch, pages of a sequence], but is ", table.shape);
    if (inputs_.k.shape[0] != inputs_.v.shape[0])
      refuse("k has ", inputs_.k.shape[0], " pages, but v has ", inputs_.v.shape[0]);
    if (table.shape[1] > max_sequence_length / std::max<std::int64_t>(inputs_.k.shape[2], 1))
      refuse("a sequence's ", table.shape[1], " pages must hold at most ", max_sequence_length, " keys");
  }

  void check_mask(const Layout& mask) const {
    check_array("mask", mask);
    if (mask.dtype != DType::boolean && !is_score_type(mask.dtype)) {
      fail(ErrorKind::type, operation_, "mask must be bool, float32 or q's type (mask is ", mask.dtype,
           mask.shape, ", q is ", inputs_.q.dtype, inputs_.q.shape, ")");
    }
    Dims scores = inputs_.q.shape;
    scores[scores.size() - 1] = extent_at(inputs_.k, 2);
    if (!broadcasts(mask.shape, scores))
      refuse("mask is ", mask.shape, ", which does not broadcast to the scores' ", scores);
  }

  void check_sinks(const Layout& sinks) const {
    check_array("sinks", sinks);
    if (!is_score_type(sinks.dtype)) {
      fail(ErrorKind::type, operation_, "sinks must be float32 or q's type (sinks is ", sinks.dtype,
           sinks.shape, ", q is ", inputs_.q.dtype, inputs_.q.shape, ")");
    }
    const Dims heads{extent_at(inputs_.q, head_axis(form_))};
    if (!broadcasts(sinks.shape, heads)) refuse("sinks is ", sinks.shape, ", but q's heads are ", heads);
  }

  void check_lengths(const Layout& lengths) const {
    check_integers("kv_lengths", lengths);
    const Dims batch = without_last(inputs_.q.shape, 3);
    if (!broadcasts(lengths.shape, batch))
      refuse("kv_lengths is ", lengths.shape, ", but the batch is ", batch);
  }

  const AttentionInputs& inputs_;
  Form form_;
  const char* operation_;
};

void check_options(const char* operation, const AttentionOptions& options) {
  constexpr double largest = std::numeric_limits<float>::max();
  constexpr double least = std::numeric_limits<float>::min();
  if (options.causal > Causal::top_left)
    fail(ErrorKind::value, operation, "causal has the unknown value ", static_cast<int>(options.causal));
  for (const std::optional<std::int64_t>& side : {options.window_left, options.window_right}) {
    if (side && *side < 0) {
      fail(ErrorKind::value, operation, "a side of the window is ", *side,
           ", but must count 0 or more keys, or be left out to have no limit");
    }
  }
  if (options.scale && (std::isnan(*options.scale) || std::abs(*options.scale) > largest))
    fail(ErrorKind::value, operation, "scale must be finite in float32, but is ", *options.scale);
  if (const auto& cap = options.softcap; cap && (std::isnan(*cap) || *cap < least || *cap > largest))
    fail(ErrorKind::value, operation, "softcap must be positive and finite in float32, but is ", *cap);
}

}  // namespace

Form form_of(const AttentionInputs& inputs) {
  if (inputs.q_offsets || inputs.kv_offsets) return Form::packed;
  return inputs.page_table ? Form::paged : Form::dense;
}

const char* operation_of(Form form) {
  if (form == Form::dense) return "attention";
  return form == Form::packed ? "attention_varlen" : "attention_paged";
}

void check_inputs(const AttentionInputs& inputs, const AttentionOptions& options) {
  InputChecker(inputs).check();
  check_options(operation_of(form_of(inputs)), options);
}

void check_outputs(const AttentionInputs& inputs, const AttentionOutputs& outputs) {
  const char* operation = operation_of(form_of(inputs));
  Layout expected = inputs.q;
  expected.shape[expected.rank() - 1] = extent_at(inputs.v, 1);
  check_out(operation, outputs.out, expected);
  if (!outputs.lse) return;
  expected.dtype = DType::float32;
  expected.shape = without_last(expected.shape, 1);
  const Layout& lse = *outputs.lse;
  if (lse.dtype != expected.dtype || lse.shape != expected.shape || lse.device != expected.device) {
    fail(lse.dtype == expected.dtype ? ErrorKind::value : ErrorKind::type, operation, "lse must be ",
         expected.dtype, expected.shape, " on ", expected.device, ", but is ", lse.dtype, lse.shape, " on ",
         lse.device);
  }
  check_out(operation, lse, expected);
}

}  // namespace tilewave::attention_plan
