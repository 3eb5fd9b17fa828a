// GPU memory.
#pragma once

#include <cstddef>
#include <memory>
#include <set>
#include <span>

#include "tilewave/device.hpp"

namespace tilewave::cuda {

/// The allocator of GPU calls whose context names none: a stream-ordered pool.
Allocator& pool_allocator();

/// Constants on a GPU. They are visible to every stream once constructed, and are freed only after the work
/// already queued has finished with them.
class Table {
 public:
  Table(std::span<const std::byte> contents, int device);
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;
  ~Table();

  const std::byte* data() const { return data_; }
  std::size_t size() const { return size_; }

 private:
  std::byte* data_ = nullptr;
  std::size_t size_;
  int device_;
};

using TableOwners = std::set<std::shared_ptr<const Table>>;

}  // namespace tilewave::cuda
