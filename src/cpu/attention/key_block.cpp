#include "cpu/attention/key_block.hpp"

#include <cmath>

namespace tilewave::cpu::attention {

KeyBlock::KeyBlock(const Job& job, const Head& head, const void* array, const Strides& strides, int dim,
                   float* buffer)
    : job_(job), head_(head), array_(array), strides_(strides), dim_(dim), buffer_(buffer) {
  const Problem& problem = job.problem;
  const std::int64_t size = size_of(problem.type);
  const auto address_bits =
      reinterpret_cast<std::uintptr_t>(array) | strides.batch | strides.head | strides.row;
  const bool is_usable = (problem.type == DType::float32 || head.rows() <= job.plan.most_dot_rows) &&
                         address_bits % size == 0 && (strides.column == size || dim == 1);
  const bool is_reread = job.plan.packs_keys;
  const bool is_scattered = problem.page_table ? is_reread || problem.page_size < least_page_in_place
                                               : is_reread && strides.row != dim * size;
  copies_ = !is_usable || is_scattered;
}

void KeyBlock::load(Interval keys, bool copies) {
  is_copy_ = copies;
  stride_ = copies ? dim_ : strides_.row / kernels().b_size;
  loaded_ = keys;
  is_finite_.reset();
  run_count_ = 0;
  if (copies) runs_[run_count_++] = {reinterpret_cast<std::byte*>(buffer_), keys.begin, keys.end};
  head_.for_each_page(array_, strides_, keys, [&](Strided rows, Interval run) {
    if (copies) {
      job_.tools.read(strided(buffer_ + (run.begin - keys.begin) * dim_, 1, dim_), rows, dim_, run.size());
    } else {
      runs_[run_count_++] = {rows.data, run.begin, run.end};
    }
  });
}

bool KeyBlock::is_finite() {
  if (is_finite_) return *is_finite_;
  if (kernels().b_size == 2) load(loaded_, true);
  bool finite = true;
  for_each_run(loaded_, [&](const KeyRows& rows) {
    finite &= job_.tools.kernels.are_finite(rows.floats(), rows.stride, dim_, rows.keys.size());
  });
  is_finite_ = finite;
  return finite;
}

KeyBlock KeyBlock::finite_copy(float* buffer) const {
  KeyBlock copy = *this;
  copy.stride_ = dim_;
  for (int index = 0; index < run_count_; ++index) {
    const Run& run = runs_[index];
    copy.runs_[index].data = reinterpret_cast<std::byte*>(buffer);
    for (std::int64_t row = 0; row < run.end - run.begin; ++row) {
      const float* source = reinterpret_cast<const float*>(run.data) + row * stride_;
      buffer =
          std::transform(source, source + dim_, buffer, [](float x) { return std::isfinite(x) ? x : 0; });
    }
  }
  return copy;
}

}  // namespace tilewave::cpu::attention
