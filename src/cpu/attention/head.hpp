// One sequence's share of the arrays, for one head of k and v.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/attention/interval.hpp"
#include "cpu/elementwise/move.hpp"
#include "plan/attention/problem.hpp"

namespace tilewave::cpu::attention {

using attention_plan::Problem;
using attention_plan::Strides;

/// Entry `index` of q_offsets or kv_offsets, clamped to [0, total].
std::int64_t offset_at(const attention_plan::Table& table, const void* offsets, std::int64_t index,
                       std::int64_t total);

/// The rows of q that are a sequence's queries.
Interval queries_of(const Problem& problem, const AttentionAddresses& addresses, std::int64_t sequence);

/// Its rows are the queries of its whole group: row r is query r / group of the group's head r % group.
class Head {
 public:
  Head(const Problem& problem, const AttentionAddresses& addresses, std::int64_t sequence,
       std::int64_t kv_head);

  std::int64_t rows() const { return queries_.size() * group_; }

  /// The keys that causality and the window leave to some of the rows, and to all of them.
  Interval seen_by_any(Interval rows) const { return window(query_of(rows.begin), query_of(rows.end - 1)); }
  Interval seen_by_all(Interval rows) const { return window(query_of(rows.end - 1), query_of(rows.begin)); }
  /// The first key of each of `count` rows, and the one after its last.
  void list_windows(std::int64_t first_row, int count, int* begins, int* ends) const;

  /// Calls `visit(Strided, Interval)` for runs of rows that lie evenly in q, the mask, out or lse.
  template <class Visit>
  void for_each_run(const void* array, const Strides& strides, Interval rows, const Visit& visit) const {
    std::byte* first = bytes(array) + sequence_ * strides.batch + kv_head_ * group_ * strides.head +
                       queries_.begin * strides.row;
    if (group_ == 1 || strides.row == group_ * strides.head) {
      const std::int64_t stride = group_ == 1 ? strides.row : strides.head;
      return visit(Strided{first + rows.begin * stride, strides.column, stride}, rows);
    }
    for (std::int64_t query = query_of(rows.begin); query * group_ < rows.end; ++query) {
      const Interval run = Interval{query * group_, (query + 1) * group_}.within(rows);
      std::byte* start = first + query * strides.row + (run.begin - query * group_) * strides.head;
      visit(Strided{start, strides.column, strides.head}, run);
    }
  }

  /// Calls `visit(Strided, Interval)` for runs of keys that lie evenly in k or v: one for each page.
  template <class Visit>
  void for_each_page(const void* array, const Strides& strides, Interval keys, const Visit& visit) const {
    const auto rows_at = [&](std::int64_t entry, std::int64_t row) {
      return Strided{bytes(array) + entry * strides.batch + kv_head_ * strides.head + row * strides.row,
                     strides.column, strides.row};
    };
    if (!problem_.page_table) return visit(rows_at(sequence_, keys_.begin + keys.begin), keys);
    const std::int64_t size = problem_.page_size;
    for (std::int64_t page = keys.begin / size; page * size < keys.end; ++page) {
      const Interval run = Interval{page * size, (page + 1) * size}.within(keys);
      visit(rows_at(page_number(page), run.begin - page * size), run);
    }
  }

  /// The head of q that a row belongs to.
  std::int64_t query_head(std::int64_t row) const { return kv_head_ * group_ + row % group_; }

 private:
  static std::byte* bytes(const void* array) { return static_cast<std::byte*>(const_cast<void*>(array)); }
  std::int64_t query_of(std::int64_t row) const { return group_ == 1 ? row : row / group_; }
  std::int64_t page_number(std::int64_t page) const;

  /// From the first key that one query sees to the last that another does.
  Interval window(std::int64_t opening, std::int64_t closing) const {
    return Interval{opening + own_key_ - problem_.before, closing + own_key_ + problem_.after + 1}.within(
        {0, keys_.size()});
  }

  const Problem& problem_;
  const void* page_table_;
  std::int64_t sequence_;
  std::int64_t kv_head_;
  std::int64_t group_;
  Interval queries_;
  Interval keys_;
  std::int64_t own_key_;  ///< Of the first query.
};

}  // namespace tilewave::cpu::attention
