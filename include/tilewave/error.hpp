#pragma once

#include <stdexcept>
#include <string>

#include "tilewave/export.h"

namespace tilewave {

enum class ErrorKind {
  value,   ///< A shape, length or option is wrong.
  type,    ///< An element type is wrong.
  axis,    ///< An axis is out of range.
  memory,  ///< A GPU is out of memory. The host throws std::bad_alloc.
  device,  ///< The GPU, its driver or NVRTC is missing or failed.
};

/// What every operation throws. Bad arguments are refused before anything is written.
class TILEWAVE_EXPORT Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

}  // namespace tilewave
