#pragma once

#include <array>
#include <memory>
#include <vector>

namespace tilewave::python {

/// A list whose items never move. The first `Few` cost no allocation.
template <class T, int Few>
class StableList {
 public:
  T& add() {
    if (size_ >= Few) more_.push_back(std::make_unique<T>());
    return (*this)[size_++];
  }

  int size() const { return size_; }
  T& operator[](int index) { return index < Few ? few_[index] : *more_[index - Few]; }
  const T& operator[](int index) const { return index < Few ? few_[index] : *more_[index - Few]; }

 private:
  std::array<T, Few> few_;
  std::vector<std::unique_ptr<T>> more_;
  int size_ = 0;
};

}  // namespace tilewave::python
