// Keeping an input intact while an `out` that overlaps it is written.
#pragma once

#include <cstddef>

#include "core/layout.hpp"
#include "core/workspace.hpp"

namespace tilewave {

/// A copy, in workspace, of all the bytes that an input spans, so that its layout still describes the copy.
class InputCopy {
 public:
  InputCopy(const void* data, ByteSpan span, Device device, const Context& context);

  const std::byte* data() const { return data_; }

 private:
  Workspace workspace_;
  const std::byte* data_;
};

}  // namespace tilewave
