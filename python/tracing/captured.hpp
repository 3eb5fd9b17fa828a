// Arrays that a traced function finds outside its arguments.
#pragma once

#include <cstdint>

#include "arrays/framework.hpp"

namespace tilewave::python {

/// Kernels read an array only after the function has returned, by when it may have refilled the array for a
/// later step. So a small one is copied, and another is watched for writes.
class Captured {
 public:
  Captured(nb::handle object, const Parameter& parameter);

  /// What the kernels are to read.
  const nb::object& array() const { return array_; }
  const Layout& layout() const { return operand_.view; }

  /// Throws if the array has been written to since, as far as can be seen without reading all of it.
  void check_unchanged() const;

 private:
  std::uint64_t state() const;

  nb::object array_;
  Operand operand_;
  bool is_watched_ = true;
  std::uint64_t first_state_ = 0;
};

}  // namespace tilewave::python
