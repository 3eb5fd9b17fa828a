#include "attention/reference.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace tilewave::test {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

std::int64_t clamped(double entry, std::int64_t least, std::int64_t most) {
  return static_cast<std::int64_t>(std::clamp<double>(entry, least, most));
}

/// Rows count all the axes of an array but its last.
class Formula {
 public:
  Formula(const AttentionValues& call, DType type)
      : call_(call), type_(type), dim_(last_extent(call.q)), value_dim_(last_extent(call.v)) {
    const auto rows = call.q.data.size() / dim_;
    results = {std::vector<double>(rows * value_dim_), std::vector<double>(rows, -infinity),
               std::vector<bool>(call.k.data.size() / dim_)};
    const bool is_packed = call.q_offsets.exists();
    const std::int64_t heads = call.q.shape[1];
    for (std::int64_t b = 0; b < (is_packed ? call.q_offsets.shape[0] - 1 : call.q.shape[0]); ++b) {
      for (std::int64_t h = 0; h < heads; ++h) {
        const auto queries = is_packed ? packed_rows(call.q, call.q_offsets, b, h) : dense_rows(call.q, b, h);
        const auto keys = key_rows(b, h / (heads / call.k.shape[1]));
        for (std::int64_t i = 0; i < std::ssize(queries); ++i) attend(b, h, i, queries, keys);
      }
    }
  }

  AttentionResults results;

 private:
  using Rows = std::vector<std::int64_t>;

  static std::int64_t last_extent(const Values& array) { return array.shape[array.shape.size() - 1]; }

  static Rows dense_rows(const Values& array, std::int64_t b, std::int64_t h) {
    Rows rows;
    for (std::int64_t i = 0; i < array.shape[2]; ++i)
      rows.push_back(array.place({b, h, i}) / last_extent(array));
    return rows;
  }

  static Rows packed_rows(const Values& array, const Values& offsets, std::int64_t b, std::int64_t h) {
    Rows rows;
    for (std::int64_t i = clamped(offsets[{b}], 0, array.shape[0]);
         i < clamped(offsets[{b + 1}], 0, array.shape[0]); ++i)
      rows.push_back(i * array.shape[1] + h);
    return rows;
  }

  Rows key_rows(std::int64_t b, std::int64_t h) const {
    if (call_.kv_offsets.exists()) return packed_rows(call_.k, call_.kv_offsets, b, h);
    Rows rows = call_.page_table.exists() ? Rows{} : dense_rows(call_.k, b, h);
    for (std::int64_t page = 0; call_.page_table.exists() && page < call_.page_table.shape[1]; ++page) {
      const Rows more = dense_rows(call_.k, clamped(call_.page_table[{b, page}], 0, call_.k.shape[0] - 1), h);
      rows.insert(rows.end(), more.begin(), more.end());
    }
    if (call_.kv_lengths.exists()) rows.resize(clamped(call_.kv_lengths[{b}], 0, std::ssize(rows)));
    return rows;
  }

  double step(double value) const { return rounded(value, type_); }
  double add(double sum, double term) const {
    return type_ == DType::float64 ? sum + term : static_cast<float>(sum + term);
  }

  double score_of(std::int64_t query, std::int64_t key) const {
    double dot = 0;
    for (std::int64_t d = 0; d < dim_; ++d)
      dot = add(dot, call_.q.data[query * dim_ + d] * call_.k.data[key * dim_ + d]);
    const double score = step(step(dot) * call_.options.scale.value_or(1 / std::sqrt(dim_)));
    const auto& cap = call_.options.softcap;
    return cap ? step(*cap * step(std::tanh(step(score / *cap)))) : score;
  }

  void attend(std::int64_t b, std::int64_t h, std::int64_t i, const Rows& queries, const Rows& keys) {
    const AttentionOptions& options = call_.options;
    const std::int64_t own =
        i + (options.causal == Causal::top_left ? 0 : std::ssize(keys) - std::ssize(queries));
    const double sink = call_.sinks.exists() ? call_.sinks[{h}] : -infinity;
    double peak = sink;
    std::vector<std::pair<std::int64_t, double>> scores;
    for (std::int64_t j = 0; j < std::ssize(keys); ++j) {
      double bias = call_.mask.exists() ? call_.mask[{b, h, i, j}] : 0;
      if (call_.is_mask_boolean) bias = bias == 0 ? -infinity : 0;
      if (bias == -infinity || (options.causal != Causal::none && j > own)) continue;
      if (own - j > options.window_left.value_or(own - j) || j - own > options.window_right.value_or(j - own))
        continue;
      scores.emplace_back(keys[j], step(score_of(queries[i], keys[j]) + bias));
      peak = std::max(peak, scores.back().second);
      results.is_seen[keys[j]] = true;
    }
    if (scores.empty() && sink == -infinity) return;

    double total = std::exp(sink - peak);
    for (const auto& [key, score] : scores) total += std::exp(score - peak);
    results.lse[queries[i]] = peak + std::log(total);
    double* out = &results.out[queries[i] * value_dim_];
    std::fill_n(out, value_dim_, 0);
    for (const auto& [key, score] : scores) {
      const double weight = step(std::exp(score - peak) / total);
      for (std::int64_t d = 0; d < value_dim_; ++d)
        out[d] = add(out[d], weight * call_.v.data[key * value_dim_ + d]);
    }
    for (std::int64_t d = 0; d < value_dim_; ++d) out[d] = step(out[d]);
  }

  const AttentionValues& call_;
  DType type_;
  std::int64_t dim_;
  std::int64_t value_dim_;
};

}  // namespace

std::int64_t Values::place(const Dims& index) const {
  std::int64_t place = 0;
  for (int axis = 0; axis < shape.size(); ++axis)
    place = place * shape[axis] + (axis < index.size() && shape[axis] > 1 ? index[axis] : 0);
  return place;
}

AttentionResults plain_attention(const AttentionValues& call, DType type) {
  return Formula(call, type).results;
}

double rounded(double value, DType type) {
  if (type == DType::float64 || value == 0 || !std::isfinite(value)) return value;
  if (type == DType::float32) return static_cast<float>(value);
  const int last_bit = type == DType::float16 ? std::max(std::ilogb(value) - 10, -24) : std::ilogb(value) - 7;
  return std::ldexp(std::nearbyint(std::ldexp(value, -last_bit)), last_bit);
}

}  // namespace tilewave::test
