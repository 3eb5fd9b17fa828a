#include "cpu/attention/head.hpp"

#include <cstring>

namespace tilewave::cpu::attention {
namespace {

using attention_plan::Table;

template <class T>
std::int64_t integer_at(const std::byte* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

std::int64_t entry_of(const Table& table, const void* data, std::int64_t row, std::int64_t column,
                      std::int64_t most) {
  const std::byte* address =
      static_cast<const std::byte*>(data) + row * table.strides.batch + column * table.strides.column;
  const std::int64_t entry =
      table.type == DType::int32 ? integer_at<std::int32_t>(address) : integer_at<std::int64_t>(address);
  return std::clamp<std::int64_t>(entry, 0, most);
}

Interval packed_rows(const Table& table, const void* offsets, std::int64_t sequence, std::int64_t total) {
  return {offset_at(table, offsets, sequence, total), offset_at(table, offsets, sequence + 1, total)};
}

Interval keys_of(const Problem& problem, const AttentionAddresses& addresses, std::int64_t sequence) {
  if (problem.kv_offsets)
    return packed_rows(*problem.kv_offsets, addresses.kv_offsets, sequence, problem.keys);
  if (problem.kv_lengths)
    return {0, entry_of(*problem.kv_lengths, addresses.kv_lengths, sequence, 0, problem.keys)};
  return {0, problem.keys};
}

}  // namespace

std::int64_t offset_at(const Table& table, const void* offsets, std::int64_t index, std::int64_t total) {
  return entry_of(table, offsets, index, 0, total);
}

Interval queries_of(const Problem& problem, const AttentionAddresses& addresses, std::int64_t sequence) {
  if (!problem.q_offsets) return {0, problem.queries};
  return packed_rows(*problem.q_offsets, addresses.q_offsets, sequence, problem.queries);
}

Head::Head(const Problem& problem, const AttentionAddresses& addresses, std::int64_t sequence,
           std::int64_t kv_head)
    : problem_(problem),
      page_table_(addresses.page_table),
      sequence_(sequence),
      kv_head_(kv_head),
      group_(problem.group()),
      queries_(queries_of(problem, addresses, sequence)),
      keys_(keys_of(problem, addresses, sequence)),
      own_key_(problem.top_left ? 0 : keys_.size() - queries_.size()) {}

void Head::list_windows(std::int64_t first_row, int count, int* begins, int* ends) const {
  std::int64_t query = query_of(first_row);
  for (std::int64_t index = 0; index < count; ++index) {
    if (first_row + index == (query + 1) * group_) ++query;
    const Interval keys = window(query, query);
    begins[index] = static_cast<int>(keys.begin);
    ends[index] = static_cast<int>(keys.end);
  }
}

std::int64_t Head::page_number(std::int64_t page) const {
  return entry_of(problem_.page_table.value(), page_table_, sequence_, page, problem_.pages - 1);
}

}  // namespace tilewave::cpu::attention
