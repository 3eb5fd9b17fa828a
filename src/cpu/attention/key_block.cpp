#include "cpu/attention/key_block.hpp"

#include <cmath>

namespace tilewave::cpu::attention {

KeyBlock::KeyBlock(const Job& job, const Head& head, const void* array, const Strides& strides, int dim,
                   float* buffer)
    : job_(job), head_(head), array_(array), strides_(strides), dim_(dim), buffer_(buffer) {
  constexpr std::int64_t size = sizeof(float);
  const Problem& problem = job.problem;
  const auto address_bits =
      reinterpret_cast<std::uintptr_t>(array) | strides.batch | strides.head | strides.row;
  const bool is_usable =
      problem.type == DType::float32 && address_bits % size == 0 && (strides.column == size || dim == 1);
  // Rows that are far apart compete for few sets of the cache, which matters if they are read many times.
  const bool is_reread = head.rows() > job.plan.most_dot_rows;
  const bool is_scattered = problem.page_table ? is_reread || problem.page_size < least_page_in_place
                                               : is_reread && strides.row != dim * size;
  copies_ = !is_usable || is_scattered;
  stride_ = copies_ ? dim : strides.row / size;
}

void KeyBlock::load(Interval keys, std::byte* staging) {
  loaded_ = keys;
  is_finite_.reset();
  run_count_ = 0;
  if (copies_) runs_[run_count_++] = {buffer_, keys.begin, keys.end};
  head_.for_each_page(array_, strides_, keys, [&](Strided rows, Interval run) {
    if (copies_) {
      job_.tools.elements.read(rows, dim_, run.size(), buffer_ + (run.begin - keys.begin) * dim_, staging);
    } else {
      runs_[run_count_++] = {reinterpret_cast<const float*>(rows.data), run.begin, run.end};
    }
  });
}

bool KeyBlock::is_finite() {
  if (is_finite_) return *is_finite_;
  bool finite = true;
  for_each_run(loaded_, [&](const KeyRows& rows) {
    finite &= job_.tools.kernels.are_finite(rows.data, rows.stride, dim_, rows.keys.size());
  });
  is_finite_ = finite;
  return finite;
}

KeyBlock KeyBlock::finite_copy(float* buffer) const {
  KeyBlock copy = *this;
  copy.stride_ = dim_;
  for (int index = 0; index < run_count_; ++index) {
    const Run& run = runs_[index];
    copy.runs_[index].data = buffer;
    for (std::int64_t row = 0; row < run.end - run.begin; ++row) {
      const float* source = run.data + row * stride_;
      buffer =
          std::transform(source, source + dim_, buffer, [](float x) { return std::isfinite(x) ? x : 0; });
    }
  }
  return copy;
}

}  // namespace tilewave::cpu::attention
