// An array whose gaps hold NaN, so that reading one spoils the result and writing one shows.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <vector>

#include "core/layout.hpp"
#include "cpu/transfer.hpp"
#include "tilewave/buffer.hpp"

namespace tilewave::test {

class GappedArray {
 public:
  /// It starts `offset` bytes past an aligned address.
  GappedArray(const Layout& layout, int offset)
      : buffer_(offset + span_of(layout).size(), layout.device), view_{layout} {
    const std::int64_t first = offset - span_of(view_).begin;
    view_.data = static_cast<std::byte*>(buffer_.data()) + first;
    offsets_ = {first};
    for (int axis = 0; axis < view_.rank(); ++axis) {
      std::vector<std::int64_t> finer;
      for (const std::int64_t offset : offsets_) {
        for (std::int64_t i = 0; i < view_.shape[axis]; ++i)
          finer.push_back(offset + i * view_.byte_strides[axis]);
      }
      offsets_ = std::move(finer);
    }
    const std::vector<std::byte> bytes(buffer_.size(), gap);
    copy_bytes(buffer_.data(), layout.device, bytes.data(), Device::cpu(), bytes.size());
  }

  /// Rounds `value(index)` into each element, in row-major order.
  void fill(const std::function<double(std::int64_t)>& value) {
    const auto count = std::ssize(offsets_);
    const int size = size_of(view_.dtype);
    std::vector<double> values(count);
    for (std::int64_t i = 0; i < count; ++i) values[i] = value(i);
    std::vector<std::byte> elements(count * size);
    cpu::Transfer(DType::float64, view_.dtype)
        .read(reinterpret_cast<const std::byte*>(values.data()), 8, elements.data(), count);
    std::vector<std::byte> bytes(buffer_.size(), gap);
    for (std::int64_t i = 0; i < count; ++i) std::memcpy(&bytes[offsets_[i]], &elements[i * size], size);
    copy_bytes(buffer_.data(), view_.device, bytes.data(), Device::cpu(), bytes.size());
  }

  /// The elements in row-major order. Fails the test if a gap was written.
  std::vector<double> read() const {
    const auto count = std::ssize(offsets_);
    const int size = size_of(view_.dtype);
    std::vector<std::byte> bytes(buffer_.size());
    copy_bytes(bytes.data(), Device::cpu(), buffer_.data(), view_.device, bytes.size());
    std::vector<std::byte> elements(count * size);
    for (std::int64_t i = 0; i < count; ++i) std::memcpy(&elements[i * size], &bytes[offsets_[i]], size);
    for (const std::int64_t offset : offsets_) std::fill_n(&bytes[offset], size, gap);
    EXPECT_EQ(std::ranges::count(bytes, gap), std::ssize(bytes)) << "bytes between the elements were written";
    std::vector<double> values(count);
    cpu::Transfer(view_.dtype, DType::float64).read(elements.data(), size, values.data(), count);
    return values;
  }

  const View& view() const { return view_; }

 private:
  static constexpr std::byte gap{0xFF};

  std::vector<std::int64_t> offsets_;
  Buffer buffer_;
  View view_;
};

}  // namespace tilewave::test
